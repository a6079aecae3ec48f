import SyncdLocalStore
import SyncdPosix

/// Ends a query that runs too long, whose client has left, or whose server stops.
/// It is what keeps a reader from holding the store's log open without end.
final class Deadline: Allowance {
    /// A long export is not a runaway: each row of the answer earns this much more time.
    static let timePerRow = Duration.microseconds(100)

    /// The outermost rows written so far.
    @exclusivity(unchecked) var rows = 0
    private let limit: Duration?
    private let earnsTime: Bool
    private let peer: Peer?
    private let shutdown: Cancellation?
    /// From the first check, which a quick query never gets to.
    private var times: (start: SuspendingClock.Instant, nextLook: SuspendingClock.Instant)?

    init(_ limit: Duration?, earnsTime: Bool = false, peer: Peer? = nil, shutdown: Cancellation? = nil) {
        self.limit = limit
        self.earnsTime = earnsTime
        self.peer = peer
        self.shutdown = shutdown
    }

    func check() throws(RequestError) {
        let now = SuspendingClock.now
        if let times, now < times.nextLook { return }
        let start = times?.start ?? now
        times = (start, now + .milliseconds(20))
        guard shutdown?.isCancelled != true else { throw RequestError(.stopping, "syncd is stopping") }
        guard now == start || peer?.hasLeft != true else { throw RequestError(.tooSlow, "the client has left") }
        guard let limit, now - start > limit + Self.timePerRow * (earnsTime ? rows : 0) else { return }
        throw RequestError(
            .tooSlow, "the query was stopped at its time limit of \(Double(limit.microseconds) / 1e6) s",
            hint: "Narrow it, or add what it filters on to the entity's indexes.")
    }
}
