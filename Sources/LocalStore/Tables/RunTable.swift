import SyncdBytes
import SyncdSQLite

/// A refresh that has been noted, or a stretch of unchanged ones.
package struct Run: Sendable, Equatable {
    /// How many of them are kept for each feed.
    package static let limit = 200

    /// As it is called now.
    package let feed: String
    package let started: Int64
    package let count: Int
    /// As `Store.recordAttempt` was given it.
    package let report: [UInt8]
}

/// `_runs`: each feed's latest refreshes. An unchanged refresh after another rewrites one row, and adds none.
struct RunTable {
    private let connection: Connection

    init(_ connection: Connection) { self.connection = connection }

    static func create(on connection: Connection) throws {
        try connection.execute(
            """
            CREATE TABLE _runs (id INTEGER PRIMARY KEY, feed INTEGER, started INTEGER, count INTEGER,
                unchanged INTEGER, report BLOB);
            CREATE INDEX _runs_by_feed ON _runs (feed)
            """)
    }

    /// A second report with the same start corrects the first.
    func note(feed: Int, started: Int64, isUnchanged: Bool, report: [UInt8]) throws {
        let latest = try connection.cached("SELECT id, started, unchanged FROM _runs WHERE feed = ? ORDER BY id DESC")
            .with(feed).first { (id: $0.int(0), started: $0.integer(1), isUnchanged: $0.int(2) == 1) }
        if let latest, latest.started == started || (latest.isUnchanged && isUnchanged) {
            let sql = "UPDATE _runs SET count = count + (started != ?2), started = ?2, report = ?3 WHERE id = ?1"
            let update = try connection.cached(sql).with(latest.id, Int(started))
            update.bind(3, bytes: report)
            return try update.run()
        }
        let insert = try connection.cached("INSERT INTO _runs VALUES (NULL, ?, ?, 1, ?, ?)")
            .with(feed, Int(started), isUnchanged ? 1 : 0)
        insert.bind(4, bytes: report)
        try insert.run()
        let surplus = "SELECT id FROM _runs WHERE feed = ? ORDER BY id DESC LIMIT -1 OFFSET \(Run.limit)"
        try connection.cached("DELETE FROM _runs WHERE id IN (\(surplus))").with(feed).run()
        try connection.cached("DELETE FROM _runs WHERE feed IN (SELECT id FROM _feeds WHERE position IS NULL)").run()
    }
}

extension StoreView {
    /// Newest first, of one feed or of all.
    package func forEachRun(of feed: String?, _ body: (Run) throws -> Void) throws {
        guard try connection.isUpgraded() else { return }
        let rows = try connection.prepare(
            """
            SELECT name, started, count, _runs.report FROM _feeds CROSS JOIN _runs ON feed = _feeds.id
            WHERE position IS NOT NULL AND (?1 IS NULL OR name = ?1) ORDER BY started DESC, _runs.id DESC
            """)
        if let feed { rows.bind(1, feed) }
        while try rows.nextRow() {
            try body(
                Run(
                    feed: rows.bytes(0).string, started: rows.integer(1), count: rows.int(2),
                    report: rows.bytes(3).array))
        }
    }
}
