import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// Writes `null` for each bare `NaN`, `Infinity` or `inf` in JSON, as Python and others leave them.
final class NaNFilter: TextStage {
    private static let longestWord = "-Infinity".utf8.count

    private let source: any ByteSource
    private var offset = 0
    private var input = ByteBuffer()
    /// The letters and signs since the last byte of another kind.
    private var word: [UInt8] = []
    private var isInString = false
    private var isEscaped = false

    init(_ source: any ByteSource) { self.source = source }

    /// Whether the text starts with one of those words.
    static func isNaN(_ text: [UInt8]) -> Bool {
        let word = text.dropFirst(text.first.map(isSign) == true ? 1 : 0).prefix(while: \.isASCIILetter)
        return ["nan", "inf", "infinity"].contains { word.elementsEqual($0.utf8) { $0 | 0x20 == $1 } }
    }

    private static func isSign(_ byte: UInt8) -> Bool { byte == UInt8(ascii: "-") || byte == UInt8(ascii: "+") }

    func produce(into output: inout ByteBuffer) throws -> Bool {
        input.removeAll()
        let hasMore = try source.fill(&input, from: offset, count: StagedText.pieceSize)
        offset += input.count
        for byte in input.slice {
            if isInString {
                isInString = isEscaped || byte != UInt8(ascii: "\"")
                isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
            } else if byte.isASCIILetter || word.isEmpty && Self.isSign(byte), word.count <= Self.longestWord {
                word.append(byte)
                continue
            } else {
                if !word.isEmpty { endWord(in: &output) }
                isInString = byte == UInt8(ascii: "\"")
            }
            output.append(byte)
        }
        if !hasMore { endWord(in: &output) }
        return hasMore
    }

    private func endWord(in output: inout ByteBuffer) {
        if Self.isNaN(word) { output.append("null") } else { output.append(word) }
        word.removeAll(keepingCapacity: true)
    }
}

extension JSONError {
    /// Whether `nan_is_null` would mend it.
    package var isAtNaN: Bool { (fault == .expectedValue || fault == .badNumber) && NaNFilter.isNaN(found) }
}
