import SyncdLocalStore

/// The four spellings of a full-text query. Words reach FTS5 only in quotes, and the logic stays ours,
/// because FTS5 has no `NOT` that can stand alone.
struct SearchSyntax {
    let term: Term

    func phrase(_ text: some Collection<UInt8>) -> Condition { search(Self.quoted(text)) }

    func allWords(_ text: [UInt8]) -> Condition {
        let words = text.split { !Self.isInWord($0) }
        return words.isEmpty ? phrase([]) : search(words.map(Self.quoted).joined(separator: " "))
    }

    /// Words, `"a phrase"`, `or` and `-word`. Like a search box, it takes any text.
    func web(_ text: [UInt8]) -> Condition {
        var options: [[Condition]] = [[]]
        var rest = text[...]
        var isNegated = false
        while let first = rest.first {
            let isQuoted = first == UInt8(ascii: "\"")
            guard isQuoted || Self.isInWord(first) else {
                isNegated = first == UInt8(ascii: "-")
                rest.removeFirst()
                continue
            }
            let words = rest.dropFirst(isQuoted ? 1 : 0).prefix { $0 != UInt8(ascii: "\"") && (isQuoted || $0 > 0x20) }
            rest = rest[words.endIndex...].dropFirst(isQuoted ? 1 : 0)
            let isOr = !isQuoted && !isNegated && words.map { $0 | 0x20 }.elementsEqual("or".utf8)
            if isOr, options.last?.isEmpty == false {
                options.append([])
            } else if words.contains(where: Self.isInWord) {
                options[options.count - 1].append(isNegated ? phrase(words).negated : phrase(words))
            }
            isNegated = false
        }
        let stated = options.filter { !$0.isEmpty }
        return stated.isEmpty ? phrase([]) : .any(stated.map { .all($0) })
    }

    /// `&`, `|`, `!`, parentheses, `<->` between neighbours, and `:*` after a prefix.
    func expression(_ text: [UInt8], of name: String) throws(RequestError) -> Condition {
        var cursor = Cursor(text, of: name)
        cursor.skipSpaces()
        if cursor.isAtEnd { return phrase([]) }
        let condition = try alternatives(&cursor, depth: 0)
        guard cursor.isAtEnd else { throw cursor.unexpected("& or |", hint: "For plain words use plfts or wfts.") }
        return condition
    }

    private func alternatives(_ cursor: inout Cursor, depth: Int) throws(RequestError) -> Condition {
        try cursor.checkNesting(depth)
        var options: [Condition] = []
        repeat {
            var parts: [Condition] = []
            repeat {
                var isNegated = false
                while cursor.takeMark("!") { isNegated.toggle() }
                let part = try operand(&cursor, depth: depth)
                parts.append(isNegated ? part.negated : part)
            } while cursor.takeMark("&")
            options.append(.all(parts))
        } while cursor.takeMark("|")
        return .any(options)
    }

    private func operand(_ cursor: inout Cursor, depth: Int) throws(RequestError) -> Condition {
        if cursor.takeMark("(") {
            let group = try alternatives(&cursor, depth: depth + 1)
            try cursor.expect(")")
            return group
        }
        var neighbours: [String] = []
        repeat {
            let isQuoted = cursor.take("'")
            let word = cursor.take { isQuoted ? $0 != UInt8(ascii: "'") : !" &|!()<:".utf8.contains($0) }
            if isQuoted { try cursor.expect("'") } else if word.isEmpty { throw cursor.unexpected("a word") }
            neighbours.append(Self.quoted(word) + (cursor.take(":*") ? "*" : ""))
        } while cursor.takeMark("<->")
        return search(neighbours.joined(separator: " + "))
    }

    private func search(_ query: String) -> Condition { .test(term, .search(query), isNegated: false) }

    /// FTS5 splits at ASCII punctuation anyway, so none needs to reach it.
    private static func quoted(_ text: some Collection<UInt8>) -> String {
        "\"" + String(decoding: text.map { isInWord($0) ? $0 : 0x20 }, as: UTF8.self) + "\""
    }

    private static func isInWord(_ byte: UInt8) -> Bool { byte != UInt8(ascii: "_") && Cursor.isWordByte(byte) }
}
