import SyncdModel
import SyncdSQLite

// An index that ends in the key has its rows in order, ties included, but SQLite reads an index in one direction only.
// For `year.desc`, whose ties go by ascending key, it would sort all the rows of the year in which the page ends.
// So we read the years backwards, and ask for the first rows of that last year in a statement that reads forwards.

extension QueryRunner {
    /// Narrows the scope to a few rows that include its page, where that spares SQLite a sort of unknown size.
    func narrowedToPage(_ scope: Scope, in schema: QuerySchema) throws -> Scope {
        let query = scope.query
        guard let limit = query.limit, limit > 0, query.offset <= gatherLimit - limit, scope.entry?.sorts != true,
            turnsWithinIndex(scope)
        else { return scope }
        var leading = query
        (leading.order, leading.offset) = ([query.order[0]], 0)
        let end = query.offset + limit
        leading.limit = end + tieLimit + 1
        var select = Select(Scope(scope, asking: leading), from: .table, schema: schema, runner: self)
        let statement = try lease(select.rowidsWithTies(), select.values)
        defer { statement.reset() }

        // A run is the rows that share the first value. `passed` counts those of the runs that end before the page.
        var (passed, kept, run) = (0, [Int64](), [Int64]())
        var shared: Value?
        while try step(statement) {
            // A derived attribute can give a blob, which a `Value` would turn into text.
            if statement.isBlob(1) { return scope }
            let value = Value(statement.value(1))
            if value != shared {
                if passed + kept.count + run.count >= end { break }
                if kept.isEmpty, passed + run.count <= query.offset { passed += run.count } else { kept += run }
                run.removeAll(keepingCapacity: true)
                shared = value
            }
            run.append(statement.integer(0))
        }
        if let shared, passed + kept.count + run.count == leading.limit {
            var tied = query
            tied.conditions.append(
                .test(tied.order.removeFirst().expression, .compare(.same, shared), isNegated: false))
            (tied.offset, tied.limit) = (0, end - passed - kept.count)
            run = try rowids(of: Scope(scope, asking: tied), in: schema)
        }
        var page = query
        page.offset -= passed
        let narrowed = Scope(scope, asking: page)
        (narrowed.entry, narrowed.candidates) = (.scan, Set(kept + run))
        return narrowed
    }

    /// Whether an index has the columns of the whole order, but one pass over it would not give that order.
    private func turnsWithinIndex(_ scope: Scope) -> Bool {
        let (query, table) = (scope.query, scope.table)
        guard let first = query.order.first, !query.isGrouped else { return false }
        let stated = query.order.compactMap(\.expression.ownColumn)
        guard stated.count == query.order.count, stated.allSatisfy({ $0.type != .json }) else { return false }
        let rest = table.key.map { table.columns[$0] }.filter { !stated.contains($0) }
        // An index has its nulls first, and SQLite can move only those of the first column.
        let turns = query.order.dropFirst().contains { item in
            item.isDescending != first.isDescending
                || item.nullsFirst == item.isDescending && item.expression.ownColumn?.isKey == false
        }
        guard turns || first.isDescending && !rest.isEmpty else { return false }
        let fixed = query.conditions.flatMap(\.fixedColumns)
        let varying = (stated + rest).filter { !fixed.contains($0) }
        return varying.first == stated.first
            && table.indexes.contains { $0.drop(while: fixed.contains).elementsEqual(varying) }
    }
}

extension Condition {
    /// The row's own columns that it holds to one value.
    var fixedColumns: [QuerySchema.Column] {
        switch self {
        case .all(let parts): parts.flatMap(\.fixedColumns)
        case .any(let parts) where parts.count == 1: parts[0].fixedColumns
        case .test(let operand, .compare(.equal, _), false), .test(let operand, .compare(.same, _), false),
            .test(let operand, .isNull, false):
            operand.ownColumn.map { [$0] } ?? []
        default: []
        }
    }
}
