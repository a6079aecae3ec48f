import SyncdSQLite

/// `_parts`, where each list that a feed asks for stands, and `_listings`, the rows that each lists if a feed can have
/// several.
struct PartTable {
    private let connection: Connection

    init(_ connection: Connection) { self.connection = connection }

    /// `key` is a `Part.id`.
    func find(feed: Int, key: [UInt8]) throws -> StoredPart? {
        let statement = try connection.cached(
            "SELECT id, signature, until, fetched, tried, failed FROM _parts WHERE feed = ? AND key = ?")
        statement.bind(2, bytes: key)
        return try statement.with(feed).first { row in
            var state = PartState()
            state.signature = UInt64(bitPattern: row.integer(1))
            state.until = row.integer(2)
            state.fetched = row.isNull(3) ? nil : row.integer(3)
            state.tried = row.integer(4)
            state.hasFailed = row.int(5) == 1
            return StoredPart(row: row.int(0), state: state)
        }
    }

    func checkpoint(of part: Int) throws -> Checkpoint {
        let statement = try connection.cached("SELECT validators, cursor FROM _parts WHERE id = ?").with(part)
        return try statement.first { Checkpoint(validators: $0.bytes(0).array, cursor: $0.bytes(1).array) }
            ?? Checkpoint()
    }

    func ids(feed: Int) throws -> [Int] {
        try connection.cached("SELECT id FROM _parts WHERE feed = ?").with(feed).map { $0.int(0) }
    }

    /// The parts of the parent with this encoded key: one, or one for each window.
    func ids(feed: Int, parent key: [UInt8]) throws -> [Int] { try ofParent(key, feed: feed).map { $0.int(0) } }

    /// Whether the parent with this encoded key has a part.
    func exists(feed: Int, key: [UInt8]) throws -> Bool { try ofParent(key, feed: feed).hasRow() }

    func key(of part: Int) throws -> [UInt8] {
        try connection.cached("SELECT key FROM _parts WHERE id = ?").with(part).first { $0.bytes(0).array } ?? []
    }

    func failedCount(feed: Int) throws -> Int {
        let statement = try connection.cached("SELECT count(*) FROM _parts WHERE feed = ? AND failed = 1")
        return try statement.with(feed).first { $0.int(0) } ?? 0
    }

    /// Gives the part's row id.
    func save(_ checkpoint: Checkpoint, state: PartState = PartState(), feed: Int, key: [UInt8]) throws -> Int {
        let statement = try connection.cached(
            """
            INSERT INTO _parts (feed, key, validators, cursor, signature, until, fetched, tried, failed)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE
            SET validators = ?3, cursor = ?4, signature = ?5, until = ?6, fetched = ?7, tried = ?8, failed = ?9
            RETURNING id
            """)
        statement.bind(2, bytes: key)
        statement.bind(3, bytes: checkpoint.validators)
        statement.bind(4, bytes: checkpoint.cursor)
        statement.bind(5, Int(truncatingIfNeeded: state.signature))
        statement.bind(6, Int(state.until))
        statement.bind(7, optional: state.fetched.map { Int($0) })
        statement.bind(8, Int(state.tried))
        statement.bind(9, state.hasFailed ? 1 : 0)
        return try statement.with(feed).map { $0.int(0) }.first ?? 0
    }

    /// For a refresh that stores nothing else. A part that was new stays as due as it was.
    func noteTried(feed: Int, key: [UInt8], at moment: Int64) throws {
        let statement = try connection.cached(
            "INSERT INTO _parts (feed, key, tried) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET tried = ?3")
        statement.bind(2, bytes: key)
        statement.bind(3, Int(moment))
        try statement.with(feed).run()
    }

    /// Makes the part due, and its next pass a full one.
    func outdate(_ part: Int) throws {
        try connection.cached("UPDATE _parts SET validators = NULL, cursor = NULL, fetched = NULL WHERE id = ?")
            .with(part).run()
        try PageTable(connection).delete(part: part)
    }

    func outdateAll(feed: Int) throws {
        try connection.cached("UPDATE _parts SET validators = NULL, cursor = NULL, fetched = NULL WHERE feed = ?")
            .with(feed).run()
        try connection.cached("DELETE FROM _pages WHERE part IN (SELECT id FROM _parts WHERE feed = ?)").with(feed)
            .run()
    }

    /// `syncd delete` is about to drop this listed claim, so the parts that list it must send it again.
    func noteDeleted(_ claim: ClaimID) throws {
        for part in try listing(claim) { try outdate(part) }
    }

    /// For a part that is gone, but whose rows stay listed. It is due if it comes back.
    func retire(_ part: Int) throws {
        let sql = "UPDATE _parts SET fetched = NULL, signature = 0, failed = 0 WHERE id = ? AND (signature OR failed)"
        try connection.cached(sql).with(part).run()
    }

    func delete(_ part: Int) throws {
        try connection.cached("DELETE FROM _listings WHERE part = ?").with(part).run()
        try connection.cached("DELETE FROM _parts WHERE id = ?").with(part).run()
        try PageTable(connection).delete(part: part)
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

    /// The parts that list it.
    func listing(_ claim: ClaimID) throws -> [Int] {
        try connection.cached("SELECT part FROM _listings WHERE \(Self.ofClaim)").with(claim.node, claim.feed).map {
            $0.int(0)
        }
    }

    func voidValidators(_ part: Int) throws {
        try connection.cached("UPDATE _parts SET validators = NULL WHERE id = ?").with(part).run()
        try PageTable(connection).delete(part: part)
    }

    func unlistEverywhere(_ claim: ClaimID) throws {
        try connection.cached("DELETE FROM _listings WHERE \(Self.ofClaim)").with(claim.node, claim.feed).run()
    }

    /// No encoded value begins with 0xff.
    private func ofParent(_ key: [UInt8], feed: Int) throws -> Statement {
        let statement = try connection.cached("SELECT id FROM _parts WHERE feed = ? AND key >= ? AND key < ?")
        statement.bind(2, bytes: key)
        statement.bind(3, bytes: key + [0xff])
        return statement.with(feed)
    }

    private static let ofClaim = "node = ? AND (SELECT feed FROM _parts WHERE id = part) = ?"
}

extension Upgrade {
    @Sendable static func addParts(_ connection: Connection) throws {
        try connection.execute(
            """
            ALTER TABLE _feeds ADD COLUMN has_parts INTEGER DEFAULT 0;
            ALTER TABLE _feeds ADD COLUMN recurses INTEGER DEFAULT 0;
            UPDATE _feeds SET has_parts = parent_entity IS NOT NULL;
            ALTER TABLE _parts ADD COLUMN signature INTEGER DEFAULT 0;
            ALTER TABLE _parts ADD COLUMN until INTEGER DEFAULT 0;
            ALTER TABLE _parts ADD COLUMN fetched INTEGER;
            ALTER TABLE _parts ADD COLUMN tried INTEGER DEFAULT 0;
            ALTER TABLE _parts ADD COLUMN failed INTEGER DEFAULT 0;
            CREATE INDEX _parts_that_failed ON _parts (feed) WHERE failed = 1;
            CREATE TABLE _pages (part INTEGER, number INTEGER, note BLOB, records BLOB, UNIQUE (part, number));
            CREATE TABLE _changed_parents (feed INTEGER, node INTEGER, version INTEGER, PRIMARY KEY (feed, node))
                WITHOUT ROWID;
            """)
    }
}
