import Glibc
import SyncdBytes
import SyncdModel
import SyncdPosix

/// A feed that is a file or a pipe.
struct LocalFile {
    /// A file can change again within one tick of its file system's clock, and the coarsest ticks are this long.
    static let settlingTime = Duration.seconds(2)
    private static let pieceSize = 1 << 16

    let path: String
    /// What changes whenever a regular file does. Nil for a pipe.
    let stamp: String?
    /// Whether the stamp is old enough to prove later that nothing has changed.
    let isSettled: Bool
    private let file: File
    private let opened: stat

    init(path: String, now: Int64 = WallClock.now) throws(SystemError) {
        self.path = path
        if path == "/dev/stdin" {
            // That name cannot be opened when standard input is a socket, or another user's pipe.
            file = File(owning: try systemCall("read standard input") { fcntl(0, F_DUPFD_CLOEXEC, 0) }, name: path)
        } else {
            // Else a named pipe would block here, beyond the reach of cancellation.
            file = try File(path: path, flags: O_RDONLY | O_NONBLOCK)
        }
        let status = try file.status()
        guard status.st_mode & S_IFMT != S_IFDIR else { throw SystemError(EISDIR, "read \(path)") }
        opened = status
        stamp = Self.stamp(of: status)
        let changed = max(status.st_mtim.tv_sec, status.st_ctim.tv_sec)
        isSettled = changed < (now - Self.settlingTime.microseconds) / 1_000_000
    }

    /// The file itself where it can be read in place, and otherwise a copy.
    func contents(_ context: FetchContext) throws -> any ByteSource {
        var piece = ByteBuffer()
        if stamp != nil {
            try file.read(at: 0, upTo: 1, into: &piece)
            if piece.slice.first != BodyWriter.gzipMark {
                try context.meter.add(bytes: opened.st_size)
                return file
            }
        }
        let writer = try context.makeWriter()
        var offset = 0
        repeat {
            piece.removeAll()
            if stamp != nil {
                try file.read(at: offset, upTo: Self.pieceSize, into: &piece)
            } else {
                try file.awaitInput(timeout: context.options.timeout, context.cancellation)
                try file.readNext(into: &piece)
            }
            offset += piece.count
            try writer.write(piece.slice)
        } while !piece.isEmpty
        try writer.finish()
        return writer.body
    }

    /// Half of a file that is being rewritten can be well-formed, above all as NDJSON.
    func checkUnchanged() throws {
        let now = try file.status()
        // Not the change time: renaming a new file over this one moves it, and leaves what was read intact.
        let contents = [opened, now].map { [$0.st_size, $0.st_mtim.tv_sec, $0.st_mtim.tv_nsec] }
        guard stamp != nil, contents[0] != contents[1] else { return }
        throw Failure(
            .source, "\(path) changed while it was read", hint: "Write it under another name, then rename it.")
    }

    private static func stamp(of status: stat) -> String? {
        // The files of /proc claim to be regular and empty, whatever they hold.
        guard status.st_mode & S_IFMT == S_IFREG, status.st_size > 0 else { return nil }
        let times = [status.st_mtim, status.st_ctim].map { "\($0.tv_sec).\($0.tv_nsec)" }
        return "\(status.st_ino) \(status.st_size) \(times[0]) \(times[1])"
    }
}
