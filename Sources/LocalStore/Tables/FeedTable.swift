import SyncdBytes
import SyncdModel
import SyncdSQLite

/// `_feeds`. A feed that has left the configuration keeps its row, with no position, so that `why` can name it.
struct FeedTable {
    struct Row {
        let id: Int
        let name: String
        let fingerprint: UInt64
        let generation: Int
        let listed: Int
        /// Since when the shrink guard has refused it.
        let smallSince: Int64?
        let prunes: Bool
    }

    private let connection: Connection
    private static let select =
        "SELECT id, name, fingerprint, generation, listed, small_since, prunes FROM _feeds WHERE position IS NOT NULL"

    init(_ connection: Connection) { self.connection = connection }

    func all() throws -> [Row] { try connection.cached("\(Self.select) ORDER BY position").map(Self.row) }

    func named(_ name: String) throws -> Row {
        let statement = try connection.cached("\(Self.select) AND name = ?")
        statement.bind(1, name)
        guard let row = try statement.first(Self.row) else { throw Failure.modelChanged }
        return row
    }

    func name(of id: Int) throws -> String {
        try connection.cached("SELECT name FROM _feeds WHERE id = ?").with(id).first { $0.bytes(0).string } ?? "?"
    }

    /// The entity of each `for_each` feed, by the feed's id.
    func parentEntities() throws -> [Int: Int] {
        let rows = try connection.cached("SELECT id, parent_entity FROM _feeds WHERE parent_entity IS NOT NULL")
        return Dictionary(uniqueKeysWithValues: try rows.map { ($0.int(0), $0.int(1)) })
    }

    /// The ids of the feeds that keep `_listings`. Only a writer needs them, and a reader's store may lack the column.
    func feedsWithParts() throws -> Set<Int> { try ids(where: "has_parts") }

    func recursingFeeds() throws -> Set<Int> { try ids(where: "recurses") }

    private func ids(where flag: String) throws -> Set<Int> {
        guard try connection.isUpgraded() else { return [] }
        return Set(try connection.cached("SELECT id FROM _feeds WHERE \(flag)").map { $0.int(0) })
    }

    func records() throws -> [FeedRecord] {
        let sql = """
            SELECT name, listed, last_success, last_attempt, failures, error_code, error_message, error_hint, report,
            outdated FROM _feeds WHERE position IS NOT NULL ORDER BY position
            """
        return try connection.cached(sql).map { row in
            FeedRecord(
                name: row.bytes(0).string, rows: row.int(1), lastSuccess: row.optionalInt(2).map(Int64.init),
                lastAttempt: row.optionalInt(3).map(Int64.init), failuresInARow: row.int(4),
                error: row.optionalString(5).map {
                    Failure(Failure.Code(rawValue: $0), row.bytes(6).string, hint: row.optionalString(7))
                },
                lastReport: row.isNull(8) ? nil : row.bytes(8).array, isOutdated: row.int(9) == 1)
        }
    }

    func add(listed change: Int, to id: Int) throws {
        try connection.cached("UPDATE _feeds SET listed = listed + ?2 WHERE id = ?1").with(id, change).run()
    }

    func noteSuccess(_ id: Int, at moment: Int64) throws {
        let sql =
            "UPDATE _feeds SET last_success = ?2, last_attempt = ?2, outdated = 0, small_since = NULL WHERE id = ?1"
        try connection.cached(sql).with(id, Int(moment)).run()
    }

    /// A merge ends the feed's failing, unless some of its parts have failed.
    func noteMerged(_ id: Int, failedParts: Int) throws {
        let statement = try connection.cached(
            """
            UPDATE _feeds SET failures = iif(?2 IS NULL, 0, failures), error_code = ?2, error_message = ?3,
            error_hint = NULL WHERE id = ?1 AND error_code IS NOT ?2
            """)
        let error = failedParts > 0 ? Failure.partsFailed(failedParts) : nil
        statement.bind(2, stored: error.map { Value($0.code.rawValue) } ?? .null)
        statement.bind(3, stored: error.map { Value($0.message) } ?? .null)
        try statement.with(id).run()
    }

    func noteSmall(_ id: Int, since moment: Int64) throws {
        try connection.cached("UPDATE _feeds SET small_since = ?2 WHERE id = ?1").with(id, Int(moment)).run()
    }

    func noteAttempt(_ id: Int, at moment: Int64, error: Failure?, report: [UInt8]) throws {
        let sql = """
            UPDATE _feeds SET last_attempt = ?2, report = ?3, error_code = ?4, error_message = ?5, error_hint = ?6,
            failures = iif(?4 IS NULL, 0, failures + 1) WHERE id = ?1
            """
        let statement = try connection.cached(sql).with(id, Int(moment))
        statement.bind(3, bytes: report)
        for (offset, text) in [error?.code.rawValue, error?.message, error?.hint].enumerated() {
            statement.bind(4 + offset, stored: text.map { Value($0) } ?? .null)
        }
        try statement.run()
    }

    /// Makes the next refresh a full one and due at once, and a fetch that is under way start again.
    func outdate(_ id: Int) throws {
        try interrupt(id)
        try PartTable(connection).outdateAll(feed: id)
    }

    /// The same, but for the parts that the caller has outdated alone.
    func interrupt(_ id: Int) throws {
        try connection.cached("UPDATE _feeds SET generation = generation + 1, outdated = 1 WHERE id = ?").with(id).run()
    }

    private static func row(_ row: Statement) -> Row {
        Row(
            id: row.int(0), name: row.bytes(1).string, fingerprint: UInt64(bitPattern: row.integer(2)),
            generation: row.int(3), listed: row.int(4), smallSince: row.optionalInt(5).map(Int64.init),
            prunes: row.int(6) == 1)
    }
}
