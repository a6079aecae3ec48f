import SyncdBytes
import SyncdJSONStream
import SyncdModel

extension Failure.Code {
    package static let badPath = Self(rawValue: "bad_path")
}

extension Path: CustomStringConvertible {
    package static let stepLimit = JSONLimits.depth

    /// Reads `a.b`, `a[0]`, `a[*].id`, `a.*`, `a[b=c]`, `["odd.name"]` or `.`, after an optional `$.`, `$parent.` or
    /// `$last.`; or `$key` or `$index`. The caller says which roots make sense where. Fails with `bad_path`.
    package init(parsing text: String) throws(Failure) {
        var parser = PathParser(text: Array(text.utf8))
        self = try parser.path()
    }

    /// Whether it can match more than one value.
    package var hasWildcard: Bool { steps.contains(where: \.isWildcard) }

    /// For messages, where a name may come from a document.
    var shown: String { description.withSlice { $0.excerpt(limit: 200) } }

    /// Text that parses to this path.
    package var description: String {
        var text = ByteBuffer()
        switch root {
        case .current: break
        case .parent(let levels): text.append(repeatElement("$parent", count: levels).joined(separator: "."))
        case .key: text.append("$key")
        case .index: text.append("$index")
        case .last: text.append("$last")
        case .window(let edge): text.append("$" + edge.rawValue)
        }
        for step in steps { text.appendStep(step) }
        return text.isEmpty ? "." : text.slice.string
    }
}

extension Path.Step {
    var isWildcard: Bool { self == .everyElement || self == .everyMember }
}

extension ByteBuffer {
    /// Adds the text of a path to the path that this buffer holds.
    @inline(__always) mutating func appendSteps(_ text: ByteSlice) {
        if !isEmpty, let first = text.first, first != UInt8(ascii: "[") { append(UInt8(ascii: ".")) }
        append(text)
    }

    /// Adds a dictionary's key. A long one is cut, since every record below it repeats the path.
    mutating func appendStep(name: JSONString) {
        guard name.hasEscapes || name.written.count > 100 else { return appendStep(member: name.written) }
        let text = name.written.count > 100 ? name.written.excerpt(limit: 100) : name.text
        text.withSlice { appendStep(member: $0) }
    }

    /// Adds a step to the path that this buffer holds.
    mutating func appendStep(_ step: Path.Step) {
        switch step {
        case .member(let name): name.withSlice { appendStep(member: $0) }
        case .element(let index): appendStep(element: index)
        case .match(let member, let text):
            for (mark, word) in [("[", member), ("=", text)] {
                append(mark)
                let isBare = !word.isEmpty && word.allSatisfy { $0.isNameCharacter || $0 == UInt8(ascii: "-") }
                if isBare { append(word) } else { word.withSlice { appendJSONString($0) } }
            }
            append("]")
        case .everyElement: append("[*]")
        case .everyMember: append(isEmpty ? "*" : ".*")
        }
    }

    mutating func appendStep(member name: ByteSlice) {
        if !name.isEmpty, name[0] != UInt8(ascii: "$"), name.allSatisfy({ $0 > 0x20 && PathParser.isBare($0) }) {
            if !isEmpty { append(UInt8(ascii: ".")) }
            append(name)
        } else {
            append(UInt8(ascii: "["))
            appendJSONString(name)
            append(UInt8(ascii: "]"))
        }
    }

    mutating func appendStep(element index: Int) {
        append(UInt8(ascii: "["))
        appendJSONNumber(Int64(index))
        append(UInt8(ascii: "]"))
    }
}

private struct PathParser {
    let text: [UInt8]
    var position = 0

    static func isBare(_ byte: UInt8) -> Bool {
        switch Unicode.Scalar(byte) {
        case ".", "[", "]", "*", "\"": false
        default: byte >= 0x20
        }
    }

    private var isAtEnd: Bool { position == text.count }

    mutating func path() throws(Failure) -> Path {
        guard !text.isEmpty else { throw Failure(.badPath, "the path is empty", hint: "`.` is the value itself.") }
        if text == Array(".".utf8) || text == Array("$.".utf8) { return Path() }
        var path = Path(root: try root())
        if path.root == .key || path.root == .index, !isAtEnd { throw fault("nothing can follow $key or $index") }
        if case .window = path.root, !isAtEnd { throw fault("nothing can follow $from, $to or $next") }
        while !isAtEnd {
            guard path.steps.count < Path.stepLimit else { throw fault("there are over \(Path.stepLimit) steps") }
            let canBeName = position == 0 && text[0] != UInt8(ascii: ".") || take(".")
            if take("[") {
                path.steps.append(try bracketedStep())
            } else if !canBeName {
                throw fault("expected '.' or '['", hint: Self.quotingHint)
            } else if take("*") {
                path.steps.append(.everyMember)
            } else {
                let name = bareName()
                guard !name.isEmpty else { throw fault("expected a name", hint: Self.quotingHint) }
                path.steps.append(.member(name))
            }
        }
        return path
    }

    private static let quotingHint = "Write a name with odd characters as [\"odd.name\"]."

    private mutating func root() throws(Failure) -> Path.Root {
        guard text[0] == UInt8(ascii: "$") else { return .current }
        let word = String(decoding: bareName(), as: UTF8.self)
        switch word {
        case "$": return .current
        case "$key": return .key
        case "$index": return .index
        case "$last": return .last
        case "$from": return .window(.from)
        case "$to": return .window(.to)
        case "$next": return .window(.next)
        case "$parent":
            var levels = 1
            var ahead = self
            while ahead.take("."), ahead.bareName().elementsEqual(word.utf8) { (self, levels) = (ahead, levels + 1) }
            return .parent(levels: levels)
        default:
            let nearest = nearestName(to: word, among: ["$key", "$index", "$parent", "$last", "$from", "$to", "$next"])
            let quoted = word.withSlice(\.quoted)
            throw Failure(
                .badPath, "a path cannot start with \(quoted)",
                hint: (nearest.map { "Did you mean \($0)? " } ?? "") + "Write a member of that name as [\(quoted)].")
        }
    }

    private mutating func bracketedStep() throws(Failure) -> Path.Step {
        let start = position
        let step: Path.Step
        if take("*") {
            step = .everyElement
        } else {
            let quoted = try quotedText()
            let name = quoted ?? word { Self.isBare($0) && $0 != UInt8(ascii: "=") }
            if quoted != nil || !name.isEmpty, take("=") {
                step = .match(member: name, text: try matchedText())
            } else if quoted != nil {
                step = .member(name)
            } else if name.allSatisfy(\.isASCIIDigit), let index = Int32(String(decoding: name, as: UTF8.self)) {
                step = .element(Int(index))
            } else {
                position = start
                throw fault("expected an index from 0, '*', a name in double quotes or member=value")
            }
        }
        guard take("]") else { throw fault("expected ']'") }
        return step
    }

    private mutating func matchedText() throws(Failure) -> [UInt8] {
        _ = word { $0 == 0x20 }
        if let quoted = try quotedText() { return quoted }
        // These are how other path languages spell it, and would match nothing here.
        guard !isAtEnd, !"='?]".utf8.contains(text[position]) else {
            throw fault("expected a value", hint: "Write [rel=next], or [rel=\"odd value\"].")
        }
        return word { $0 != UInt8(ascii: "]") }
    }

    /// Nil if no quote comes next.
    private mutating func quotedText() throws(Failure) -> [UInt8]? {
        let start = position
        guard take("\"") else { return nil }
        while !isAtEnd, !take("\"") {
            position = min(position + (text[position] == UInt8(ascii: "\\") ? 2 : 1), text.count)
        }
        guard case .string(let name)? = try? JSONLiteral(parsing: Array(text[start..<position])) else {
            position = start
            throw fault("the quoted name is not a complete JSON string")
        }
        return Array(name.utf8)
    }

    /// Without the spaces around it.
    private mutating func word(while isPart: (UInt8) -> Bool) -> [UInt8] {
        let word = Array(text[position...].prefix(while: isPart))
        position += word.count
        return word.withSlice(\.trimmed.array)
    }

    private mutating func bareName() -> [UInt8] {
        let name = text[position...].prefix(while: Self.isBare)
        position += name.count
        return Array(name)
    }

    private mutating func take(_ character: Unicode.Scalar) -> Bool {
        guard !isAtEnd, text[position] == UInt8(ascii: character) else { return false }
        position += 1
        return true
    }

    private func fault(_ cause: String, hint: String? = nil) -> Failure {
        let characters = text[..<position].count { !UTF8.isContinuation($0) }
        let place = isAtEnd ? "at the end" : "at character \(characters + 1)"
        return Failure(.badPath, "\(cause) \(place) of the path \(text.withSlice(\.quoted))", hint: hint)
    }
}
