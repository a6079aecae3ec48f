import SyncdModel

// SQLite guesses how many rows a filter leaves, and its statistics are averages. They cannot tell `mag >= 7.3`, which
// leaves 200 of 200,000 rows, from `mag >= 2.5`, which leaves all. So we measure, with a budget that keeps growing:
//
// 1. Count in each filter's index, up to the budget. If one leaves no more rows than that, read those and sort them.
// 2. If only a page is wanted, walk the order's index for as much work. If the page fills, that is the answer.
// 3. Once the budget would pay for reading the whole table, do that.
//
// The attempts that fail cost a small multiple of the one that succeeds, however the values are spread.

extension QueryRunner {
    /// Reading a row through an index costs as much as reading this many in a scan.
    private static let lookupCost = 16

    /// Chooses how to find the scope's rows. It may give another scope, of rows that it has found already.
    func planned(_ scope: Scope, in schema: QuerySchema, isSorted: Bool) throws -> Scope {
        let query = scope.query
        let isSorted = isSorted && !query.isGrouped
        let wanted = query.limit.map { $0 + query.offset }.flatMap { isSorted && $0 <= gatherLimit ? $0 : nil }
        guard query.limit != 0 || !isSorted, let ways = Ways(scope, isSorted: isSorted, isPaged: wanted != nil)
        else { return scope }
        let size = try span(of: scope.table)
        guard size > smallTable else { return scope }
        let most = size / Self.lookupCost
        let walk = wanted == nil ? nil : ways.walk
        // With no other way to weigh it against, a walk whose tests are costly does the fewest of them.
        var budget = walk != nil && ways.filters.isEmpty && !ways.areTestsCheap ? nil : Optional(128)
        while let rows = budget {
            if let entry = try narrowest(of: ways.filters, in: scope, atMost: min(rows, most), schema: schema) {
                return scope.entering(entry)
            }
            if let walk, let wanted, rows >= wanted || rows >= most {
                let work = max(min(rows, most), wanted * 2) * Self.pageCost
                if let page = try within(work: work, { try rowids(of: scope.entering(walk), in: schema) }) {
                    return scope.narrowed(to: page)
                }
            }
            budget = rows >= most ? nil : ways.filters.isEmpty ? most : rows * 4
        }
        if let walk, !ways.areTestsCheap { return scope.entering(walk) }
        guard wanted == nil, let ordered = ways.walk else { return scope.entering(.scan) }
        // Where most rows pass, a walk costs little more than writing them, and needs no room for a sort.
        guard let few = try scan(scope, atMost: min(gatherLimit, size / 8), in: schema) else {
            return scope.entering(ordered)
        }
        let narrowed = scope.entering(.scan)
        narrowed.candidates = Set(few)
        return narrowed
    }

    /// The span of its rowids, which is a bound on a table's size that costs no scan.
    func span(of table: QuerySchema.Table) throws -> Int {
        let sql = "SELECT (SELECT max(rowid) FROM \(table.sql)) - (SELECT min(rowid) FROM \(table.sql))"
        return Int(try integers(sql).first ?? 0)
    }

    private func narrowest(of filters: [Ways.Filter], in scope: Scope, atMost limit: Int, schema: QuerySchema) throws
        -> Entry?
    {
        var (best, limit): (Entry?, Int) = (nil, limit)
        for filter in filters {
            var found = 0
            for conditions in filter.branches where found <= limit {
                var range = Query(entity: scope.query.entity)
                (range.conditions, range.limit) = (conditions, limit - found + 1)
                var select = Select(Scope(range, in: schema), from: .table, schema: schema, runner: self)
                found += Int(try integers(select.count(isPaged: true), select.values).first ?? 0)
            }
            if found <= limit { (best, limit) = (filter.entry, found) }
        }
        return best
    }

    /// All the rows that pass, unless they are too many.
    private func scan(_ scope: Scope, atMost limit: Int, in schema: QuerySchema) throws -> [Int64]? {
        var all = scope.query
        (all.limit, all.offset) = (limit + 1, 0)
        var select = Select(Scope(scope.entering(.scan), asking: all), from: .table, schema: schema, runner: self)
        let found = try integers(select.rowids(isSorted: false), select.values)
        return found.count <= limit ? found : nil
    }
}

extension Scope {
    func entering(_ entry: Entry) -> Scope {
        let entered = Scope(self, asking: query)
        entered.entry = entry
        return entered
    }

    fileprivate func narrowed(to page: [Int64]) -> Scope {
        var rest = query
        rest.offset = 0
        let narrowed = Scope(self, asking: rest)
        (narrowed.entry, narrowed.candidates) = (.scan, Set(page))
        return narrowed
    }
}
