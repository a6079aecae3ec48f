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

/// The store during one transaction. What feeds say is kept as claims and links, and the cache is their result:
/// a caller changes claims and links, which queues the rows concerned, and `settle` brings those rows into line.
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
    var parentEntities: [Int: Int]
    var feedsWithParts: Set<Int>
    var watch: ParentWatch
    /// Off in a migration, where a row that goes counts as a loss.
    var expires = true
    /// How the count of listed rows has moved, by feed.
    var listedChanges: [Int: Int] = [:]
    /// The feeds that a batch delete has made forget a row.
    var forgetfulFeeds: Set<Int> = []

    var pending = Pending()
    /// Unsent claims that nothing may keep any more.
    var leftovers: [ClaimID] = []
    /// Absent nodes that nothing may name any more.
    var disused = Worklist<Int>()
    var linkChanges = LinkChanges()
    var uniqueChanges = UniqueChanges()

    // The departures being tried, which reach the tables only once no `deny` objects.

    var unsent: Set<ClaimID> = []
    var leaving: [Int: Cause] = [:]
    /// Rows let in on trust in this round. In the first, every fresh node is one too.
    var newcomers: Set<Int> = []
    var isFirstRound = true
    /// How often each row has been let in and struck out again.
    var refusals: [Int: Int] = [:]
    /// What the rows that have left knew of their past, in case they return in a later round.
    var pasts: [Int: Node.State] = [:]
    /// Rows to hold because another has their `unique` value.
    var duplicates: Set<Int> = []
    /// Rows that no reference follows a contested `unique` value to.
    var shunned: Set<KeyHash> = []
    /// The latest statement at each one-to-one, for as long as nothing changes.
    var latestStatements: [RowEnd: Int?] = [:]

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
        parentEntities = try FeedTable(connection).parentEntities()
        feedsWithParts = try FeedTable(connection).feedsWithParts()
        watch = ParentWatch(connection, version: state.version + 1)
        rowTables = Array(repeating: nil, count: shape.entities.count)
        linkTables = Array(repeating: nil, count: shape.ends.count)
    }

    /// Takes in what earlier tries at this transaction found out.
    func avoid(_ rejections: Rejections) {
        duplicates = rejections.duplicates
        shunned = rejections.shunned
        pending.doubts.add(contentsOf: duplicates.sorted())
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
        if !key.isAliasKey, let id = try rows(entity).find(key: key) { return id }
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

    func keyValues(of node: Node) throws -> [Value] {
        try node.key.map { [Value](encoded: $0) } ?? rows(node.entity).keyValues(node.id)
    }

    /// Whether the row is in the cache, as far as the departures being tried go.
    func isPresent(_ id: Int) throws -> Bool { try journal.isVisible(id) && leaving[id] == nil }

    /// The same, but a row that is about to be deleted still counts: its delete rules have yet to run.
    func isPresentOrLeaving(_ id: Int) throws -> Bool {
        try journal.isVisible(id) && (leaving[id] == nil || !isNewcomer(id))
    }

    func isNewcomer(_ id: Int) -> Bool { (isFirstRound && id >= firstFreshNode) || newcomers.contains(id) }

    /// Queues a row whose needs, or whose presence, may have changed.
    func review(_ id: Int) throws {
        if try journal.isVisible(id) { pending.doubts.add(id) } else { pending.arrivals.add(id) }
    }
}
