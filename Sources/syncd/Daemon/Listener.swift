import Glibc
import SyncdPosix

/// The daemon's socket: its own, or the one that systemd passed.
struct Listener: Sendable {
    let socket: File
    let path: String
    /// The file that this process made. Systemd's must stay as it is.
    private let inode: ino_t?

    init(passed: (socket: File, path: String)) { (socket, path, inode) = (passed.socket, passed.path, nil) }

    /// The caller holds the store's lock, so no daemon of this store is about to listen.
    init(path: String, mode: UInt32, owner: stat) throws {
        try FileSystem.makeDirectories(FileSystem.directory(of: path))
        if let found = try FileSystem.status(of: path, followingLinks: false) {
            guard found.st_mode & S_IFMT == S_IFSOCK else {
                throw CommandError(
                    .failed, "\(path) is there and is no socket", hint: "Move it, or set another socket.")
            }
            guard try DaemonClient.first(listeningAt: [path]) == nil else {
                throw CommandError(
                    .failed, "another process is already listening at \(path)", hint: "Stop it, or set another socket.")
            }
            try systemCall("remove the stale socket \(path)") { unlink(path) }
        }
        socket = try UnixSocket.listen(at: path, mode: mode)
        // If root is killed, the store's owner has to be able to find the socket stale.
        if geteuid() == 0, owner.st_uid != 0 { lchown(path, owner.st_uid, owner.st_gid) }
        self.path = FileSystem.resolved(path)
        inode = try FileSystem.status(of: path, followingLinks: false)?.st_ino
    }

    var isPassed: Bool { inode == nil }

    func setMode(_ mode: UInt32) { if isOurs { chmod(path, mode) } }

    func remove() { if isOurs { unlink(path) } }

    private var isOurs: Bool {
        inode != nil && (try? FileSystem.status(of: path, followingLinks: false))?.st_ino == inode
    }
}
