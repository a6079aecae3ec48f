import SyncdModel
import SyncdPosix
import SyncdSQLite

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
        /// Moves on whenever the writer starts to wait.
        var round = 0
        /// How many of the reads under way began in an earlier round.
        var awaited = 0
    }

    private let path: String
    private let state = Monitor(State())
    private let schemas = SchemaCache()

    package init(path: String) { self.path = path }

    /// All that `body` reads is of one moment.
    package func read<Result>(_ body: (Snapshot) throws -> Result) throws -> Result {
        let taken: (snapshot: Snapshot?, round: Int)? = state.wait(timeout: Self.patience) { state in
            guard state.busy < Self.readerLimit else { return nil }
            state.busy += 1
            return (state.idle.popLast(), state.round)
        }
        guard let taken else { throw Self.refusal(Self.readerLimit, "queries") }
        var reusable = taken.snapshot
        defer {
            state.update { state in
                state.busy -= 1
                if taken.round < state.round { state.awaited -= 1 }
                if let reusable, state.idle.count < Self.idleLimit { state.idle.append(reusable) }
            }
        }
        let snapshot = try reusable ?? Snapshot(path: path, schemas: schemas)
        if !snapshot.connection.isUnlocked { reusable = snapshot }
        return try snapshot.hold(body)
    }

    /// Runs a caller's own `SELECT`, on a connection of its own that can do nothing else.
    /// `body` also gets the entities that it reads. With `isLimited`, no value may be longer than `sqlValueLimit`.
    package func read<Result>(
        sql: String, isLimited: Bool, _ body: (Snapshot, Rows, Set<Int>) throws -> Result
    ) throws -> Result {
        let admitted: Int? = state.wait(timeout: .seconds(1)) { state in
            guard state.busyWithSQL < Self.sqlLimit else { return nil }
            state.busyWithSQL += 1
            return state.round
        }
        guard let round = admitted else { throw Self.refusal(Self.sqlLimit, "SQL statements") }
        defer {
            state.update { state in
                state.busyWithSQL -= 1
                if round < state.round { state.awaited -= 1 }
            }
        }
        return try Snapshot(path: path, schemas: schemas).hold { snapshot in
            do {
                return try Heap.limited(toBytes: isLimited ? Snapshot.sqlMemoryLimit : nil) {
                    try snapshot.select(sql, isLimited: isLimited) { try body(snapshot, $0, $1) }
                }
            } catch let error as SQLiteError where error.isOutOfMemory && isLimited {
                throw Failure(
                    .tooLarge, "the statement needs more than \(Snapshot.sqlMemoryLimit >> 20) MiB of memory",
                    hint: "Ask for rows, and not for one large value.")
            }
        }
    }

    /// Waits for the end of the reads that are under way, and holds up no others. It gives false if there are none or
    /// they take too long. A read that has once outlasted the wait is not waited for again.
    func awaitCurrentReads(timeout: Duration) -> Bool {
        let hasBegun = state.withLock { state in
            guard state.awaited == 0 else { return false }
            state.round += 1
            state.awaited = state.busy + state.busyWithSQL
            return state.awaited > 0
        }
        return hasBegun && state.wait(timeout: timeout) { $0.awaited == 0 ? true : nil } == true
    }

    /// Closes the connections that no read is using.
    package func closeIdle() { state.withLock { $0.idle = [] } }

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
