import SyncdBytes

package enum JSONLimits {
    /// Arrays and objects inside each other.
    package static var depth: Int { 512 }
    /// The bytes of one record or one string, which are held in memory whole.
    package static var valueBytes: Int { 512 << 20 }
}

package enum JSONFault: Error, Sendable {
    case empty, cut, trailingText, tooDeep, tooLarge, lineBreak
    case expectedValue, expectedName, expectedColon, expectedMemberEnd, expectedElementEnd
    case badNumber, badEscape, controlCharacter, notUTF8, halfSurrogate
}

/// Text that is not well-formed JSON, and where it stops being so.
package struct JSONError: Error, Sendable, Equatable, CustomStringConvertible {
    package private(set) var fault: JSONFault
    /// Both count from 1, and the column counts characters.
    package private(set) var line = 1
    package private(set) var column = 1
    /// The first bytes at the fault.
    package private(set) var found: [UInt8] = []

    /// Reads the text again to count its lines, so that a scan without faults need not.
    init(_ fault: JSONFault, at offset: Int, in source: any ByteSource) {
        self.fault = fault
        var buffer = ByteBuffer()
        var done = 0
        while done < offset {
            buffer.removeAll()
            try? source.read(at: done, upTo: min(offset - done, 1 << 18), into: &buffer)
            if buffer.isEmpty { break }
            done += buffer.count
            for byte in buffer.slice {
                if byte == 0x0a {
                    (line, column) = (line + 1, 1)
                } else if !UTF8.isContinuation(byte) {
                    column += 1
                }
            }
        }
        found = (try? source.bytes(at: offset, upTo: 16)) ?? []
        if fault != .empty, fault != .halfSurrogate, isCutToken { self.fault = .cut }
    }

    private var isCutToken: Bool {
        guard let first = found.first else { return true }
        switch fault {
        case .expectedValue: return ["null", "true", "false"].contains { $0.utf8.starts(with: found) }
        case .badEscape: return found.count == 1 || found.count < 6 && found[1] == 0x75 && !found.contains(0x22)
        case .notUTF8:
            return found.count < (~first).leadingZeroBitCount && found.dropFirst().allSatisfy(UTF8.isContinuation)
        default: return false
        }
    }

    package var place: String { "line \(line), column \(column)" }

    package var description: String { fault == .empty ? cause : "\(cause) at \(place)" }

    private var cause: String {
        switch fault {
        case .empty: "the text is empty"
        case .cut: "the text is cut short: it ends unexpectedly"
        case .trailingText: "found \(foundText) after the end of the value"
        case .tooDeep: "arrays and objects nest deeper than \(JSONLimits.depth) levels"
        case .tooLarge: "one value is larger than \(JSONLimits.valueBytes >> 20) MiB"
        case .lineBreak: "the line ends inside its record"
        case .expectedValue: "expected a value but found \(foundText)"
        case .expectedName: "expected a name in double quotes but found \(foundText)"
        case .expectedColon: "expected ':' but found \(foundText)"
        case .expectedMemberEnd: "expected ',' or '}' but found \(foundText)"
        case .expectedElementEnd: "expected ',' or ']' but found \(foundText)"
        case .badNumber: "a number is malformed"
        case .badEscape: "a string has an invalid escape"
        case .controlCharacter: "a string has an unescaped control character (\(foundText))"
        case .notUTF8: "\(foundText) is not valid UTF-8"
        case .halfSurrogate: "a string has half a surrogate pair"
        }
    }

    private var foundText: String {
        guard let first = found.first else { return "nothing" }
        if found.starts(with: [0xef, 0xbb, 0xbf]) { return "a byte order mark" }
        guard (0x21..<0x7f).contains(first) else { return "byte 0x\(first < 16 ? "0" : "")\(String(first, radix: 16))" }
        let word = found.prefix { (0x61...0x7a).contains($0 | 0x20) }
        return "'\(String(decoding: word.isEmpty ? [first] : word, as: UTF8.self))'"
    }
}
