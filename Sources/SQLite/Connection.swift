import SyncdBytes
import SyncdCSQLite

/// One connection, used by one thread at a time.
package final class Connection {
    package enum Access { case read, write, create }

    let handle: OpaquePointer
    /// Set where it reads its file without locks.
    var unlocked: UnlockedFile?
    private var statements: [String: Statement] = [:]
    private static let statementCacheLimit = 512
    static let busyMilliseconds: Int32 = 5000

    package init(path: String, access: Access) throws(SQLiteError) {
        Heap.configured
        let flags =
            switch access {
            case .read: SQLITE_OPEN_READONLY
            case .write: SQLITE_OPEN_READWRITE
            case .create: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
            }
        var opened: OpaquePointer?
        guard sqlite3_open_v2(path, &opened, flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, nil) == SQLITE_OK,
            let opened
        else {
            defer { sqlite3_close(opened) }
            throw SQLiteError(on: opened)
        }
        handle = opened
        sqlite3_busy_timeout(handle, Self.busyMilliseconds)
        // Otherwise a quoted name that is unknown reads as a string.
        _ = syncd_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0)
        _ = syncd_db_config(handle, SQLITE_DBCONFIG_DQS_DDL, 0)
    }

    deinit {
        statements = [:]
        sqlite3_close_v2(handle)
    }

    package var isInTransaction: Bool { sqlite3_get_autocommit(handle) == 0 }

    /// How many rows the last statement wrote.
    package var changes: Int { Int(sqlite3_changes64(handle)) }

    /// Runs statements that take no values.
    package func execute(_ sql: String) throws(SQLiteError) {
        guard sqlite3_exec(handle, sql, nil, nil, nil) == SQLITE_OK else { throw SQLiteError(on: handle) }
    }

    package func prepare(_ sql: String) throws(SQLiteError) -> Statement {
        var prepared: OpaquePointer?
        guard sqlite3_prepare_v2(handle, sql, -1, &prepared, nil) == SQLITE_OK else { throw SQLiteError(on: handle) }
        guard let prepared else { throw SQLiteError(code: SQLITE_MISUSE, message: "there is no statement") }
        return Statement(owning: prepared)
    }

    /// The one statement for this text, reset. It cannot be used inside its own loop.
    package func cached(_ sql: String) throws(SQLiteError) -> Statement {
        if let statement = statements[sql] {
            statement.reset()
            return statement
        }
        if statements.count >= Self.statementCacheLimit { statements.removeAll() }
        let statement = try prepare(sql)
        statements[sql] = statement
        return statement
    }

    /// The first column of the first row.
    package func integer(_ sql: String) throws(SQLiteError) -> Int64? {
        let statement = try cached(sql)
        defer { statement.reset() }
        return try statement.nextRow() && !statement.isNull(0) ? statement.integer(0) : nil
    }

    private var hasWAL: Bool {
        guard let mode = try? cached("PRAGMA journal_mode") else { return false }
        defer { mode.reset() }
        return (try? mode.nextRow()) == true && mode.bytes(0).elementsEqual("wal".utf8)
    }

    /// Keeps all that `body` wrote or none of it (rule 1). With `commit: false` it keeps none.
    package func write<Result>(commit: Bool = true, _ body: () throws -> Result) throws -> Result {
        try execute("BEGIN IMMEDIATE")
        let gathered = hasWAL ? GatheredWrites(on: handle) : nil
        defer { withExtendedLifetime(gathered) {} }
        // After a full disk SQLite may have rolled back already, so ask first.
        defer {
            resetAllStatements()
            if isInTransaction { try? execute("ROLLBACK") }
        }
        let result = try body()
        if commit { try execute("COMMIT") }
        return result
    }

    /// A statement left in mid-result would hold its snapshot.
    package func resetAllStatements() {
        for statement in statements.values { statement.reset() }
    }
}
