/// `[not.]OP.value` and its kin, before the value has a type.
struct TestSyntax {
    enum Operator: String, CaseIterable {
        case eq, neq, gt, gte, lt, lte, like, ilike, match, imatch
        case `in`, `is`, isdistinct, cs, cd, fts, plfts, phfts, wfts

        var takesQuantifier: Bool {
            switch self {
            case .eq, .neq, .gt, .gte, .lt, .lte, .like, .ilike, .match, .imatch: true
            default: false
            }
        }
    }

    enum Truth: String {
        case null, `true`, `false`
        case notNull = "not_null"
    }

    enum Operand {
        case one([UInt8])
        /// Nil is a null, which no value passes or fails against.
        case any([[UInt8]?])
        case all([[UInt8]?])
        case truth(Truth)
    }

    /// PostgREST's operators on ranges.
    private static let foreign = ["ov", "sl", "sr", "nxr", "nxl", "adj"]

    let isNegated: Bool
    let operation: Operator
    let operand: Operand

    /// At the top level a value is all the rest. In a logic tree it ends as one in a list does.
    init(_ cursor: inout Cursor, isInTree: Bool) throws(RequestError) {
        isNegated = cursor.take("not.")
        let start = cursor
        let word = cursor.word()
        guard let operation = Operator(rawValue: word) else {
            if Self.foreign.contains(word) { throw RequestError(.unsupported, "the operator \(word) is not supported") }
            let hint =
                cursor.isAt(".") || cursor.isAt("(")
                ? RequestError.hint(for: word, among: Operator.allCases.map(\.rawValue))
                : "A filter is written column=eq.value."
            throw start.unexpected("an operator", hint: hint)
        }
        self.operation = operation
        if operation.takesQuantifier, cursor.take("(any).") {
            operand = .any(try Self.array(&cursor))
        } else if operation.takesQuantifier, cursor.take("(all).") {
            operand = .all(try Self.array(&cursor))
        } else if cursor.isAt("("), word.hasSuffix("fts") {
            throw RequestError(.unsupported, "full-text search has no languages", hint: "Write \(word).words.")
        } else {
            try cursor.expect(".")
            operand = try Self.operand(of: operation, &cursor, isInTree: isInTree)
        }
    }

    private static func operand(of operation: Operator, _ cursor: inout Cursor, isInTree: Bool) throws(RequestError)
        -> Operand
    {
        switch operation {
        case .in:
            try cursor.expect("(")
            if cursor.takeMark(")") { return .any([]) }
            var values: [[UInt8]?] = []
            repeat { values.append(cursor.listed()) } while cursor.take(",")
            try cursor.expect(")")
            return .any(values)
        case .is:
            let start = cursor
            guard let truth = Truth(rawValue: cursor.word().lowercased()) else {
                throw start.unexpected("null, not_null, true or false")
            }
            return .truth(truth)
        case .cs where isInTree, .cd where isInTree:
            return .one(cursor.bracketed() ?? cursor.listed())
        default:
            return .one(isInTree ? cursor.listed() : cursor.rest())
        }
    }

    private static func array(_ cursor: inout Cursor) throws(RequestError) -> [[UInt8]?] {
        try ArraySyntax(&cursor).elements.map { $0.isNull ? nil : $0.text }
    }
}
