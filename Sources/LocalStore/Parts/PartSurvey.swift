import SyncdBytes
import SyncdModel
import SyncdSQLite

/// What is known of a feed's parts and parents, to work out which parts are due.
package protocol PartLedger {
    /// Gives the parents in the order of their keys, each with its node. Only `columns` and the key are read, and the
    /// other values are null.
    func forEachParent(reading columns: Set<Int>, _ body: (Parent, _ node: Int) throws -> Void) throws
    /// Whether another feed has changed what `refetch` watches in the row since its parts were fetched.
    func isChanged(parent node: Int) -> Bool
    /// The version at which anything about the row last changed.
    func version(ofParent node: Int) throws -> Int
    func part(_ id: [UInt8]) throws -> StoredPart?
    func checkpoint(of part: StoredPart) throws -> Checkpoint
}

/// One snapshot of the store as a ledger. It holds nothing for each part, so any number of them can be looked through.
package final class PartSurvey: PartLedger {
    package let basis: FetchBasis
    private let graph: Graph
    private let policy: FeedPolicy
    private let feed: Int
    private let changed: Set<Int>
    /// A reader may meet a store that no writer has upgraded yet.
    private let knowsParts: Bool

    init(_ policy: FeedPolicy, connection: Connection, catalog: Catalog) throws {
        let row = try FeedTable(connection).named(policy.name)
        graph = try Graph(connection, catalog: catalog, now: 0)
        (self.policy, feed, knowsParts) = (policy, row.id, try connection.isUpgraded())
        changed = try policy.watched != nil && knowsParts ? graph.watch.changed(for: row.id) : []
        basis = FetchBasis(
            feed: row.name, generation: row.generation, store: graph.state.identity, version: graph.state.version,
            entities: catalog.shape.entities.map(\.name))
    }

    package func failedCount() throws -> Int { knowsParts ? try graph.parts.failedCount(feed: feed) : 0 }

    package func forEachParent(reading wanted: Set<Int>, _ body: (Parent, _ node: Int) throws -> Void) throws {
        guard let entity = policy.parentEntity else { return }
        let layout = graph.shape.layout
        let (columns, key) = (layout.model.columns(of: entity), layout.model.keyColumns(of: entity))
        let keyPlaces = key.compactMap(columns.firstIndex)
        let places = wanted.union(keyPlaces).sorted()
        var selected = layout.names(places.map { columns[$0] })
        selected += policy.parentLookups.map { $0.sql(from: entity, layout: layout) }
        let rows = try graph.connection.prepare(
            """
            SELECT rowid, \(selected.joined(separator: ",")) FROM \(layout.table(entity))
            ORDER BY \(layout.names(key).joined(separator: ","))
            """)
        var parent = Parent(key: [], values: Array(repeating: .null, count: columns.count))
        parent.related = Array(repeating: .null, count: policy.parentLookups.count)
        var buffer = ByteBuffer()
        while try rows.nextRow() {
            let node = rows.int(0)
            guard try graph.isSent(graph.nodes.load(node), ignoring: policy.recurses ? nil : feed) else { continue }
            for (offset, place) in places.enumerated() { parent.values[place] = Value(rows.value(offset + 1)) }
            for index in parent.related.indices { parent.related[index] = Value(rows.value(places.count + index + 1)) }
            buffer.removeAll()
            for place in keyPlaces { buffer.appendValue(parent.values[place]) }
            parent.key = buffer.slice.array
            try body(parent, node)
        }
    }

    package func isChanged(parent node: Int) -> Bool { changed.contains(node) }

    package func version(ofParent node: Int) throws -> Int {
        try graph.connection.cached("SELECT changed FROM _nodes WHERE id = ?").with(node).first { $0.int(0) } ?? 0
    }

    package func part(_ id: [UInt8]) throws -> StoredPart? {
        try knowsParts ? graph.parts.find(feed: feed, key: id) : nil
    }

    package func checkpoint(of part: StoredPart) throws -> Checkpoint { try graph.parts.checkpoint(of: part.row) }
}

extension StoreView {
    /// It is good for as long as the read transaction lasts.
    package func survey(_ policy: FeedPolicy, layout: Layout) throws -> PartSurvey {
        try PartSurvey(policy, connection: connection, catalog: Catalog(layout, connection: connection))
    }
}
