import Glibc

/// The other end of a connected socket, whose descriptor something else owns.
package struct Peer: Sendable {
    let descriptor: Int32

    package init(descriptor: Int32) { self.descriptor = descriptor }

    /// Its user, as of `connect`. Nil over TCP.
    package var userID: UInt32? {
        guard isUnix else { return nil }
        var credentials: (process: pid_t, user: uid_t, group: gid_t) = (0, 0, 0)
        var size = socklen_t(MemoryLayout.size(ofValue: credentials))
        return getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 ? credentials.user : nil
    }

    package var hasLeft: Bool {
        var watched = pollfd(fd: descriptor, events: departure, revents: 0)
        return poll(&watched, 1, 0) > 0
    }

    /// What to poll for. On a Unix socket, one that has only stopped sending has not left. TCP does not tell the two apart.
    var departure: Int16 { isUnix ? 0 : Self.stoppedSending }

    /// `POLLRDHUP`, which Glibc's module lacks.
    private static let stoppedSending: Int16 = 0x2000

    private var isUnix: Bool {
        var address = sockaddr()
        var size = socklen_t(MemoryLayout<sockaddr>.size)
        return getsockname(descriptor, &address, &size) == 0 && address.sa_family == AF_UNIX
    }
}
