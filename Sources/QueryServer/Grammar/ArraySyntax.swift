import SyncdJSONStream

/// PostgreSQL's array literal, `{a,"b c",NULL}`, whose elements have no type yet.
struct ArraySyntax {
    struct Element {
        let text: [UInt8]
        let isQuoted: Bool

        var isNull: Bool { !isQuoted && trimmed.lowercased() == "null" }

        /// The JSON that it can stand for. A client writes the number 1 and the string "1" alike.
        var spellings: [JSONLiteral] {
            if isQuoted { return [.string(String(decoding: text, as: UTF8.self))] }
            if isNull { return [.null] }
            let typed = try? JSONLiteral(parsing: trimmed.lowercased())
            switch typed {
            case .number?, .boolean?: return [.string(trimmed), typed ?? .null]
            default: return [.string(trimmed)]
            }
        }

        private var trimmed: String { String(decoding: text.reversed().drop { $0 == 0x20 }.reversed(), as: UTF8.self) }
    }

    private(set) var elements: [Element] = []

    init(_ cursor: inout Cursor) throws(RequestError) {
        try cursor.expect("{")
        if cursor.takeMark("}") { return }
        repeat {
            let isQuoted = cursor.isAt("\"")
            elements.append(Element(text: cursor.listed(closer: "}"), isQuoted: isQuoted))
        } while cursor.takeMark(",")
        try cursor.expect("}")
    }

    /// Nil for other text, a JSON object with a slip in it included.
    init?(whole text: [UInt8]) {
        var cursor = Cursor(text, of: "")
        guard let array = try? ArraySyntax(&cursor), cursor.isAtEnd else { return nil }
        let isPlain = array.elements.allSatisfy { element in
            guard element.isQuoted else { return !element.text.isEmpty && !element.text.contains(UInt8(ascii: "{")) }
            return !element.text.starts(with: "\"".utf8) || !element.text.contains(UInt8(ascii: ":"))
        }
        guard isPlain else { return nil }
        self = array
    }
}
