import SyncdSQLite

/// `_parts`, the checkpoint of each list that a feed asks for, and `_listings`, the rows that each parent of a
/// `for_each` lists.
struct PartTable {
    struct Row {
        let id: Int
        let checkpoint: Checkpoint
    }

    private let connection: Connection

    init(_ connection: Connection) { self.connection = connection }

    /// By `Part.id`.
    func all(feed: Int) throws -> [[UInt8]: Row] {
        let rows = try connection.cached("SELECT key, id, validators, cursor FROM _parts WHERE feed = ?").with(feed)
        return Dictionary(
            uniqueKeysWithValues: try rows.map { row in
                let checkpoint = Checkpoint(validators: row.bytes(2).array, cursor: row.bytes(3).array)
                return (row.bytes(0).array, Row(id: row.int(1), checkpoint: checkpoint))
            })
    }

    func exists(feed: Int, key: [UInt8]) throws -> Bool {
        let statement = try connection.cached("SELECT 1 FROM _parts WHERE feed = ? AND key = ?").with(feed)
        statement.bind(2, bytes: key)
        return try statement.hasRow()
    }

    /// Gives the part's row id.
    func save(_ checkpoint: Checkpoint, feed: Int, key: [UInt8]) throws -> Int {
        let statement = try connection.cached(
            """
            INSERT INTO _parts (feed, key, validators, cursor) VALUES (?1, ?2, ?3, ?4)
            ON CONFLICT DO UPDATE SET validators = ?3, cursor = ?4 RETURNING id
            """)
        statement.bind(2, bytes: key)
        statement.bind(3, bytes: checkpoint.validators)
        statement.bind(4, bytes: checkpoint.cursor)
        return try statement.with(feed).map { $0.int(0) }.first ?? 0
    }

    func delete(_ part: Int) throws {
        try connection.cached("DELETE FROM _listings WHERE part = ?").with(part).run()
        try connection.cached("DELETE FROM _parts WHERE id = ?").with(part).run()
    }

    /// Each listed node, and whether the last pass lacked it.
    func listings(part: Int) throws -> [(node: Int, isMissed: Bool)] {
        try connection.cached("SELECT node, missed FROM _listings WHERE part = ?").with(part)
            .map { ($0.int(0), $0.int(1) == 1) }
    }

    func list(_ node: Int, part: Int, isMissed: Bool = false) throws {
        try connection.cached("INSERT OR REPLACE INTO _listings VALUES (?, ?, ?)")
            .with(part, node, isMissed ? 1 : 0).run()
    }

    func unlist(_ node: Int, part: Int) throws {
        try connection.cached("DELETE FROM _listings WHERE part = ? AND node = ?").with(part, node).run()
    }

    func isListed(_ claim: ClaimID) throws -> Bool {
        try connection.cached("SELECT 1 FROM _listings WHERE \(Self.ofClaim)").with(claim.node, claim.feed).hasRow()
    }

    /// The parts that list it.
    func listing(_ claim: ClaimID) throws -> [Int] {
        try connection.cached("SELECT part FROM _listings WHERE \(Self.ofClaim)").with(claim.node, claim.feed).map {
            $0.int(0)
        }
    }

    func voidValidators(_ part: Int) throws {
        try connection.cached("UPDATE _parts SET validators = NULL WHERE id = ?").with(part).run()
    }

    func unlistEverywhere(_ claim: ClaimID) throws {
        try connection.cached("DELETE FROM _listings WHERE \(Self.ofClaim)").with(claim.node, claim.feed).run()
    }

    private static let ofClaim = "node = ? AND (SELECT feed FROM _parts WHERE id = part) = ?"
}
