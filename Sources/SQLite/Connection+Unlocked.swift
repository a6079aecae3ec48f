import Glibc
import SyncdCSQLite

// A WAL database needs its `-wal` and `-shm` files to be read under locks, and the last program to close it may have
// removed them. A user who cannot make them again can read the main file alone, which then holds everything. A writer
// may come meanwhile, so what is read counts only if the file is still the same afterwards.

/// A database's file as it was when it was opened.
struct UnlockedFile: Equatable {
    let path: String
    private let stamp: [Int]

    init?(path: String) {
        var status = stat()
        guard stat(path, &status) == 0 else { return nil }
        self.path = path
        stamp = [Int(truncatingIfNeeded: status.st_ino), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec]
    }
}

extension Connection {
    /// Opens the same file without locks, if `error` comes from WAL files that are missing and that hold nothing.
    package func reopenedWithoutLocks(after error: SQLiteError) throws(SQLiteError) -> Connection {
        let path = filePath
        var log = stat()
        guard [SQLITE_READONLY, SQLITE_CANTOPEN].contains(error.code & 0xff), let file = UnlockedFile(path: path),
            stat(path + "-wal", &log) != 0 || log.st_size == 0
        else { throw error }
        let escapes: [Unicode.Scalar: String] = ["%": "%25", "?": "%3f", "#": "%23"]
        let escaped = path.unicodeScalars.map { escapes[$0] ?? String($0) }.joined()
        let connection = try Connection(path: "file:\(escaped)?immutable=1", access: .read)
        connection.unlocked = file
        return connection
    }

    /// Such a connection sees no later commit, so it is good for one read.
    package var isUnlocked: Bool { unlocked != nil }

    /// Throws if what has been read without locks may mix two states of the file.
    package func checkUndisturbed() throws(SQLiteError) {
        guard let unlocked, UnlockedFile(path: unlocked.path) != unlocked else { return }
        throw SQLiteError(code: SQLITE_BUSY, message: "it changed while it was read; try again")
    }
}
