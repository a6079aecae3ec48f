import Glibc
import SyncdPosix

/// Makes one process the store's writer. It is a file of its own, because closing the store's would drop SQLite's locks.
///
/// A daemon holds one byte for its whole life, and keeps its socket's path in the file. Whoever writes holds another.
/// A program with a container holds a third, and keeps its name in the file.
package final class StoreLock: Sendable {
    /// The store has a writer that is not worth waiting for.
    package struct Taken: Error, CustomStringConvertible {
        package let store: String
        package let writer: String

        package var description: String { "\(store) is being written by \(writer)" }
    }

    private static let daemonByte = 0
    private static let writerByte = 1
    private static let programByte = 2

    /// A waiting command cannot block on the lock, since a daemon may take it for good.
    package static let pollInterval = Duration.milliseconds(20)

    private let file: File
    private let store: String

    /// Creates what is missing of the directory, the lock and, for root, the store.
    package init(store path: String) throws(SystemError) {
        self.store = path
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
    package static func announcement(store: String) throws -> String? {
        do {
            let file = try File(path: FileSystem.resolved(store) + ".lock", flags: O_RDONLY | O_NONBLOCK)
            guard try file.isLocked(byte: daemonByte) else { return nil }
            return String(decoding: try file.readAll(limit: Int(PATH_MAX)), as: UTF8.self)
        } catch let error as SystemError where error.code == ENOENT {
            return nil
        }
    }

    /// Whom the store belongs to.
    package func owner() throws(SystemError) -> stat { try file.status() }

    package func tryToWrite() throws(SystemError) -> Bool { try file.tryLock(byte: Self.writerByte) }

    /// Throws `Taken` if a program has the store, since that may keep it for good.
    package func refuseIfInProgram() throws {
        guard try file.isLocked(byte: Self.programByte) else { return }
        let name = String(decoding: try file.bytes(at: 0, upTo: 100), as: UTF8.self)
        throw Taken(store: store, writer: name.isEmpty ? "another program" : name)
    }

    /// Throws `Taken` if the store has any other writer.
    func takeForThisProgram() throws {
        if let socket = try Self.announcement(store: store) {
            throw Taken(store: store, writer: socket.isEmpty ? "a daemon that is starting" : "the daemon at \(socket)")
        }
        guard try tryToWrite() else {
            try refuseIfInProgram()
            throw Taken(store: store, writer: "a syncd command")
        }
        let name = "the program \(FileSystem.name(of: FileSystem.resolved("/proc/self/exe"))) (process \(getpid()))"
        try systemCall("empty \(file.name)") { ftruncate(file.descriptor, 0) }
        try name.withSlice { try file.write($0, at: 0) }
        _ = try file.tryLock(byte: Self.programByte)
    }

    /// Gives up all that it holds, even while a child that is being started still shares the file.
    func release() { file.unlockAll() }

    package func tryToBeDaemon() throws -> Bool {
        try refuseIfInProgram()
        guard try file.tryLock(byte: Self.daemonByte) else { return false }
        try systemCall("empty \(file.name)") { ftruncate(file.descriptor, 0) }
        return true
    }

    /// Commands fall back on the configured path, so a full disk does not stop the daemon here.
    package func announce(socket path: String) { try? path.withSlice { try file.write($0, at: 0) } }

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
