import SyncdModel

/// Writes one `SELECT` over a scope's rows, which it calls `t`. Values are bound, never spliced.
///
/// No statement holds a subquery for an embed, because SQLite's parser overflows at 11 of them. An embed is a
/// statement of its own, which `Rows` runs for its output and a callback runs for a test.
struct Select {
    enum Source {
        /// The whole table, read once by any index that helps.
        case table
        /// The rows related to the parent `?1`, each once. Without a route, the row `?1` itself.
        case related
        /// The same, but a row may come more than once.
        case reachable
    }

    /// A row that the statement can read: `t`, or a to-one that is joined to it.
    struct Row {
        let alias: String
        let scope: Scope
        /// Whether it is looked up once per parent. Its way in is then the link's index, and never a filter's.
        let isPerParent: Bool

        func mayUseIndex(on term: Term) -> Bool {
            guard !isPerParent else { return false }
            guard let entry = scope.entry, let column = term.ownColumn else { return true }
            return entry.indexed.contains(column)
        }

        /// Whether it must not be read in the order of an index.
        var isSorted: Bool { isPerParent || scope.entry?.sorts == true }
    }

    let runner: QueryRunner
    let schema: QuerySchema
    let row: Row
    private let source: Source
    private(set) var values: [Value]
    /// The number of the parameter of each comparison that it has written for `t`.
    var comparisons: [Int] = []
    private var joins = ""
    private var joined: [(via: [Int], row: Row)] = []

    init(_ scope: Scope, from source: Source, schema: QuerySchema, runner: QueryRunner) {
        self.runner = runner
        self.schema = schema
        self.source = source
        row = Row(alias: "t", scope: scope, isPerParent: source != .table)
        values = source == .table ? [] : [.null]
    }

    /// A column for each output: a value, or the rowid of an embed's parent.
    mutating func outputs() throws -> String { try statement(outputColumns(), isSorted: true, isPaged: true) }

    /// For a `TieWatch`: the outputs and the value of the order's one term, sorted by that alone, with one row more.
    mutating func outputsWithTies() throws -> String { try sortedByFirstTerm(outputColumns(), extraRows: 1) }

    private mutating func outputColumns() throws -> String {
        if row.scope.query.isWholeRow { return row.scope.table.allColumns }
        var columns = ""
        columns.reserveCapacity(256)
        for output in row.scope.query.outputs {
            if !columns.isEmpty { columns += "," }
            switch output.content {
            case .value(let value): columns += try expression(value, of: row)
            case .embed(_, let via, _): columns += try "\(join(via).alias).rowid"
            }
        }
        return columns.isEmpty ? "1" : columns
    }

    mutating func count(isPaged: Bool) throws -> String {
        let isGrouped = row.scope.query.isGrouped
        guard isGrouped || isPaged else { return try statement("count(*)", isSorted: false, isPaged: false) }
        return try
            "SELECT count(*) FROM (\(statement(isGrouped ? "count(*)" : "1", isSorted: false, isPaged: isPaged)))"
    }

    mutating func rowids(isSorted: Bool = true) throws -> String {
        try statement("t.rowid", isSorted: isSorted, isPaged: true)
    }

    /// The rowid and the value of the order's first term, sorted by that alone.
    mutating func rowidsWithTies() throws -> String { try sortedByFirstTerm("t.rowid", extraRows: 0) }

    private mutating func sortedByFirstTerm(_ columns: String, extraRows: Int) throws -> String {
        let first = row.scope.query.order[0]
        let (value, order) = (try expression(first.expression, of: row), try ordering(by: first))
        return try filtered("\(columns),\(value)") + " ORDER BY \(order)" + page(extraRows: extraRows)
    }

    /// Gives a row if the query has one.
    mutating func existence() throws -> String {
        let query = row.scope.query
        return try filtered("1") + " LIMIT \(query.limit == 0 ? 0 : 1) OFFSET \(bind(.integer(Int64(query.offset))))"
    }

    /// The parents at the near end of `hop`, of the rows at its far end that satisfy `filter`. They may repeat.
    func parents(across hop: QuerySchema.Hop, where filter: String) -> String {
        let link = HopJoin(hop, in: schema)
        return "SELECT \(link.parentID) FROM \(link.child) CROSS JOIN \(link.near) ON \(link.match) WHERE \(filter)"
    }

    mutating func bind(_ value: Value) -> String {
        values.append(value)
        return "?\(values.count)"
    }

    /// Hands the value of `argument` to Swift.
    mutating func call(_ callback: Int, _ argument: String, through function: String = QueryRunner.function) -> String {
        "\(function)(\(bind(.integer(Int64(callback)))),\(argument))"
    }

    /// The row that these to-one embeds lead to. It is all nulls where there is none.
    mutating func join(_ via: [Int]) throws -> Row {
        guard let last = via.last else { return row }
        if let known = joined.first(where: { $0.via == via }) { return known.row }
        var reached = try join(via.dropLast())
        let scope = reached.scope.embeds[last]
        for (number, hop) in (scope.route?.hops ?? []).enumerated() {
            guard case .columns(let parent, let child) = hop.join else { preconditionFailure("a to-one has columns") }
            let alias = "j\(joined.count)_\(number)"
            let match = HopJoin.equate(child, of: alias, with: parent, of: reached.alias)
            joins += " LEFT JOIN \(schema.tables[hop.child].sql) AS \(alias) ON \(match)"
            reached = Row(alias: alias, scope: scope, isPerParent: true)
        }
        let filter = try condition(scope.query.skipsFirstRow ? .any([]) : .all(scope.query.conditions), of: reached)
        joins += " AND \(filter)"
        joined.append((via, reached))
        return reached
    }

    private mutating func statement(_ columns: String, isSorted: Bool, isPaged: Bool) throws -> String {
        // These come first, because they may add joins.
        let groups = row.scope.query.isGrouped ? try grouping(of: []) : nil
        let order = isSorted ? try ordering(groups: groups) : ""
        var sql = try filtered(columns)
        if let groups, !groups.isEmpty { sql += " GROUP BY " + groups.joined(separator: ",") }
        if !order.isEmpty { sql += " ORDER BY " + order }
        if isPaged { sql += page() }
        return sql
    }

    private mutating func page(extraRows: Int = 0) -> String {
        let (limit, offset) = (row.scope.query.limit.map { $0 + extraRows }, row.scope.query.offset)
        guard limit != nil || offset > 0 else { return "" }
        return " LIMIT \(bind(.integer(Int64(limit ?? -1)))) OFFSET \(bind(.integer(Int64(offset))))"
    }

    private mutating func filtered(_ columns: String) throws -> String {
        var filter =
            try row.scope.candidates.map { isAmong($0) } ?? condition(.all(row.scope.query.conditions), of: row)
        if source == .table, let union = row.scope.entry?.union {
            filter = try "\(condition(union, of: row)) AND +(\(filter))"
        }
        let table = row.scope.table.sql
        guard source != .table else {
            // With room for the order and the page, since every lookup comes this way.
            var sql = "SELECT "
            sql.reserveCapacity(columns.utf8.count + filter.utf8.count + 256)
            for part in [columns, " FROM ", table, " AS t", joins, " WHERE ", filter] { sql += part }
            return sql
        }
        // Each hop but the last is a flat table of the rowids reached so far.
        var steps: [String] = []
        var (from, id, start) = ("\(table) AS t", "t.rowid", "= ?1")
        let hops = row.scope.route?.hops ?? []
        for (number, hop) in hops.enumerated() {
            let link = HopJoin(hop, in: schema)
            let forward = "\(link.near) CROSS JOIN \(link.child) ON \(link.match)"
            if number == hops.count - 1, source == .reachable || (number == 0 && !link.mayRepeat) {
                (from, id) = (forward, link.parentID)
            } else {
                steps.append("_\(number) AS (SELECT t.rowid FROM \(forward) WHERE \(link.parentID) \(start))")
                start = "IN _\(number)"
            }
        }
        let prefix = steps.isEmpty ? "" : "WITH \(steps.joined(separator: ",")) "
        return "\(prefix)SELECT \(columns) FROM \(from)\(joins) WHERE \(id) \(start) AND \(filter)"
    }
}

/// The parts of a join between a parent and its rows `t`.
private struct HopJoin {
    /// The parent's table, or the table of links.
    let near: String
    let child: String
    let match: String
    let parentID: String
    let mayRepeat: Bool

    init(_ hop: QuerySchema.Hop, in schema: QuerySchema) {
        child = "\(schema.tables[hop.child].sql) AS t"
        switch hop.join {
        case .columns(let parentColumns, let childColumns):
            near = "\(schema.tables[hop.parent].sql) AS p"
            match = Self.equate(childColumns, of: "t", with: parentColumns, of: "p")
            (parentID, mayRepeat) = ("p.rowid", false)
        case .links(let links):
            near = "\(links.table) AS p"
            match = "t.rowid = p.\(links.child) AND \(links.isShown("p"))"
            (parentID, mayRepeat) = ("p.\(links.parent)", true)
        }
    }

    static func equate(_ left: [String], of first: String, with right: [String], of second: String) -> String {
        zip(left, right).map { "\(first).\($0) = \(second).\($1)" }.joined(separator: " AND ")
    }
}
