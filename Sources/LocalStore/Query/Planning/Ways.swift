/// How a statement may enter its table, where that is not left to SQLite.
struct Entry {
    /// Reads the whole table in the order of its pages.
    static let scan = Entry(indexed: [], sorts: true)

    /// The only columns whose indexes it may use.
    let indexed: [QuerySchema.Column]
    /// Whether it sorts the rows, and does not read them in the order of an index.
    let sorts: Bool
    /// An `or` that is the only test to use them, since SQLite would prefer any plain test of the same columns.
    var union: Condition?
}

/// The ways in which a query's rows can be found. They depend on its shape, and not on its values.
struct Ways {
    /// Tests that indexes answer. Each branch is a range of one index, and a row must be in one of them.
    struct Filter {
        var branches: [[Condition]]
        var columns: [QuerySchema.Column]
        var union: Condition?

        var entry: Entry { Entry(indexed: columns, sorts: true, union: union) }
    }

    private static let branchLimit = 16

    let filters: [Filter]
    /// Reads the rows in their order and stops at the end of the page. Nil if no index has that order.
    let walk: Entry?
    /// Whether a row is tested in about the time that it takes to read it.
    let areTestsCheap: Bool

    /// Nil where there is nothing to choose, since SQLite's plan is good for any values.
    init?(_ scope: Scope, isSorted: Bool, isPaged: Bool) {
        let (query, table) = (scope.query, scope.table)
        let parts = query.conditions.flatMap(\.conjuncts)
        guard !parts.isEmpty, !table.indexes.isEmpty, !parts.contains(where: scope.listsRows) else { return nil }
        let fixed = parts.flatMap(\.fixedColumns)
        let unfixedKey = table.key.map { table.columns[$0] }.filter { !fixed.contains($0) }
        guard let firstOfKey = unfixedKey.first else { return nil }

        // The order's first term that varies. It is nil if that is no plain column.
        let varying = query.order.map(\.expression.ownColumn).filter { $0.map(fixed.contains) != true }
        let leader: QuerySchema.Column? = varying.isEmpty ? firstOfKey : varying[0]
        let ordered = table.indexes.filter { index in
            isSorted && leader != nil && leader?.type != .json && index.first { !fixed.contains($0) } == leader
        }
        let walked = ordered.max { $0.count(where: fixed.contains) < $1.count(where: fixed.contains) }
        if let walked, Self.range(of: walked, for: parts).parts == parts.count { return nil }
        // With all tests in one index, each row that it leads to is one of the answer.
        if !isPaged, !query.isGrouped, !isSorted || parts.allSatisfy({ !$0.fixedColumns.isEmpty }),
            table.indexes.contains(where: { Self.range(of: $0, for: parts).parts == parts.count })
        {
            return nil
        }
        filters = Self.filters(for: parts, in: table) + parts.compactMap { Self.union(for: $0, in: table) }
        walk = walked.map { Entry(indexed: $0, sorts: false) }
        areTestsCheap = parts.allSatisfy(\.isCheap)
        if filters.isEmpty, walk == nil, !query.isGrouped { return nil }
    }

    /// Those of which no other tests all the same columns.
    private static func filters(for parts: [Condition], in table: QuerySchema.Table) -> [Filter] {
        let all = table.indexes.map { range(of: $0, for: parts).filter }.sorted { $0.columns.count > $1.columns.count }
        return all.reduce(into: []) { kept, filter in
            let isCovered = kept.contains { filter.columns.allSatisfy($0.columns.contains) }
            if !filter.columns.isEmpty, !isCovered { kept.append(filter) }
        }
    }

    /// For an `or` of which each side has an index.
    private static func union(for part: Condition, in table: QuerySchema.Table) -> Filter? {
        guard case .any(let options) = part, (1...branchLimit).contains(options.count) else { return nil }
        var union = Filter(branches: [], columns: [], union: part)
        for option in options {
            guard let filter = filters(for: option.conjuncts, in: table).first else { return nil }
            union.branches += filter.branches
            union.columns += filter.columns
        }
        return union
    }

    /// What an index answers: equalities on its first columns, then bounds on one. Also how many parts that takes in.
    private static func range(of index: [QuerySchema.Column], for parts: [Condition]) -> (filter: Filter, parts: Int) {
        var (filter, used) = (Filter(branches: [[]], columns: []), 0)
        for column in index where !filter.columns.contains(column) {
            guard column.type != .json else { break }
            var hasEquality = false
            let before = filter.branches[0].count
            for case .test(let term, let check, isNegated: false) in parts where term.ownColumn == column {
                filter.branches[0] += check.bounds.map { .test(term, $0, isNegated: false) }
                if check.isEquality { hasEquality = true }
                if case .matches = check { continue }
                if !check.bounds.isEmpty { used += 1 }
            }
            if filter.branches[0].count > before { filter.columns.append(column) }
            guard hasEquality else { break }
        }
        return (filter, used)
    }
}

extension Scope {
    /// Whether the condition gives a list of rowids, which SQLite then starts from.
    fileprivate func listsRows(_ condition: Condition) -> Bool {
        switch condition {
        case .test(_, .search, isNegated: false): true
        case .exists(let index, isNegated: false): embeds[index].parents != nil
        case .any(let parts): parts.allSatisfy { $0.conjuncts.contains(where: listsRows) }
        default: false
        }
    }
}

extension Condition {
    /// The parts that must all hold.
    fileprivate var conjuncts: [Condition] {
        switch self {
        case .all(let parts): parts.flatMap(\.conjuncts)
        case .any(let parts) where parts.count == 1: parts[0].conjuncts
        default: [self]
        }
    }

    fileprivate var isCheap: Bool {
        switch self {
        case .all(let parts), .any(let parts): parts.allSatisfy(\.isCheap)
        case .exists: false
        case .test(_, .matches(let pattern), _) where !(pattern is LikePattern): false
        case .test(let term, _, _): term.ownColumn != nil && term.type != .json
        }
    }
}

extension Check {
    /// The tests that an index can make of it.
    fileprivate var bounds: [Check] {
        switch self {
        case .compare(.unequal, _), .compare(.distinct, _), .contains, .isContained, .search: []
        case .compare, .isNull, .oneOf: [self]
        case .matches(let pattern):
            pattern.range.map { [.compare(.greaterOrEqual, $0.first), .compare(.less, $0.end)] } ?? []
        }
    }
}
