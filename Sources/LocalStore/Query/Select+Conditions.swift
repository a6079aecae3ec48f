import SyncdBytes
import SyncdModel

extension Select {
    /// SQLite's parser overflows at about 30 parentheses, and its expressions at a depth of 1,000.
    private static let nestingLimit = 12
    private static let chainLimit = 40
    /// A longer list is a set in Swift where SQLite would index it anew for each parent.
    private static let perParentListLimit = 8

    mutating func condition(_ condition: Condition, of row: Row, depth: Int = 0) throws -> String {
        switch condition {
        case .all(let parts), .any(let parts):
            if parts.count == 1 { return try self.condition(parts[0], of: row, depth: depth) }
            guard depth < Self.nestingLimit else {
                guard row.scope.query.entity < schema.model.entities.count else {
                    throw Failure(.tooComplex, "the tests on \(row.scope.table.name) are nested too deeply")
                }
                var rest = row.scope.query
                (rest.conditions, rest.limit, rest.offset) = ([condition], nil, 0)
                return call(runner.probe(Scope(row.scope, asking: rest), in: schema), "\(row.alias).rowid")
            }
            let isAll = if case .all = condition { true } else { false }
            return try chain(parts, isAll: isAll, of: row, depth: depth + 1)
        case .test(let operand, .search(let words), let isNegated):
            let found = search(operand, for: words, of: row)
            return isNegated ? "(\(try expression(operand, of: row)) IS NOT NULL AND NOT \(found))" : found
        case .test(let operand, let test, let isNegated):
            let sql = try self.test(operand, test, of: row)
            if isNegated { return "NOT " + sql }
            // SQLite takes any equality to leave ten rows, so to spare itself a sort it would rather read all of a
            // year than the few rows of a to-one or of a search.
            return test.isEquality && operand.ownColumn?.isIndexedWithKey == true ? "likelihood(\(sql),0.001)" : sql
        case .exists(let index, let isNegated):
            let embed = row.scope.embeds[index]
            let prefix = isNegated ? "NOT " : ""
            // A list lets SQLite start from those rows.
            if let parents = embed.parents, !row.isPerParent { return prefix + isAmong(parents) }
            return prefix + call(runner.probe(embed, in: schema), "\(row.alias).rowid")
        }
    }

    mutating func isAmong(_ rowids: Set<Int64>) -> String {
        let list = "[" + rowids.sorted().lazy.map(String.init).joined(separator: ",") + "]"
        return "t.rowid IN (SELECT value FROM json_each(\(bind(Value(list)))))"
    }

    private mutating func chain(_ parts: [Condition], isAll: Bool, of row: Row, depth: Int) throws -> String {
        if parts.isEmpty { return isAll ? "1" : "0" }
        var parts = parts
        while parts.count > Self.chainLimit {
            parts = stride(from: 0, to: parts.count, by: Self.chainLimit).map { start in
                let group = Array(parts[start...].prefix(Self.chainLimit))
                return isAll ? .all(group) : .any(group)
            }
        }
        // SQLite tests from left to right, and a look at related rows costs the most.
        var (cheap, costly) = ([String](), [String]())
        for part in parts {
            let sql = try condition(part, of: row, depth: depth)
            if case .test = part { cheap.append(sql) } else { costly.append(sql) }
        }
        return "(" + (cheap + costly).joined(separator: isAll ? " AND " : " OR ") + ")"
    }

    private mutating func test(_ operand: Term, _ test: Check, of row: Row) throws -> String {
        switch test {
        case .compare(let comparison, let value):
            let sql = try "\(comparable(operand, of: row)) \(comparison.rawValue) \(bind(value))"
            if row.scope === self.row.scope { comparisons.append(values.count) }
            return sql
        case .isNull:
            return try (row.mayUseIndex(on: operand) ? "" : "+") + expression(operand, of: row) + " IS NULL"
        case .oneOf(let values) where row.isPerParent && values.count > Self.perParentListLimit:
            let members = Set(values)
            return try apply(to: comparable(operand, of: row)) { Value(members.contains(Value($0))) }
        case .oneOf(let values):
            return try "\(comparable(operand, of: row)) IN (\(values.map { bind($0) }.joined(separator: ",")))"
        case .matches(let pattern):
            let sql = try expression(operand, of: row)
            let matches = call(runner.register(pattern), sql, through: QueryRunner.matchFunction)
            guard let range = pattern.range, let column = operand.ownColumn, row.mayUseIndex(on: operand),
                column.isIndexed || row.scope.entry != nil
            else { return matches }
            let (first, end) = (bind(range.first), bind(range.end))
            return "(\(sql) >= \(first) AND \(sql) < \(end) AND \(matches))"
        case .contains(let other), .isContained(let other):
            let json = StoredJSON()
            let isOuter = if case .contains = test { true } else { false }
            let part = try other.withSlice(json.keep)
            return try apply(to: expression(operand, of: row)) { [unowned runner] value in
                let stored = try json.read(value)
                return Value(
                    try json.contains(isOuter ? stored : part, isOuter ? part : stored, pause: runner.checkAllowance))
            }
        case .search(let words):
            return search(operand, for: words, of: row)
        }
    }

    private mutating func search(_ operand: Term, for query: String, of row: Row) -> String {
        // The index of a store that is still of format 1 has its words with their accents.
        let words = query.withSlice(Accents.removed).map { "(\($0)) OR (\(query))" } ?? query
        guard let column = operand.ownColumn else { preconditionFailure("only a column is searchable") }
        // FTS5 takes MATCH only as a plain conjunct, so it gets a statement or a subquery of its own.
        let lookup =
            "SELECT rowid FROM \(schema.layout.searchTable(row.scope.query.entity)) WHERE \(schema.layout.searchColumn(column.name)) MATCH "
        guard row.isPerParent else { return "t.rowid IN (\(lookup)\(bind(Value(words))))" }
        var found: Set<Int64>?
        return apply(to: "\(row.alias).rowid") { [unowned runner] value in
            guard case .integer(let rowid) = value else { return .null }
            if found == nil { found = Set(try runner.integers(lookup + "?1", [Value(words)])) }
            return Value(found?.contains(rowid) == true)
        }
    }
}

extension Value {
    /// A boolean as it is stored.
    package init(_ truth: Bool) { self = .integer(truth ? 1 : 0) }
}
