import SyncdModel

/// Reads POSIX extended regular expressions, with PostgreSQL's escapes. Back-references and lookaround are refused.
struct RegexSyntax {
    enum Node {
        /// An index into `sets`.
        case set(Int)
        case anchor(Anchor)
        case sequence([Node])
        case choice([Node])
        indirect case repetition(Node, least: Int, most: Int?)
    }

    enum Anchor {
        case start, end, wordStart, wordEnd, wordEdge, notWordEdge

        func holds(between before: Unicode.Scalar?, and after: Unicode.Scalar?) -> Bool {
            func isWord(_ scalar: Unicode.Scalar?) -> Bool { scalar.map(ScalarSet.Class.word.contains) == true }
            return switch self {
            case .start: before == nil
            case .end: after == nil
            case .wordStart: !isWord(before) && isWord(after)
            case .wordEnd: isWord(before) && !isWord(after)
            case .wordEdge: isWord(before) != isWord(after)
            case .notWordEdge: isWord(before) == isWord(after)
            }
        }
    }

    private static let nestingLimit = 64
    private static let anchors: [Unicode.Scalar: Anchor] = [
        "A": .start, "Z": .end, "m": .wordStart, "M": .wordEnd, "y": .wordEdge, "b": .wordEdge, "Y": .notWordEdge,
        "B": .notWordEdge,
    ]
    private static let classes: [Unicode.Scalar: ScalarSet.Class] = ["d": .digit, "s": .space, "w": .word]
    private static let controls: [Unicode.Scalar: Unicode.Scalar] = [
        "n": "\n", "r": "\r", "t": "\t", "f": "\u{c}", "v": "\u{b}",
    ]

    private(set) var sets: [ScalarSet] = []
    private var rest: ArraySlice<Unicode.Scalar>
    private var foldsCase: Bool

    init(_ pattern: String, foldsCase: Bool) throws(Failure) {
        try LikePattern.checkLength(of: pattern)
        rest = ArraySlice(pattern.unicodeScalars)
        self.foldsCase = foldsCase
        if take("(?i)") { self.foldsCase = true }
    }

    mutating func parse() throws(Failure) -> Node {
        let root = try choice(depth: 0)
        guard rest.isEmpty else { throw fault("this ) closes nothing") }
        return root
    }

    private mutating func choice(depth: Int) throws(Failure) -> Node {
        guard depth <= Self.nestingLimit else { throw fault("groups nest deeper than \(Self.nestingLimit) levels") }
        var options: [Node] = []
        repeat {
            var parts: [Node] = []
            while let next = rest.first, next != "|", next != ")" {
                rest.removeFirst()
                parts.append(try repeated(atom(next, depth: depth)))
            }
            options.append(.sequence(parts))
        } while take("|")
        return .choice(options)
    }

    private mutating func atom(_ first: Unicode.Scalar, depth: Int) throws(Failure) -> Node {
        switch first {
        case "^": return .anchor(.start)
        case "$": return .anchor(.end)
        case ".": return set([], isNegated: true)
        case "[": return try bracket()
        case "*", "+", "?": throw fault("there is nothing to repeat")
        case "(":
            guard take("?:") || rest.first != "?" else { throw fault("of the groups with (? only (?: is supported") }
            let group = try choice(depth: depth + 1)
            guard take(")") else { throw fault("a ) is missing") }
            return group
        case "\\":
            guard let anchor = rest.first.flatMap({ Self.anchors[$0] }) else { return set([try escape()]) }
            rest.removeFirst()
            return .anchor(anchor)
        default:
            return set(([first] + (foldsCase ? [first.folded] : [])).map { .range($0...$0) })
        }
    }

    private mutating func repeated(_ node: Node) throws(Failure) -> Node {
        var (least, most): (Int, Int?) = (0, nil)
        if take("+") {
            least = 1
        } else if take("?") {
            most = 1
        } else if rest.first == "{", rest.dropFirst().first.map(ScalarSet.Class.digit.contains) == true {
            rest.removeFirst()
            least = number() ?? 0
            most = take(",") ? number() : least
            guard take("}"), least <= most ?? least else { throw fault("a repetition is written {2}, {2,} or {2,5}") }
        } else if !take("*") {
            return node
        }
        // A lazy repetition matches the same texts.
        _ = take("?")
        return .repetition(node, least: least, most: most)
    }

    private mutating func bracket() throws(Failure) -> Node {
        let isNegated = take("^")
        var members: [ScalarSet.Member] = []
        repeat {
            var member = try self.member()
            if case .range(let low) = member, rest.dropFirst().first != "]", take("-") {
                guard case .range(let high) = try self.member(), low.lowerBound <= high.lowerBound else {
                    throw fault("this range is not in order")
                }
                member = .range(low.lowerBound...high.lowerBound)
            }
            members.append(member)
        } while !take("]")
        return set(members, isNegated: isNegated)
    }

    private mutating func member() throws(Failure) -> ScalarSet.Member {
        if take("[:") {
            let name = rest.prefix { $0 != ":" }
            rest.removeFirst(name.count)
            guard take(":]"), let named = ScalarSet.Class(rawValue: String(String.UnicodeScalarView(name))) else {
                throw fault("this is no class of characters")
            }
            return .named(named, isNegated: false)
        }
        guard let scalar = rest.popFirst() else { throw fault("a ] is missing") }
        return scalar == "\\" ? try escape() : .range(scalar...scalar)
    }

    private mutating func escape() throws(Failure) -> ScalarSet.Member {
        guard let letter = rest.popFirst() else { throw fault("it ends in a backslash") }
        guard letter.isASCII, ScalarSet.Class.alnum.contains(letter) else { return .range(letter...letter) }
        if let named = Self.classes[letter.folded] { return .named(named, isNegated: letter != letter.folded) }
        if let control = Self.controls[letter] { return .range(control...control) }
        if let width = ["x": 2, "u": 4, "U": 8][letter], rest.count >= width,
            let code = UInt32(String(String.UnicodeScalarView(rest.prefix(width))), radix: 16),
            let scalar = Unicode.Scalar(code)
        {
            rest.removeFirst(width)
            return .range(scalar...scalar)
        }
        throw fault(letter <= "9" ? "back-references are not supported" : "\\\(letter) is not supported")
    }

    private mutating func set(_ members: [ScalarSet.Member], isNegated: Bool = false) -> Node {
        sets.append(ScalarSet(members, isNegated: isNegated, foldsCase: foldsCase))
        return .set(sets.count - 1)
    }

    private mutating func number() -> Int? {
        let digits = rest.prefix(while: ScalarSet.Class.digit.contains)
        rest.removeFirst(digits.count)
        return digits.isEmpty ? nil : digits.reduce(0) { min($0 * 10 + Int($1.value - 0x30), 1 << 30) }
    }

    private mutating func take(_ text: String) -> Bool {
        guard rest.starts(with: text.unicodeScalars) else { return false }
        rest.removeFirst(text.unicodeScalars.count)
        return true
    }

    private func fault(_ reason: String) -> Failure {
        Failure(.badPattern, "the regular expression is wrong near character \(max(1, rest.startIndex)): \(reason)")
    }
}
