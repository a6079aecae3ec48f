import SyncdBytes
import SyncdSQLite

/// `_nodes`, and `_waiting`, which finds the few nodes that are held or denied.
final class NodeTable {
    static let changeIndex = Definition(
        kind: .index, name: "_nodes_by_change",
        sql: "CREATE INDEX _nodes_by_change ON _nodes (changed) WHERE changed IS NOT NULL")

    private let connection: Connection
    private let catalog: Catalog
    private let select: LazyStatement
    private let update: LazyStatement
    private let updateAll: LazyStatement
    private let selectPresence: LazyStatement
    private let selectByKey: LazyStatement
    private let updateChanged: LazyStatement
    private let insertWaiting: LazyStatement
    private let deleteWaiting: LazyStatement
    @exclusivity(unchecked) private var scratch = ByteBuffer()
    /// The nodes last read or written, each at its id modulo the size. One decision asks for the same few many times.
    @exclusivity(unchecked) private var recent: [Node?] = []
    private static let recentCount = 1024

    init(_ connection: Connection, catalog: Catalog) {
        self.connection = connection
        self.catalog = catalog
        select = LazyStatement(connection, "SELECT entity, state, key, claims FROM _nodes WHERE id = ?")
        update = LazyStatement(connection, "UPDATE _nodes SET state = ?2, key = ?3, claims = ?4 WHERE id = ?1")
        updateAll = LazyStatement(
            connection, "UPDATE _nodes SET state = ?2, key = ?3, claims = ?4, changed = ?5 WHERE id = ?1")
        selectPresence = LazyStatement(connection, "SELECT key IS NULL FROM _nodes WHERE id = ?")
        selectByKey = LazyStatement(connection, "SELECT id FROM _nodes WHERE entity = ? AND key = ?")
        updateChanged = LazyStatement(connection, "UPDATE _nodes SET changed = ?2 WHERE id = ?1")
        insertWaiting = LazyStatement(connection, "INSERT OR REPLACE INTO _waiting VALUES (?, ?, ?)")
        deleteWaiting = LazyStatement(connection, "DELETE FROM _waiting WHERE node = ?")
    }

    func load(_ id: Int) throws -> Node {
        if !recent.isEmpty, let node = recent[id % Self.recentCount], node.id == id { return node }
        let node = try read(id)
        remember(node)
        return node
    }

    private func remember(_ node: Node) {
        if recent.isEmpty { recent = Array(repeating: nil, count: Self.recentCount) }
        recent[node.id % Self.recentCount] = node
    }

    /// The node with only its first claim, however many feeds have one.
    func peek(_ id: Int) throws -> Node { try read(id, claimLimit: 1) }

    /// Adds a claim without reading the others. The node must not be waiting.
    func append(_ claim: Claim, to id: Int) throws {
        scratch.removeAll()
        claim.encode(into: &scratch)
        let statement = try connection.cached("UPDATE _nodes SET claims = CAST(claims || ?2 AS BLOB) WHERE id = ?1")
        statement.bind(2, blob: scratch.slice, copying: false)
        try statement.with(id).run()
        if !recent.isEmpty { recent[id % Self.recentCount] = nil }
    }

    private func read(_ id: Int, claimLimit: Int = .max) throws -> Node {
        let row = try select().with(id)
        defer { row.reset() }
        guard try row.nextRow(), let entity = catalog.entityIndexes[row.int(0)] else {
            throw Damage(what: "the bookkeeping for row \(id) is missing")
        }
        var claims: [Claim] = []
        var reader = ByteReader(row.bytes(3))
        let attributeCount = catalog.shape.entities[entity].attributeCount
        while !reader.isAtEnd, claims.count < claimLimit {
            claims.append(Claim(from: &reader, attributeCount: attributeCount))
        }
        guard !reader.isDamaged else { throw Damage(what: "the bookkeeping for row \(id) cannot be read") }
        let state = Node.State(rawValue: row.int(1) & 0xff)
        return Node(
            id: id, entity: entity, state: state, cause: Self.cause(inState: row.int(1)),
            key: row.isNull(2) ? nil : row.bytes(2).array, claims: claims,
            wasWaiting: !state.isDisjoint(with: .waiting))
    }

    static func cause(inState state: Int) -> Cause? { Cause(rawValue: state >> 8) }

    /// With `isLogged`, this also sets the version at which it last changed.
    func save(_ node: Node, isLogged: Bool = false, at version: Int? = nil) throws {
        let waiting = node.state.intersection(.waiting)
        var stored = node
        stored.wasWaiting = !waiting.isEmpty
        remember(stored)
        scratch.removeAll()
        for claim in stored.claims { claim.encode(into: &scratch) }
        let statement = try (isLogged ? updateAll : update)().with(node.id)
        if isLogged { statement.bind(5, optional: version) }
        statement.bind(2, node.state.rawValue | (node.cause?.rawValue ?? 0) << 8)
        statement.bind(3, bytes: node.key)
        statement.bind(4, blob: scratch.slice, copying: false)
        try statement.run()

        if node.wasWaiting { try deleteWaiting().with(node.id).run() }
        guard !waiting.isEmpty else { return }
        for claim in node.claims where node.isVisible ? claim.isShown : claim.isSent {
            try insertWaiting().with(node.id, claim.feed, waiting.rawValue).run()
        }
    }

    /// Reads the whole table.
    func all(entity: Int) throws -> [Int] {
        try connection.cached("SELECT id FROM _nodes WHERE entity = ?").with(catalog.entityIDs[entity]).map {
            $0.int(0)
        }
    }

    func isVisible(_ id: Int) throws -> Bool { try selectPresence().with(id).first { $0.int(0) == 1 } ?? false }

    func findAbsent(entity: Int, key: ByteSlice) throws -> Int? {
        let statement = try selectByKey().with(catalog.entityIDs[entity])
        statement.bind(2, blob: key, copying: false)
        return try statement.first { $0.int(0) }
    }

    /// Whether an absent node of the entity has a key of at least `from`.
    func hasAbsent(entity: Int, from: [UInt8] = []) throws -> Bool {
        let statement = try connection.cached("SELECT 1 FROM _nodes WHERE entity = ? AND key >= ?")
        statement.bind(2, bytes: from)
        return try statement.with(catalog.entityIDs[entity]).hasRow()
    }

    func insertAbsent(_ id: Int, entity: Int, key: ByteSlice) throws {
        let statement = try connection.cached("INSERT INTO _nodes (id, entity, key) VALUES (?, ?, ?)")
        statement.bind(3, blob: key, copying: false)
        try statement.with(id, catalog.entityIDs[entity]).run()
    }

    /// For rows that enter the cache. Each takes its id, entity id, version and encoded claim.
    func makeInserter() -> BatchInserter {
        BatchInserter(connection, table: "_nodes", columns: ["id", "entity", "changed", "claims"], textIsBlob: true)
    }

    func setChanged(_ id: Int, version: Int?) throws {
        let statement = try updateChanged().with(id)
        statement.bind(2, optional: version)
        try statement.run()
    }

    /// Deletes the node, unless followers may still ask about it.
    func purge(_ id: Int, horizon: Int) throws {
        try connection.cached("DELETE FROM _nodes WHERE id = ? AND coalesce(changed, 0) <= ?").with(id, horizon).run()
    }

    func exists(_ id: Int) throws -> Bool { try selectPresence().with(id).hasRow() }

    func hasDenied() throws -> Bool {
        try connection.cached("SELECT 1 FROM _waiting WHERE kind >= ?").with(Node.State.denied.rawValue).hasRow()
    }

    func allWaiting() throws -> [Int] { try connection.cached("SELECT DISTINCT node FROM _waiting").map { $0.int(0) } }

    /// The nodes that wait in exactly this way, for the feeds that fill these entities, or else for any.
    func waiting(_ kind: Node.State, sentFor entities: Set<Int>?) throws -> [Int] {
        let list = entities?.sorted().map(String.init).joined(separator: ",")
        let filter = list.map { " AND feed IN (SELECT feed FROM _sources WHERE entity IN (\($0)))" } ?? ""
        let statement = try connection.cached("SELECT node FROM _waiting WHERE kind = ?" + filter)
        return try statement.with(kind.rawValue).map { $0.int(0) }
    }

    func waiting(_ kind: Node.State, feed: Int, limit: Int) throws -> (count: Int, first: [Int]) {
        let filter = "FROM _waiting WHERE kind = ? AND feed = ?"
        let count = try connection.cached("SELECT count(*) \(filter)").with(kind.rawValue, feed).first { $0.int(0) }
        let first = try connection.cached("SELECT node \(filter) LIMIT ?").with(kind.rawValue, feed, limit)
        return (count ?? 0, try first.map { $0.int(0) })
    }
}
