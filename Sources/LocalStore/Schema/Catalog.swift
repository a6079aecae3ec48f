import Bytes
import Hashing
import JSONStream
import Model
import SQLite

/// A model as one store has it. Entities have ids there, which outlast renames and new orders.
final class Catalog: Sendable {
    let shape: Shape
    /// By the entity's index.
    let entityIDs: [Int]
    let entityIndexes: [Int: Int]
    let fingerprint: UInt64

    init(_ layout: Layout, connection: Connection) throws {
        let ids = try Self.entityIDs(in: connection)
        guard ids.count == layout.model.entities.count else { throw Failure.modelChanged }
        shape = Shape(layout)
        entityIDs = ids
        entityIndexes = Dictionary(uniqueKeysWithValues: zip(ids, ids.indices))
        fingerprint = layout.model.fingerprint
    }

    static func entityIDs(in connection: Connection) throws -> [Int] {
        try connection.cached("SELECT id FROM _entities ORDER BY position").map { $0.int(0) }
    }
}

extension Failure {
    static let modelChanged = Failure(.modelChanged, "the model or the feed changed meanwhile")
}

/// The store's counters, read at the start of a transaction and written at its end.
struct StoreState: Equatable {
    let identity: Int
    /// Makes this store's hashes ones that a server cannot aim at.
    let seed: UInt64
    var version: Int
    /// Deletions up to this version are forgotten.
    var horizon: Int
    var nextNode: Int
    /// Orders the changes of claims (rule 8).
    var nextStamp: Int

    init(_ connection: Connection) throws {
        let row = try connection.cached("SELECT identity, seed, version, horizon, next_node, next_stamp FROM _state")
        guard try row.nextRow() else { throw Damage(what: "_state is empty") }
        defer { row.reset() }
        identity = row.int(0)
        seed = UInt64(bitPattern: row.integer(1))
        (version, horizon, nextNode, nextStamp) = (row.int(2), row.int(3), row.int(4), row.int(5))
    }

    func save(to connection: Connection) throws {
        try connection.cached("UPDATE _state SET version = ?, horizon = ?, next_node = ?, next_stamp = ?")
            .with(version, horizon, nextNode, nextStamp).run()
    }
}

extension Model {
    /// What `_model` holds.
    var storedJSON: [UInt8] {
        // Only a real that is not finite fails to encode, and no conversion gives one.
        (try? JSONLiteral(encoding: self))?.bytes ?? []
    }

    var fingerprint: UInt64 { storedJSON.withSlice { Digest.of($0) } }

    init(storedIn connection: Connection) throws {
        guard let json = try connection.cached("SELECT json FROM _model").first({ $0.bytes(0).array }),
            let model = JSONLiteral.decode(Model.self, from: json)
        else { throw Damage(what: "its model cannot be read") }
        self = model
    }
}
