import Glibc
import SyncdBytes
import SyncdModel
import SyncdPosix

extension File {
    /// Appends the next piece of what may be a pipe, or nothing at its end. The wait for it can be cancelled.
    func readWhenReady(into buffer: inout ByteBuffer, timeout: Duration, _ cancellation: Cancellation) throws {
        let start = ContinuousClock.now
        var watched = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        repeat {
            guard !cancellation.isCancelled else { throw Failure.refreshCancelled }
            guard try systemCall("read \(name)", { poll(&watched, 1, 50) }) == 0 else {
                try buffer.append(upTo: 1 << 16) { space in
                    try systemCall("read \(name)") { Glibc.read(descriptor, space.baseAddress, space.count) }
                }
                return
            }
        } while start.duration(to: .now) < timeout
        throw Failure(.timeout, "timed out: nothing came from \(name)", hint: "If it is slow, raise `timeout`.")
    }
}
