import Glibc
import SyncdModel
import SyncdPosix

extension File {
    /// Waits until what may be a pipe has a piece to read, or has ended. Unlike a read, this can be cancelled.
    func awaitInput(timeout: Duration, _ cancellation: Cancellation) throws {
        let start = ContinuousClock.now
        var watched = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        repeat {
            guard !cancellation.isCancelled else { throw Failure.refreshCancelled }
            if try systemCall("read \(name)", { poll(&watched, 1, 50) }) > 0 { return }
        } while start.duration(to: .now) < timeout
        throw Failure(.timeout, "timed out: nothing came from \(name)", hint: "If it is slow, raise `timeout`.")
    }
}
