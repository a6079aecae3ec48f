import SyncdCSQLite

extension Connection {
    /// Leaves `-wal` and `-shm` in place at the close. A reader who cannot write the directory needs them.
    package func keepWALFiles() {
        var keep: Int32 = 1
        sqlite3_file_control(handle, "main", SQLITE_FCNTL_PERSIST_WAL, &keep)
    }

    /// Copies the WAL into the store and empties it, unless a reader is still using it.
    @discardableResult
    package func emptyWALIfIdle() -> Bool {
        sqlite3_busy_timeout(handle, 20)
        defer { sqlite3_busy_timeout(handle, Self.busyMilliseconds) }
        return sqlite3_wal_checkpoint_v2(handle, "main", SQLITE_CHECKPOINT_TRUNCATE, nil, nil) == SQLITE_OK
    }

    /// Absolute, and without symbolic links. Its WAL files are named after it.
    package var filePath: String { String(cString: sqlite3_db_filename(handle, "main")) }

    /// How many pages it has had to read since the last call.
    package func takeCacheMisses() -> Int {
        var (count, highest): (Int32, Int32) = (0, 0)
        sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_MISS, &count, &highest, 1)
        return Int(count)
    }

    package func releaseCachedPages() { sqlite3_db_release_memory(handle) }

    /// Copies one snapshot, page by page, so that rowids stay as they are.
    package func copy(to destination: Connection) throws(SQLiteError) {
        guard let backup = sqlite3_backup_init(destination.handle, "main", handle, "main") else {
            throw SQLiteError(on: destination.handle)
        }
        let status = sqlite3_backup_step(backup, -1)
        sqlite3_backup_finish(backup)
        guard status == SQLITE_DONE else {
            throw SQLiteError(code: status, message: String(cString: sqlite3_errstr(status)))
        }
        try checkUndisturbed()
    }
}
