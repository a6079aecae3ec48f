import Glibc
import SyncdModel
import SyncdPosix
import SyncdSQLite

/// The store's files, as its writer has them open.
struct OpenFiles: Sendable {
    static let walLimit = 8 << 20
    /// A read of this process that takes longer is an export, and the writer goes on without emptying the WAL.
    private static let patience = Duration.seconds(10)

    private let walPath: String
    private let inodes: [(path: String, inode: ino_t)]

    /// The connection must have read the store, since only that opens the WAL.
    init(of connection: Connection) {
        let path = connection.filePath
        walPath = path + "-wal"
        inodes = [path, walPath, path + "-shm"].compactMap { path in
            (try? FileSystem.status(of: path)).map { (path, $0.st_ino) }
        }
    }

    /// Throws once a write would go into a file that no other program sees.
    func checkPresent() throws(Failure) {
        for (path, inode) in inodes {
            var status = stat()
            guard stat(path, &status) == 0 ? status.st_ino != inode : errno == ENOENT else { continue }
            throw Failure(
                .store, "\(path) was removed or replaced while in use",
                hint: "Stop syncd before you move or remove the store's files.")
        }
    }

    /// Gives back what a large transaction took.
    ///
    /// The WAL can be emptied only while no reader needs it, and reads that overlap leave no such moment by chance.
    /// Once those that see an older commit have ended it can be copied, and the reads that begin after that do
    /// without it. So two waits are enough, and no reader is held up.
    func tidy(_ connection: Connection, readers: ReadPool?) {
        var status = stat()
        guard stat(walPath, &status) == 0, status.st_size > Self.walLimit else { return }
        defer { connection.releaseCachedPages() }
        // SQLite has few slots for readers, and a new one that has to share an old one's costs a further wait.
        for _ in 0..<4 {
            if connection.emptyWALIfIdle() { return }
            guard readers?.awaitCurrentReads(timeout: Self.patience) == true else { break }
        }
        if readers != nil { connection.emptyWALIfIdle() }
    }
}
