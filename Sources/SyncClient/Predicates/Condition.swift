/// A predicate as the daemon can run it. Each part is true or false of a row, never unknown as in SQL.
///
/// `variable` numbers a closure's parameter by its depth, and 0 is the fetched row.
indirect enum Condition: Equatable {
    case all([Condition])
    case any([Condition])
    case not(Condition)
    case test(variable: Int, Column, Test)
    /// Whether at least so many related rows meet a condition, which speaks only of those rows.
    case exists(variable: Int, Relationship, atLeast: Int, Condition)

    /// Each is false of null.
    enum Test: Equatable {
        case isPresent
        /// An operator of the read grammar, and its operand as written there.
        case passes(String, [UInt8])
    }

    static var always: Condition { .all([]) }
    static var never: Condition { .any([]) }

    /// Each test of an outer row inside a closure can double the request.
    static let outerTestLimit = 8

    init(_ value: Bool) { self = value ? .always : .never }

    var conjuncts: [Condition] { if case .all(let parts) = self { parts } else { [self] } }
    private var disjuncts: [Condition] { if case .any(let parts) = self { parts } else { [self] } }

    var negated: Condition {
        switch self {
        case .all(let parts): .or(parts.map(\.negated))
        case .any(let parts): .and(parts.map(\.negated))
        case .not(let inner): inner
        case .test, .exists: .not(self)
        }
    }

    static func and(_ parts: [Condition]) -> Condition {
        guard !parts.contains(.never) else { return .never }
        let kept = pruned(parts.flatMap(\.conjuncts)) { $0.implies($1) }
        return kept.count == 1 ? kept[0] : .all(kept)
    }

    static func or(_ parts: [Condition]) -> Condition {
        guard !parts.contains(.always) else { return .always }
        let kept = pruned(parts.flatMap(\.disjuncts)) { $1.implies($0) }
        return kept.count == 1 ? kept[0] : .any(kept)
    }

    static func choice(_ test: Condition, _ yes: Condition, _ no: Condition) -> Condition {
        if yes == no { return yes }
        if yes == .always { return .or([test, no]) }
        if no == .always { return .or([test.negated, yes]) }
        return .or([.and([test, yes]), .and([test.negated, no])])
    }

    /// True only if `other` holds wherever this does. It finds the plain cases, such as the nil test before a comparison.
    func implies(_ other: Condition) -> Bool {
        switch (self, other) {
        case (_, .all(let parts)): parts.allSatisfy(implies)
        case (.all(let parts), _): parts.contains { $0.implies(other) }
        case (.not(let left), .not(let right)): right.implies(left)
        case (.test(let variable, let column, _), .test(let otherVariable, let otherColumn, .isPresent)):
            variable == otherVariable && column == otherColumn
        case (.exists(let variable, let path, let count, let inner), .exists(let same, let way, let least, let weaker)):
            variable == same && path == way && count >= least && inner.implies(weaker)
        default: self == other
        }
    }

    private static func pruned(_ parts: [Condition], by covers: (Condition, Condition) -> Bool) -> [Condition] {
        // It only shortens the request, and is not worth its quadratic time on a long captured list.
        guard parts.count <= 32 else { return parts }
        var kept: [Condition] = []
        for part in parts where !kept.contains(where: { covers($0, part) }) {
            kept.removeAll { covers(part, $0) }
            kept.append(part)
        }
        return kept
    }
}

// The read grammar lets an embed's filter see only the embedded rows. So a test of an outer row moves out of the
// closure, which is then asked once for each of its two outcomes.
extension Condition {
    /// The tests in this that are of other rows than `variable`, up to one past the limit.
    func tests(outside variable: Int) -> [Condition] {
        switch self {
        case .all(let parts), .any(let parts):
            parts.flatMap { $0.tests(outside: variable) }.reduce(into: []) { found, test in
                if found.count <= Self.outerTestLimit, !found.contains(test) { found.append(test) }
            }
        case .not(let inner): inner.tests(outside: variable)
        case .test(let own, _, _), .exists(let own, _, _, _): own == variable ? [] : [self]
        }
    }

    /// Calls `close` with what is left of this for each outcome of the `outer` tests, and chooses among the results.
    func split(on outer: ArraySlice<Condition>, _ close: (Condition) -> Condition) -> Condition {
        guard let test = outer.first else { return close(self) }
        let outcomes = [true, false].map { assuming(test, is: $0).split(on: outer.dropFirst(), close) }
        return .choice(test, outcomes[0], outcomes[1])
    }

    private func assuming(_ test: Condition, is value: Bool) -> Condition {
        switch self {
        case .all(let parts): .and(parts.map { $0.assuming(test, is: value) })
        case .any(let parts): .or(parts.map { $0.assuming(test, is: value) })
        case .not(let inner): inner.assuming(test, is: value).negated
        case .test, .exists: self == test ? Condition(value) : self
        }
    }
}
