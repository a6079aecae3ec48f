import Glibc
import Synchronization

/// An event that happens once. Any number of threads can wait for it, each also watching a peer, at no cost in CPU.
package final class Latch: Sendable {
    /// A pipe, which hangs up on all who poll it when its writing end closes.
    private let reading: Int32
    private let writing: Atomic<Int32>

    package init() throws(SystemError) {
        var ends: [Int32] = [-1, -1]
        try systemCall("create a pipe") { pipe(&ends) }
        for end in ends { _ = fcntl(end, F_SETFD, FD_CLOEXEC) }
        reading = ends[0]
        writing = Atomic(ends[1])
    }

    deinit {
        open()
        close(reading)
    }

    /// Stands in for a client, which has left once the latch is open. It is valid while the latch lives.
    package var peer: Peer { Peer(descriptor: reading) }

    package func open() {
        let end = writing.exchange(-1, ordering: .relaxed)
        if end >= 0 { close(end) }
    }

    /// Returns when it is open, when the peer has left, when the time is up, or on a signal. True if it is open.
    package func wait(timeout: Duration, watching peer: Peer?) -> Bool {
        var watched = [reading, peer?.descriptor ?? -1].map { pollfd(fd: $0, events: 0, revents: 0) }
        watched[1].events = peer?.departure ?? 0
        poll(&watched, 2, Int32(clamping: max(0, timeout.microseconds + 999) / 1000))
        return watched[0].revents != 0
    }
}
