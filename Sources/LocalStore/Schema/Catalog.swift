import SyncdBytes
import SyncdHashing
import SyncdJSONStream
import SyncdModel
import SyncdSQLite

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
