import SyncdBytes
import SyncdModel

extension Select {
    mutating func expression(_ expression: Term, of row: Row) throws -> String {
        switch expression {
        case .column(let column, let via):
            return column.sql(of: via.isEmpty ? row.alias : try join(via).alias)
        case .member(let operand, let path, let asText):
            let json = StoredJSON()
            return try apply(to: self.expression(operand, of: row)) {
                try json.member(of: $0, at: path, asText: asText)
            }
        case .cast(let operand, let type):
            return try apply(to: self.expression(operand, of: row), Cast(from: operand.type, to: type).apply)
        case .aggregate(let function, let operand):
            guard let operand else { return "count(*)" }
            let sql = try self.expression(operand, of: row)
            guard function == .sum, operand.type == .integer else { return "\(function.rawValue)(\(sql))" }
            // SQLite's sum fails past 64 bits, so the halves are summed apart.
            return apply(to: "sum(\(sql) >> 32) || ' ' || sum(\(sql) & 4294967295)") { halves in
                guard case .text(let text) = halves else { return .null }
                return Value(String(text.string.split(separator: " ").reduce(0) { $0 << 32 + (Int128($1) ?? 0) }))
            }
        }
    }

    /// What to compare and sort by.
    mutating func comparable(_ value: Term, of row: Row, avoidingIndex: Bool = false) throws -> String {
        let sql = try expression(value, of: row)
        if value.type == .json { return apply(to: sql, StoredJSON().sortKey) }
        // A plus sign keeps SQLite from using the column's index.
        return avoidingIndex || !row.mayUseIndex(on: value) ? "+" + sql : sql
    }

    /// Runs `function` on each value that is not null.
    mutating func apply(to sql: String, _ function: @escaping (ValueView) throws -> Value) -> String {
        call(runner.register(function), sql)
    }

    /// What sets apart the outputs that are not aggregates, for the row that `path` leads to.
    mutating func grouping(of path: [Int]) throws -> [String] {
        var terms: [String] = []
        for output in row.scope.embed(at: path).query.outputs {
            switch output.content {
            case .value(let value):
                if !value.isAggregate { terms.append(try comparable(value.through(path), of: row)) }
            case .embed(_, let via, isToMany: true):
                terms.append("\(try join(path + via).alias).rowid")
            case .embed(let index, let via, isToMany: false):
                let inner = path + via + [index]
                let id = "\(try join(inner).alias).rowid"
                terms += try row.scope.embed(at: inner).query.isGrouped ? [id] : ["\(id) IS NULL"] + grouping(of: inner)
            }
        }
        return terms
    }

    /// The query's own order, then the groups or else the relationship's order and the key.
    mutating func ordering(groups: [String]?) throws -> String {
        let (order, table) = (row.scope.query.order, row.scope.table)
        // A column that is held to one value orders nothing, and with a plus sign SQLite would not see that.
        let fixed = row.scope.entry == nil ? [] : row.scope.query.conditions.flatMap(\.fixedColumns)
        var terms = try order.filter { $0.expression.ownColumn.map(fixed.contains) != true }.map {
            try ordering(by: $0)
        }
        if let groups { return (terms + groups.map { "\($0) NULLS LAST" }).joined(separator: ",") }
        if order.isEmpty, let position = row.scope.route?.position { terms.append("\(position) NULLS LAST") }
        for index in table.key where !order.contains(where: { $0.expression.ownColumn === table.columns[index] }) {
            if fixed.contains(table.columns[index]) { continue }
            terms.append((row.isSorted ? "+t." : "t.") + table.columns[index].sql)
        }
        return terms.joined(separator: ",")
    }

    mutating func ordering(by item: Ordering) throws -> String {
        var term = try comparable(item.expression, of: row, avoidingIndex: row.isSorted)
        if item.isDescending { term += " DESC" }
        guard item.expression.ownColumn?.isKey != true else { return term }
        return term + (item.nullsFirst ? " NULLS FIRST" : " NULLS LAST")
    }
}
