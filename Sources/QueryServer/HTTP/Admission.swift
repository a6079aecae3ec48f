import Glibc
import SyncdPosix
import Synchronization

/// Decides which connections may read, so that clients take neither each other's place nor the feeds' descriptors.
///
/// A connection past the limit is an extra. It can still reach the daemon's own routes, or be refused in words.
final class Admission: Sendable {
    final class Client: Sendable {
        fileprivate let descriptor: Int32
        /// In microseconds of uptime. It is the largest number while a request is being answered.
        fileprivate let idleSince = Atomic(ThisProcess.uptime.microseconds)
        fileprivate let isAdmitted = Atomic(false)

        fileprivate init(descriptor: Int32) { self.descriptor = descriptor }

        func beginAnswer() { idleSince.store(.max, ordering: .relaxed) }

        func endAnswer() { idleSince.store(ThisProcess.uptime.microseconds, ordering: .relaxed) }
    }

    private struct Clients {
        var admitted: [Int32: Client] = [:]
        var extras: [Int32: Client] = [:]
    }

    let limit: Int
    /// How many more connections there is room for. Half of it is for those that have been closed and linger.
    let margin: Int
    /// An admitted client that has been idle for so long gives way to one that has a request.
    private let patience: Duration
    private let clients = Monitor(Clients())

    init(limit: Int, patience: Duration) {
        (self.limit, self.patience, margin) = (limit, patience, max(8, limit / 10))
    }

    /// The descriptor must stay open until `remove`.
    func add(descriptor: Int32) -> Client {
        let client = Client(descriptor: descriptor)
        clients.withLock { clients in
            guard clients.admitted.count >= limit else { return Self.admit(client, to: &clients) }
            if clients.extras.count >= margin / 2 { Self.closeIdlest(of: &clients.extras, idleFor: .zero) }
            clients.extras[descriptor] = client
        }
        return client
    }

    func remove(_ client: Client) {
        clients.withLock { clients in
            clients.admitted[client.descriptor] = nil
            clients.extras[client.descriptor] = nil
        }
    }

    /// Whether it has a place, or can be given one now.
    func admits(_ client: Client) -> Bool {
        if client.isAdmitted.load(ordering: .relaxed) { return true }
        return clients.withLock { clients in
            if clients.admitted.count >= limit { Self.closeIdlest(of: &clients.admitted, idleFor: patience) }
            guard clients.admitted.count < limit else { return false }
            Self.admit(client, to: &clients)
            return true
        }
    }

    private static func admit(_ client: Client, to clients: inout Clients) {
        clients.extras[client.descriptor] = nil
        clients.admitted[client.descriptor] = client
        client.isAdmitted.store(true, ordering: .relaxed)
    }

    private static func closeIdlest(of group: inout [Int32: Client], idleFor time: Duration) {
        let times = group.values.map { (since: $0.idleSince.load(ordering: .relaxed), descriptor: $0.descriptor) }
        guard let idlest = times.min(by: { $0.since < $1.since }),
            idlest.since <= (ThisProcess.uptime - time).microseconds
        else { return }
        shutdown(idlest.descriptor, Int32(SHUT_RDWR))
        group[idlest.descriptor] = nil
    }
}
