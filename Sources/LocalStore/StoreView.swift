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
            + rejections(of: layout.model.entities[entity].name, key: key)
    }
}
