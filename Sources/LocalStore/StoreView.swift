import Model
import SQLite

/// What a reader can learn from the store's own tables. The caller keeps a read transaction open around the calls.
package struct StoreView {
    package struct Header: Sendable, Equatable {
        package let version: Version
        /// Equal to `StoreView.fingerprint(of:)` of the model that the store has.
        package let modelFingerprint: UInt64
    }

    let connection: Connection

    package init(_ connection: Connection) { self.connection = connection }

    /// Opens a store to read. A file that is no store, or of a newer format, is refused.
    package static func open(path: String) throws(Failure) -> Connection { throw Failure(.store, "not built") }

    package static func fingerprint(of model: Model) -> UInt64 { 0 }

    /// One cached lookup.
    package func header() throws -> Header { throw Failure(.store, "not built") }

    /// The model that the store has.
    package func model() throws -> Model { throw Failure(.store, "not built") }

    package func feedRecords() throws -> [FeedRecord] { throw Failure(.store, "not built") }

    /// When the stalest feed that fills one of the entities was last confirmed. Nil if none has been.
    package func confirmed(entities: Set<Int>) throws -> Int64? { throw Failure(.store, "not built") }

    /// The changes after `since`, or nil if it is from another store or older than the history.
    /// A `since` of nil replays the whole cache.
    package func changes(since: Version?, entities: Set<Int>?, limit: Int, layout: Layout) throws -> ChangePage? {
        throw Failure(.store, "not built")
    }

    /// For `syncd why`: which feeds send the row, or why it is held, denied or gone. A sentence a line.
    package func explain(entity: Int, key: [Value], layout: Layout) throws -> [String] {
        throw Failure(.store, "not built")
    }
}

/// A point in one store's history. Its text is opaque and safe in a URL.
package struct Version: Sendable, Equatable, CustomStringConvertible {
    package init?(_ text: String) { return nil }
    package var description: String { "" }
}

package struct ChangePage: Sendable {
    package struct Change: Sendable {
        package enum Operation: Sendable, Equatable {
            case upsert(rowid: Int64)
            case delete(key: [Value], cause: String)
        }

        package let entity: Int
        package let operation: Operation
        /// Where to go on from after this change.
        package let version: Version
    }

    package var changes: [Change]
    package var version: Version
    package var hasMore: Bool
}
