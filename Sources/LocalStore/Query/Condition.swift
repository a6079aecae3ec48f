import SyncdModel

/// What a row must satisfy. Negation stands only at the leaves, so a null test result can be read as false.
package enum Condition: Sendable {
    case all([Condition])
    case any([Condition])
    case test(Term, Check, isNegated: Bool)
    /// Whether the embed has a row within its limit and offset.
    case exists(Int, isNegated: Bool)

    /// As SQL's `NOT`: where a test meets a null, neither it nor its negation holds.
    package var negated: Condition {
        switch self {
        case .all(let parts): .any(parts.map(\.negated))
        case .any(let parts): .all(parts.map(\.negated))
        case .test(let expression, let test, let isNegated): .test(expression, test, isNegated: !isNegated)
        case .exists(let embed, let isNegated): .exists(embed, isNegated: !isNegated)
        }
    }

    func forEachLeaf(_ visit: (Condition) throws -> Void) rethrows {
        switch self {
        case .all(let parts), .any(let parts): for part in parts { try part.forEachLeaf(visit) }
        case .test, .exists: try visit(self)
        }
    }
}

/// Its values have the expression's type. For JSON they are `StoredJSON.sortKey`s.
package enum Check: Sendable {
    package enum Comparison: String, Sendable {
        case equal = "="
        case unequal = "<>"
        case less = "<"
        case lessOrEqual = "<="
        case greater = ">"
        case greaterOrEqual = ">="
        /// These two take null as a value like any other.
        case same = "IS"
        case distinct = "IS NOT"
    }

    case compare(Comparison, Value)
    case isNull
    case oneOf([Value])
    case matches(any TextTest)
    /// As PostgreSQL's `@>` and `<@`, with JSON text.
    case contains([UInt8])
    case isContained([UInt8])
    /// An FTS5 query, for a column that is searchable.
    case search(String)

    /// Whether it names the values that pass.
    var isEquality: Bool {
        switch self {
        case .compare(.equal, _), .compare(.same, _), .isNull, .oneOf: true
        default: false
        }
    }
}
