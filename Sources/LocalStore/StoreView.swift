import Glibc
import SyncdModel
import SyncdSQLite

/// What a reader can learn from the store's own tables. The caller keeps a read transaction open around the calls.
package struct StoreView {
    package struct Header: Sendable, Equatable {
        package let version: Version
        /// Equal to `StoreView.fingerprint(of:)` of the model that the store has.
        package let modelFingerprint: UInt64
    }

    let connection: Connection

    package init(_ connection: Connection) { self.connection = connection }

    /// Opens a store to read. A file that is no store, or of a newer format, is refused, and one that is not there
    /// yet throws `no_store`.
    package static func open(path: String) throws(Failure) -> Connection {
        try StoreFile.explaining(path) {
            let missing = Failure(.noStore, "there is no store at \(path) yet", hint: "Run `syncd refresh` first.")
            if !StoreFile.isInMemory(path), access(path, F_OK) != 0, errno == ENOENT { throw missing }
            let connection = try Connection(path: path, access: .read)
            do {
                if try StoreFile.check(connection, path: path) { throw missing }
                return connection
            } catch let error as SQLiteError {
                let unlocked = try connection.reopenedWithoutLocks(after: error)
                if try StoreFile.check(unlocked, path: path) { throw missing }
                return unlocked
            }
        }
    }

    /// Words an error of a read for a user.
    package static func failure(for error: any Error, path: String) -> Failure {
        StoreFile.failure(for: error, path: path)
    }

    package static func fingerprint(of model: Model) -> UInt64 { model.fingerprint }

    /// One cached lookup.
    package func header() throws -> Header {
        let header = try connection.cached("SELECT identity, version, model FROM _state").first { row in
            Header(
                version: Version(store: row.int(0), number: row.int(1)),
                modelFingerprint: UInt64(bitPattern: row.integer(2)))
        }
        guard let header else { throw Damage(what: "_state is empty") }
        return header
    }

    /// The model that the store has.
    package func model() throws -> Model { try Model(storedIn: connection) }

    package func feedRecords() throws -> [FeedRecord] { try FeedTable(connection).records() }

    /// When the stalest feed that fills the entity was last confirmed. Nil if none has been.
    func confirmed(entity: Int) throws -> Int64? {
        let sql = "SELECT min(last_success) FROM _sources JOIN _feeds ON id = feed WHERE entity = ?"
        return try connection.cached(sql).with(entity).first { $0.optionalInt(0).map(Int64.init) } ?? nil
    }

    /// For `syncd why`: which feeds send the row, or why it is held, denied or gone. A sentence a line.
    package func explain(entity: Int, key: [Value], layout: Layout) throws -> [String] {
        let graph = try Graph(connection, catalog: Catalog(layout, connection: connection), now: 0)
        return try Explanation(Region(graph)).lines(entity: entity, key: key)
    }

    func basis(for policy: FeedPolicy, catalog: Catalog) throws -> FetchBasis {
        let feed = try FeedTable(connection).named(policy.name)
        let parts = PartTable(connection)
        let checkpoints = try parts.ids(feed: feed.id).map { try (parts.key(of: $0), parts.checkpoint(of: $0)) }
        return FetchBasis(
            feed: feed.name, checkpoints: Dictionary(uniqueKeysWithValues: checkpoints),
            parents: try policy.parentEntity.map {
                try parents(in: $0, for: feed.id, lookups: policy.parentLookups, catalog: catalog)
            } ?? [],
            generation: feed.generation)
    }

    private func parents(in entity: Int, for feed: Int, lookups: [ParentLookup], catalog: Catalog) throws -> [Parent] {
        let graph = try Graph(connection, catalog: catalog, now: 0)
        let layout = catalog.shape.layout
        let columns = layout.model.columns(of: entity)
        let key = layout.model.keyColumns(of: entity)
        let keyPlaces = key.compactMap(columns.firstIndex)
        let selected = layout.names(columns) + lookups.map { $0.sql(from: entity, layout: layout) }
        let rows = try connection.prepare(
            """
            SELECT rowid, \(selected.joined(separator: ",")) FROM \(layout.table(entity))
            ORDER BY \(layout.names(key).joined(separator: ","))
            """)
        var parents: [Parent] = []
        while try rows.nextRow() {
            guard
                try graph.isSent(
                    graph.nodes.load(rows.int(0)), ignoring: graph.recursingFeeds[feed] == nil ? feed : nil)
            else { continue }
            let values = columns.indices.map { Value(rows.value($0 + 1)) }
            var parent = Parent(key: keyPlaces.map { values[$0] }.encoded, values: values)
            parent.related = lookups.indices.map { Value(rows.value(columns.count + $0 + 1)) }
            parents.append(parent)
        }
        return parents
    }
}
