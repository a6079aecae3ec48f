import Glibc
import SyncdBytes
import SyncdCPosix

/// Standard output or standard error, without a buffer.
package struct StandardStream: Sendable {
    package static let output = StandardStream(descriptor: STDOUT_FILENO, name: "standard output")
    package static let error = StandardStream(descriptor: STDERR_FILENO, name: "standard error")

    private let descriptor: Int32
    private let name: String

    package var isTerminal: Bool { isatty(descriptor) == 1 }

    /// The width of its terminal.
    package var columns: Int? {
        let columns = Int(syncd_terminal_columns(descriptor))
        return columns > 0 ? columns : nil
    }

    /// Whether it is a pipe that nobody reads any more.
    package var isAbandoned: Bool {
        var request = pollfd(fd: descriptor, events: 0, revents: 0)
        return poll(&request, 1, 0) == 1
    }

    /// `device:inode`, as systemd spells it in `$JOURNAL_STREAM`.
    package var identity: String? {
        var found = stat()
        return fstat(descriptor, &found) == 0 ? "\(found.st_dev):\(found.st_ino)" : nil
    }

    package func write(_ bytes: ByteSlice) throws(SystemError) {
        var done = 0
        while done < bytes.count {
            let rest = bytes.part(done..<bytes.count).unsafeBytes
            do {
                done += try systemCall("write to \(name)") { Glibc.write(descriptor, rest.baseAddress, rest.count) }
            } catch  where error.code == EAGAIN {
                // Some parents hand down a pipe that does not block.
                var request = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
                poll(&request, 1, -1)
            }
        }
    }

    package func write(_ text: String) throws { try text.withSlice { try write($0) } }

    /// Keeps a file that is opened later from taking the place of a standard stream that was closed.
    package static func fillClosed() {
        for descriptor in STDIN_FILENO...STDERR_FILENO where fcntl(descriptor, F_GETFD) == -1 {
            _ = syncd_open("/dev/null", O_RDWR, 0)
        }
    }
}

extension Unicode.Scalar {
    /// The cells that it takes on a terminal.
    package var cellWidth: Int {
        guard !isASCII else { return 1 }
        let width = Int(syncd_character_width(value))
        return width < 0 ? 1 : width
    }
}
