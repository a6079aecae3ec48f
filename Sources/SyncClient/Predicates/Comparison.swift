import FoundationEssentials

/// The raw values are the read grammar's.
enum Comparison: String {
    case equal = "eq"
    case less = "lt"
    case atMost = "lte"
    case greater = "gt"
    case atLeast = "gte"

    /// The one that says the same with the sides swapped.
    var mirrored: Comparison {
        switch self {
        case .equal: .equal
        case .less: .greater
        case .atMost: .atLeast
        case .greater: .less
        case .atLeast: .atMost
        }
    }

    var symbol: String {
        switch self {
        case .equal: "=="
        case .less: "<"
        case .atMost: "<="
        case .greater: ">"
        case .atLeast: ">="
        }
    }

    func holds<Value: Comparable>(_ left: Value, _ right: Value) -> Bool {
        switch self {
        case .equal: left == right
        case .less: left < right
        case .atMost: left <= right
        case .greater: left > right
        case .atLeast: left >= right
        }
    }

    func holds(_ left: Constant, _ right: Constant) -> Bool {
        func ordered<Value: Comparable>(_ value: Value) -> Bool {
            right.value(as: Value.self).map { holds(value, $0) } ?? false
        }
        func equals<Value: Equatable>(_ value: Value) -> Bool { value == right.value(as: Value.self) }
        if left.isNil || right.isNil { return left.isNil && right.isNil }
        if let value = left.value(as: (any Comparable).self) { return ordered(value) }
        return left.value(as: (any Equatable).self).map { equals($0) } ?? false
    }

    /// For values that lie on a line, from the tests `>=` and `>`.
    fileprivate func condition(atLeast: Condition, greater: Condition) -> Condition {
        switch self {
        case .equal: .and([atLeast, greater.negated])
        case .less: atLeast.negated
        case .atMost: greater.negated
        case .greater: greater
        case .atLeast: atLeast
        }
    }
}

extension Term {
    func compared(_ comparison: Comparison, with other: Term) throws -> Condition {
        try condition { left in
            try other.condition { right in
                switch (left, right) {
                case (_, .constant(let constant)): return try left.compared(comparison, with: constant)
                case (.constant(let constant), _): return try right.compared(comparison.mirrored, with: constant)
                case _ where left.isBoolean && comparison == .equal:
                    let second = try right.isTrue()
                    return .choice(try left.isTrue(), second, second.negated)
                default:
                    throw CacheError.untranslatable(
                        expression: "\(left) \(comparison.symbol) \(right)",
                        reason: "one side of a comparison must be a literal or a captured value")
                }
            }
        }
    }

    /// For a term that is not a choice.
    func compared(_ comparison: Comparison, with constant: Constant) throws -> Condition {
        if case .constant(let own) = self { return Condition(comparison.holds(own, constant)) }
        if constant.isNil { return .never }
        var reason = "compare the keys of rows instead"
        switch self {
        case .condition(let condition): return constant.value(as: Bool.self) == true ? condition : condition.negated
        case .count(let rows, let depth):
            guard let number = constant.value(as: Int.self) else { break }
            return comparison.condition(
                atLeast: try rows.number(atLeast: number, depth: depth),
                greater: number == .max ? .never : try rows.number(atLeast: number + 1, depth: depth))
        case .column(let place, let column, _):
            if let condition = place.comparing(column, comparison, with: constant) { return condition }
            reason = "JSON has only the test for nil, and an enum has no order"
        default: break
        }
        throw CacheError.untranslatable(expression: "\(self) \(comparison.symbol) \(constant)", reason: reason)
    }

    /// Whether it is among the values of a captured collection or within a range.
    func isIn(_ collection: Term) throws -> Condition {
        try collection.condition { collection in
            if case .range(let lower, let upper, let isClosed) = collection {
                return .and([
                    try compared(.atLeast, with: lower), try compared(isClosed ? .atMost : .less, with: upper),
                ])
            }
            if case .constant(let constant) = collection {
                if let range = constant.value(as: (any Bounded).self) {
                    return .and(try range.bounds.map { try compared($0, with: .constant($1)) })
                }
                if let elements = constant.elements { return try condition { try $0.isAmong(elements) } }
            }
            throw CacheError.untranslatable(
                expression: "\(collection).contains(\(self))", reason: "compare keys inside `contains { }` instead")
        }
    }

    private func isAmong(_ elements: [Constant]) throws -> Condition {
        var listed: [Condition] = []
        var others = elements
        if case .column(let place, let column, _) = self {
            let operands = Array(elements.compactMap(\.text).map { quoted($0.utf8) }.joined(separator: ",".utf8))
            if !operands.isEmpty { listed = [place.test(column, .passes("in", Array("(".utf8) + operands + ")".utf8))] }
            others = elements.filter { $0.text == nil }
        }
        return .or(listed + (try others.map { try compared(.equal, with: $0) }))
    }

    /// Whether this text starts with `part`, or else has it anywhere. `inSwift` answers where both are known.
    func hasText(_ part: Term, atStart: Bool, inSwift: (Constant, Constant) -> Bool?) throws -> Condition {
        try condition { whole in
            try part.condition { part in
                if case .constant(let needle) = part {
                    if case .constant(let constant) = whole, let answer = inSwift(constant, needle) {
                        return Condition(answer)
                    }
                    if case .column(let place, let column, _) = whole, let text = needle.text {
                        let escaped: [UInt8] = text.utf8.flatMap { #"\%_*"#.utf8.contains($0) ? [0x5c, $0] : [$0] }
                        let pattern = Array((atStart ? "" : "%").utf8) + escaped + "%".utf8
                        return place.test(column, .passes("like", quoted(pattern)))
                    }
                }
                throw CacheError.untranslatable(
                    expression: atStart ? "\(whole).starts(with: \(part))" : "\(whole).contains(\(part))",
                    reason: "the daemon looks only for a literal or captured string in a text attribute")
            }
        }
    }

    private var isBoolean: Bool {
        switch self {
        case .condition: true
        case .column(_, _, let type): type == Bool.self
        default: false
        }
    }
}

extension Place {
    /// For a column that is not null. Nil if the daemon would compare in another way than Swift.
    func comparing(_ column: Column, _ comparison: Comparison, with constant: Constant) -> Condition? {
        if let date = constant.value(as: Date.self) {
            // A `Date` can fall between two microseconds, or stand for several.
            guard !date.timeIntervalSinceReferenceDate.isNaN else { return nil }
            let from = { (first: Timestamp?) in
                first.map { test(column, .passes("gte", quoted($0.description.utf8))) } ?? .never
            }
            return comparison.condition(atLeast: from(.first { $0 >= date }), greater: from(.first { $0 > date }))
        }
        if let number = constant.value(as: Double.self), !number.isFinite {
            // Every stored number is finite, so all compare as zero does.
            return Condition(comparison.holds(0, number))
        }
        guard let text = constant.text, comparison == .equal || constant.value(as: (any RawRepresentable).self) == nil
        else { return nil }
        return test(column, .passes(comparison.rawValue, quoted(text.utf8)))
    }
}

/// A value or a name in the read grammar's double quotes. It goes by bytes, since a quote and a combining mark after it
/// are one `Character`.
func quoted(_ bytes: some Sequence<UInt8>) -> [UInt8] {
    [0x22] + bytes.flatMap { $0 == 0x22 || $0 == 0x5c ? [0x5c, $0] : [$0] } + [0x22]
}
