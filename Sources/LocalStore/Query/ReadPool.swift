import SyncdModel
import SyncdPosix

/// Read connections to one store, opened as they are needed and shared by all threads.
package final class ReadPool: Sendable {
    package static let readerLimit = 128
    /// For callers' own SQL, which can cost far more than a query.
    package static let sqlLimit = 8
    private static let idleLimit = 16
    private static let patience = Duration.seconds(5)

    private struct State {
        var idle: [Snapshot] = []
        var busy = 0
        var busyWithSQL = 0
    }

    private let path: String
    private let state = Monitor(State())
    private let schemas = SchemaCache()

    package init(path: String) { self.path = path }

    /// All that `body` reads is of one moment.
    package func read<Result>(_ body: (Snapshot) throws -> Result) throws -> Result {
        let taken: Snapshot?? = state.wait(timeout: Self.patience) { state in
            guard state.busy < Self.readerLimit else { return .none }
            state.busy += 1
            return .some(state.idle.popLast())
        }
        guard var reusable = taken else { throw Self.refusal(Self.readerLimit, "queries") }
        defer {
            state.update { state in
                state.busy -= 1
                if let reusable, state.idle.count < Self.idleLimit { state.idle.append(reusable) }
            }
        }
        let snapshot = try reusable ?? Snapshot(path: path, schemas: schemas)
        reusable = snapshot
        return try snapshot.hold(body)
    }

    /// Runs a caller's own `SELECT`, on a connection of its own that can do nothing else.
    /// `body` also gets the entities that it reads. With `isLimited`, no value may be longer than `sqlValueLimit`.
    package func read<Result>(
        sql: String, isLimited: Bool, _ body: (Snapshot, Rows, Set<Int>) throws -> Result
    ) throws -> Result {
        let admitted: Void? = state.wait(timeout: .seconds(1)) { state in
            guard state.busyWithSQL < Self.sqlLimit else { return nil }
            state.busyWithSQL += 1
            return ()
        }
        guard admitted != nil else { throw Self.refusal(Self.sqlLimit, "SQL statements") }
        defer { state.update { $0.busyWithSQL -= 1 } }
        return try Snapshot(path: path, schemas: schemas).hold { snapshot in
            try snapshot.select(sql, isLimited: isLimited) { try body(snapshot, $0, $1) }
        }
    }

    private static func refusal(_ limit: Int, _ what: String) -> Failure {
        Failure(.tooBusy, "\(limit) \(what) are running already", hint: "Try again in a moment.")
    }
}

/// The schema of the model that was seen last, so that not every connection builds its own.
final class SchemaCache: Sendable {
    private let latest = Monitor<(fingerprint: UInt64, schema: QuerySchema)?>(nil)

    func schema(for fingerprint: UInt64, model: () throws -> Model) rethrows -> QuerySchema {
        if let known = latest.withLock({ $0 }), known.fingerprint == fingerprint { return known.schema }
        let schema = QuerySchema(try model())
        latest.withLock { $0 = (fingerprint, schema) }
        return schema
    }
}
