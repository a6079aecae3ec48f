import SyncdBytes
import SyncdModel
import SyncdPosix
import SyncdSQLite

/// A relationship of one row.
struct RowEnd: Hashable {
    let node: Int
    let end: Int

    init(_ node: Int, _ end: End) {
        self.node = node
        self.end = end.id
    }
}

/// The store's tables during one transaction. What feeds say is kept as claims and links, and the cache is their
/// result: a caller changes claims and links, which is noted in `changes`, and `settle` brings the cache into line.
final class Graph {
    let connection: Connection
    let catalog: Catalog
    let shape: Shape
    let nodes: NodeTable
    let digests: DigestTable
    let parts: PartTable
    let journal: Journal
    let now: Int64
    @exclusivity(unchecked) var state: StoreState
    /// Nodes from this id on were made in this transaction, so no earlier link names them.
    let firstFreshNode: Int
    /// The entity of each `for_each` feed.
    private(set) var parentEntities: [Int: Int] = [:]
    /// The same for those with `recurse`.
    @exclusivity(unchecked) private(set) var recursingFeeds: [Int: Int] = [:]
    private(set) var feedsWithParts: Set<Int> = []
    var watch: ParentWatch
    /// The fields that have lost a value or a link in some row.
    var emptied: Set<Finding.Place> = []
    /// Off in a migration, where a row that goes counts as a loss.
    var expires = true
    var alwaysLoadsInBulk = false
    /// How the count of listed rows has moved, by feed.
    var listedChanges: [Int: Int] = [:]
    /// The feeds that a batch delete has made forget a row.
    var forgetfulFeeds: Set<Int> = []

    @exclusivity(unchecked) var changes = Changes()
    var linkChanges = LinkChanges()
    /// Absent nodes that nothing may name any more.
    var disused = Worklist<Int>()

    @exclusivity(unchecked) private var knownHasDenied: Bool?
    private let cancellation: Cancellation?
    @exclusivity(unchecked) private var rowTables: [RowTable?]
    @exclusivity(unchecked) private var linkTables: [LinkTable?]

    init(_ connection: Connection, catalog: Catalog, now: Int64, cancellation: Cancellation? = nil) throws {
        let state = try StoreState(connection)
        self.connection = connection
        self.catalog = catalog
        self.now = now
        self.cancellation = cancellation
        self.state = state
        shape = catalog.shape
        nodes = NodeTable(connection, catalog: catalog)
        digests = DigestTable(connection)
        parts = PartTable(connection)
        journal = Journal(nodes: nodes, entityCount: shape.entities.count, version: state.version + 1)
        firstFreshNode = state.nextNode
        watch = ParentWatch(connection, version: state.version + 1)
        rowTables = Array(repeating: nil, count: shape.entities.count)
        linkTables = Array(repeating: nil, count: shape.ends.count)
        try readFeeds()
    }

    var unshown: UnshownTable { UnshownTable(connection: connection) }

    /// Whether a `deny` kept any row when the transaction began.
    var hasDenied: Bool {
        get throws {
            if knownHasDenied == nil { knownHasDenied = try nodes.hasDenied() }
            return knownHasDenied == true
        }
    }

    func readFeeds() throws {
        let feeds = FeedTable(connection)
        let recursing = try feeds.recursingFeeds()
        parentEntities = try feeds.parentEntities()
        recursingFeeds = parentEntities.filter { recursing.contains($0.key) }
        feedsWithParts = try feeds.feedsWithParts()
    }

    func rows(_ entity: Int) -> RowTable {
        if let table = rowTables[entity] { return table }
        let table = RowTable(connection, entity: shape.entities[entity], table: shape.layout.table(entity))
        rowTables[entity] = table
        return table
    }

    func links(_ end: End) -> LinkTable {
        if let table = linkTables[end.id] { return table }
        let table = LinkTable(connection, end: end)
        linkTables[end.id] = table
        return table
    }

    func checkCancellation() throws(Failure) {
        if cancellation?.isCancelled == true { throw Failure.stopped }
    }

    func find(entity: Int, key: ByteSlice) throws -> Int? {
        if key.first != aliasMark, let id = try rows(entity).find(key: key) { return id }
        return try nodes.findAbsent(entity: entity, key: key)
    }

    func keyHash(_ key: ByteSlice, entity: Int) -> KeyHash {
        KeyHash(key, entityID: catalog.entityIDs[entity], seed: state.seed)
    }

    func keyHash(of node: Node) throws -> KeyHash {
        try keyValues(of: node).encoded.withSlice { keyHash($0, entity: node.entity) }
    }

    func allocateNode() throws(Failure) -> Int {
        guard state.nextNode < KeyHash.nodeMask else {
            throw Failure(.store, "the store has seen 2^40 keys, which is its limit", hint: "Start a new store.")
        }
        state.nextNode += 1
        return state.nextNode - 1
    }

    /// For a key that the store has never heard of.
    func makeAbsentNode(entity: Int, key: ByteSlice) throws -> Int {
        let id = try allocateNode()
        try nodes.insertAbsent(id, entity: entity, key: key)
        journal.noteAbsent(fresh: id)
        return id
    }

    /// The row that the references through an alias point at, if they do.
    func target(ofAlias alias: Int, entity: EntityShape) throws -> Int? {
        for end in entity.incoming {
            if let target = try links(end).target(ofAlias: alias) { return target }
        }
        return nil
    }

    func keyValues(of node: Node) throws -> [Value] {
        try node.key.map { [Value](encoded: $0) } ?? rows(node.entity).keyValues(node.id)
    }

    /// Whether some feed sends the row, as the tables have it.
    func isSent(_ node: Node, ignoring feed: Int? = nil) throws -> Bool {
        try node.claims.contains { try $0.isSent && $0.feed != feed && !isOwnParent(node, of: $0.feed) }
    }

    /// Whether the feed has a part for the row, so that its own records do not keep it (rule 9). With `recurse` they
    /// do, as long as a chain of parts leads to the row.
    func isOwnParent(_ node: Node, of feed: Int) throws -> Bool {
        guard !parentEntities.isEmpty, parentEntities[feed] == node.entity, recursingFeeds[feed] == nil else {
            return false
        }
        return try parts.exists(feed: feed, key: keyValues(of: node).encoded)
    }

    /// The attribute of the entity's `expire`, and the least value that has not expired.
    func expiry(of entity: EntityShape) -> (attribute: Int, limit: Value)? {
        guard expires, let expiry = entity.definition.expiry else { return nil }
        return (expiry.attribute, Value(expiry.cutoff(at: now, in: entity.definition)))
    }

    /// The rows that are older than their entity's `expire`, and not denied.
    func expiredRows() throws -> [Int] {
        try shape.entities.flatMap { entity in
            try expiry(of: entity).map { try rows(entity.index).undenied(attribute: $0.attribute, below: $0.limit) }
                ?? []
        }
    }
}
