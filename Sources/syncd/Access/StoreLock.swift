import Glibc
import SyncdPosix

/// Makes one process the store's writer. It is a file of its own, because closing the store's would drop SQLite's locks.
///
/// A daemon holds one byte for its whole life, and keeps its socket's path in the file. Whoever writes holds another.
final class StoreLock: Sendable {
    private static let daemonByte = 0
    private static let writerByte = 1

    /// A waiting command cannot block on the lock, since a daemon may take it for good.
    static let pollInterval = Duration.milliseconds(20)

    private let file: File

    /// Creates what is missing of the directory, the lock and, for root, the store.
    init(store path: String) throws(SystemError) {
        let store = FileSystem.resolved(path)
        let directory = FileSystem.directory(of: store)
        try FileSystem.makeDirectories(directory)
        let existing = try FileSystem.status(of: store)
        if let existing, existing.st_mode & S_IFMT == S_IFDIR { throw SystemError(EISDIR, "open the store \(path)") }
        let owner = existing == nil ? try FileSystem.status(of: directory) : existing
        if let owner, existing != nil || (geteuid() == 0 && owner.st_uid != 0) {
            // SQLite gives its other files the owner and mode of the store.
            if existing == nil { try Self.create(store, like: owner, mode: owner.st_mode & 0o644) }
            try Self.create(store + ".lock", like: owner, mode: owner.st_mode & (existing == nil ? 0o644 : 0o666))
        }
        file = try File(path: store + ".lock", flags: O_RDWR | O_CREAT | O_NOFOLLOW, mode: 0o644)
    }

    /// What the store's daemon has said of its socket, which is empty while it starts. Nil if no daemon runs.
    static func announcement(store: String) throws -> String? {
        do {
            let file = try File(path: FileSystem.resolved(store) + ".lock", flags: O_RDONLY | O_NONBLOCK)
            guard try file.isLocked(byte: daemonByte) else { return nil }
            return String(decoding: try file.readAll(limit: Int(PATH_MAX)), as: UTF8.self)
        } catch let error as SystemError where error.code == ENOENT {
            return nil
        }
    }

    /// Whom the store belongs to.
    func owner() throws(SystemError) -> stat { try file.status() }

    func tryToWrite() throws(SystemError) -> Bool { try file.tryLock(byte: Self.writerByte) }

    func tryToBeDaemon() throws(SystemError) -> Bool {
        guard try file.tryLock(byte: Self.daemonByte) else { return false }
        try systemCall("empty \(file.name)") { ftruncate(file.descriptor, 0) }
        return true
    }

    /// Commands fall back on the configured path, so a full disk does not stop the daemon here.
    func announce(socket path: String) { try? path.withSlice { try file.write($0, at: 0) } }

    /// What root creates goes to the store's owner, or the service could not open it.
    private static func create(_ path: String, like owner: stat, mode: UInt32) throws(SystemError) {
        let file: File
        do {
            file = try File(path: path, flags: O_WRONLY | O_CREAT | O_EXCL, mode: 0o600)
        } catch  where error.code == EEXIST {
            return
        }
        if geteuid() == 0 {
            try systemCall("set the owner of \(path)") { fchown(file.descriptor, owner.st_uid, owner.st_gid) }
        }
        try systemCall("set the mode of \(path)") { fchmod(file.descriptor, mode | 0o600) }
    }
}
