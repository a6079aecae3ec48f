import SyncdModel

/// A place in the name or the value of one parameter.
struct Cursor {
    static let nestingLimit = 64

    struct Name {
        let text: String
        /// A quoted name is never a keyword.
        let isQuoted: Bool

        func `is`(_ keyword: String) -> Bool { !isQuoted && text == keyword }
    }

    private let bytes: [UInt8]
    /// The parameter's name, for messages.
    private let subject: String
    private var position = 0

    init(_ bytes: [UInt8], of subject: String) {
        self.bytes = bytes
        self.subject = subject
    }

    var isAtEnd: Bool { position == bytes.count }

    func isAt(_ text: StaticString) -> Bool {
        text.withUTF8Buffer { wanted in
            wanted.count <= bytes.count - position && wanted.indices.allSatisfy { wanted[$0] == bytes[position + $0] }
        }
    }

    mutating func take(_ text: StaticString) -> Bool {
        guard isAt(text) else { return false }
        position += text.utf8CodeUnitCount
        return true
    }

    /// Takes punctuation, with the spaces around it.
    mutating func takeMark(_ mark: StaticString) -> Bool {
        skipSpaces()
        guard take(mark) else { return false }
        skipSpaces()
        return true
    }

    mutating func expect(_ text: StaticString) throws(RequestError) {
        guard take(text) else { throw unexpected("\"\(text)\"") }
    }

    mutating func expectEnd() throws(RequestError) {
        skipSpaces()
        guard isAtEnd else { throw unexpected("nothing more") }
    }

    mutating func skipSpaces() {
        while position < bytes.count, bytes[position] == 0x20 || bytes[position] == 0x0a { position += 1 }
    }

    /// Letters, digits and `_`: a keyword, or nothing.
    mutating func word() -> String { String(decoding: take(while: Self.isWordByte), as: UTF8.self) }

    /// Digits. A number too large to matter is held to one that can still be added to.
    mutating func number() -> Int? {
        let digits = take(while: \.isASCIIDigit)
        return digits.isEmpty ? nil : digits.reduce(0) { min($0 * 10 + Int($1 - 0x30), 1 << 53) }
    }

    mutating func take(while belongs: (UInt8) -> Bool) -> ArraySlice<UInt8> {
        let start = position
        while position < bytes.count, belongs(bytes[position]) { position += 1 }
        return bytes[start..<position]
    }

    /// A bare name may also hold spaces, `$` and `-`, as JSON keys and aliases do.
    mutating func name() throws(RequestError) -> Name {
        skipSpaces()
        if let text = quoted() { return Name(text: String(decoding: text, as: UTF8.self), isQuoted: true) }
        let start = position
        var end = start
        while position < bytes.count,
            Self.isWordByte(bytes[position]) || isAt(" ") || isAt("$") || isAt("-") && !isAt("->")
        {
            if bytes[position] != 0x20 { end = position + 1 }
            position += 1
        }
        guard end > start else { throw unexpected("a name") }
        return Name(text: String(decoding: bytes[start..<end], as: UTF8.self), isQuoted: false)
    }

    mutating func rest() -> [UInt8] {
        defer { position = bytes.count }
        return Array(bytes[position...])
    }

    /// A value in a list or a logic tree, which ends at a comma or at `closer`.
    mutating func listed(closer: Unicode.Scalar = ")") -> [UInt8] {
        let ends = [UInt8(ascii: ","), UInt8(ascii: closer)]
        var attempt = self
        attempt.skipSpaces()
        if let text = attempt.quoted() {
            attempt.skipSpaces()
            if attempt.isAtEnd || ends.contains(bytes[attempt.position]) {
                self = attempt
                return text
            }
        }
        var text: [UInt8] = []
        while position < bytes.count, !ends.contains(bytes[position]) {
            // Other backslashes stay, since patterns need them.
            if isAt("\\"), position + 1 < bytes.count, ends.contains(bytes[position + 1]) { position += 1 }
            text.append(bytes[position])
            position += 1
        }
        return text
    }

    /// A JSON array or object up to its matching bracket, if one starts here.
    mutating func bracketed() -> [UInt8]? {
        guard isAt("{") || isAt("[") else { return nil }
        let start = position
        var depth = 0
        repeat {
            if quoted() != nil { continue }
            depth += isAt("{") || isAt("[") ? 1 : isAt("}") || isAt("]") ? -1 : 0
            position += 1
        } while depth > 0 && !isAtEnd
        return Array(bytes[start..<position])
    }

    func checkNesting(_ depth: Int) throws(RequestError) {
        guard depth > Self.nestingLimit else { return }
        throw RequestError(.syntax, "the parameter \(excerpt(subject)) nests deeper than \(Self.nestingLimit) levels")
    }

    func unexpected(_ expected: String, hint: String? = nil) -> RequestError {
        let found = isAtEnd ? "the end" : excerpt(bytes[position...].prefix(20))
        return RequestError(
            .syntax, "cannot parse the parameter \(excerpt(subject)): expected \(expected), found \(found)",
            details: "at byte \(position + 1) of \(excerpt(bytes))", hint: hint)
    }

    /// Text in double quotes, where a backslash escapes. It moves only if the quotes close.
    private mutating func quoted() -> [UInt8]? {
        guard isAt("\"") else { return nil }
        var text: [UInt8] = []
        var index = position + 1
        while index < bytes.count, bytes[index] != UInt8(ascii: "\"") {
            if bytes[index] == UInt8(ascii: "\\"), index + 1 < bytes.count { index += 1 }
            text.append(bytes[index])
            index += 1
        }
        guard index < bytes.count else { return nil }
        position = index + 1
        return text
    }

    static func isWordByte(_ byte: UInt8) -> Bool {
        byte.isNameCharacter || byte >= 0x80
    }
}
