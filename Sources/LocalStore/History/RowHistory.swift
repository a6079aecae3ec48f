import SyncdModel
import SyncdSQLite

/// Writes the versions of an entity's rows. `Layout.History` says how they are stored.
struct RowHistory {
    private let connection: Connection
    private let entity: EntityShape
    private let shape: Shape
    private let names: Layout.History
    /// Makes versions at `?2` of the rows that a condition picks, which is still to come.
    private let copy: String

    init(_ connection: Connection, of entity: EntityShape, in shape: Shape) {
        let names = shape.layout.history(entity.index)
        let columns = shape.layout.names(shape.layout.versionColumns(entity.index)).joined(separator: ",")
        self.connection = connection
        self.entity = entity
        self.shape = shape
        self.names = names
        copy = """
            INSERT OR FAIL INTO \(names.versions) (_node, _from, \(columns))
            SELECT rowid, ?2, \(columns) FROM \(shape.layout.table(entity.index))
            """
    }

    /// Gives whether a version began or ended.
    func record(_ rows: Difference.Rows, firstFreshNode: Int, at time: Int64) throws -> Bool {
        let end = try connection.cached("INSERT INTO \(names.ends) VALUES (?1, ?2)")
        let begin = try connection.cached("\(copy) WHERE rowid = ?1")
        for statement in [end, begin] { statement.bind(2, Timestamp.format(time)) }
        var hasWritten = false

        let current = try connection.cached(
            "SELECT _version FROM \(names.versions) AS h WHERE \(isCurrent(names.keyParameters(from: 1)))")
        for (_, key) in rows.deleted {
            for (offset, value) in [Value](encoded: key).enumerated() { current.bind(offset + 1, stored: value) }
            guard let version = try current.first({ $0.int(0) }) else { continue }
            try end.with(version).run()
            hasWritten = true
        }
        let comparison = try connection.cached(comparisonSQL)
        for node in [rows.returned, rows.updated, rows.relinked].joined() {
            let found = try comparison.with(node).first { (version: $0.int(0), isSame: $0.int(1) == 1) }
            if let found {
                if found.isSame { continue }
                try end.with(found.version).run()
            }
            try begin.with(node).run()
            hasWritten = true
        }
        let freshCount = rows.insertedCount - rows.returned.count
        return try self.begin(from: firstFreshNode, count: freshCount, at: time) || hasWritten
    }

    /// Starts a version of each row from this node on, of which there are about `count`. Gives whether there was one.
    func begin(from node: Int, count: Int, at time: Int64) throws -> Bool {
        let isBulk = try count >= Chronicle.bulkRows && !connection.cached("SELECT 1 FROM \(names.versions)").hasRow()
        let dropped = isBulk ? shape.versionIndexes(of: entity) : []
        for index in dropped { try connection.execute(index.drop) }
        let statement = try connection.cached("\(copy) WHERE rowid >= ?1").with(node)
        statement.bind(2, Timestamp.format(time))
        try statement.run()
        let hasWritten = connection.changes > 0
        try connection.make(dropped)
        return hasWritten
    }

    /// How many versions ended within the range.
    func count(endedIn range: Range<Int64>) throws -> Int {
        let statement = try connection.cached("SELECT count(*) FROM \(names.ends) WHERE _to >= ? AND _to < ?")
        statement.bind(1, Timestamp.format(range.lowerBound))
        statement.bind(2, Timestamp.format(range.upperBound))
        return try statement.first { $0.int(0) } ?? 0
    }

    /// Removes the versions that ended before `cutoff`, and gives when the last of them did.
    func prune(before cutoff: Int64) throws -> Int64? {
        func statement(_ sql: String) throws -> Statement {
            let statement = try connection.cached(sql)
            statement.bind(1, Timestamp.format(cutoff))
            return statement
        }
        let old = "FROM \(names.ends) WHERE _to < ?"
        guard let last = try statement("SELECT _to \(old) ORDER BY _to DESC").first({ $0.bytes(0).string }) else {
            return nil
        }
        try statement("DELETE FROM \(names.versions) WHERE _version IN (SELECT _version \(old))").run()
        try statement("DELETE \(old)").run()
        return Timestamp.parse(last)
    }

    /// For the row `?1`, its current version and whether that still holds.
    private var comparisonSQL: String {
        let tracked = shape.layout.names(shape.model.trackedColumns(of: entity.index))
        func values(_ row: String) -> String { "(0" + tracked.map { ",\(row).\($0)" }.joined() + ")" }
        return """
            SELECT h._version, \(values("h")) IS \(values("e"))
            FROM \(shape.layout.table(entity.index)) AS e CROSS JOIN \(names.versions) AS h
            WHERE e.rowid = ?1 AND \(isCurrent(names.key(of: "e")))
            """
    }

    /// Whether `h` is the current version for this key.
    private func isCurrent(_ key: String) -> String {
        """
        h._version = \(names.lastVersion(of: key)) \
        AND NOT EXISTS (SELECT 1 FROM \(names.ends) AS x WHERE x._version = h._version)
        """
    }
}
