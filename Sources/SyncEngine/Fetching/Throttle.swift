import SyncdModel
import SyncdPosix

/// Spaces the requests of a refresh: by `rate`, and by what the server asks for.
final class Throttle: Sendable {
    struct Delay: Equatable {
        let end: ContinuousClock.Instant
        let reason: String
    }

    let quota: Quotas.Share?
    private let spacing: Duration
    private let nextTurn: Monitor<ContinuousClock.Instant>
    private let pauseEnd = Monitor(ContinuousClock.now)

    /// `nextTurn` is when `rate` allows a request. A feed's refreshes share it.
    init(spacing: Duration?, nextTurn: Monitor<ContinuousClock.Instant> = Monitor(.now), quota: Quotas.Share? = nil) {
        (self.spacing, self.nextTurn, self.quota) = (spacing ?? .zero, nextTurn, quota)
    }

    /// Nil if a request may go out now, and then it must.
    func takeTurn(before deadline: ContinuousClock.Instant) throws(Failure) -> Delay? {
        let now = ContinuousClock.now
        let pause = pauseEnd.withLock { $0 }
        if pause > now { return Delay(end: pause, reason: "the server asks for a pause") }
        // A reset that comes too late is not waited for, and the server may yet take the request.
        if let wait = quota?.wait, wait > .zero, now + wait < deadline {
            return Delay(end: now + wait, reason: "the server's rate limit is used up")
        }
        let turn = nextTurn.withLock { next -> ContinuousClock.Instant? in
            guard now >= next else { return next }
            next = now + spacing
            return nil
        }
        guard let turn else { return nil }
        guard turn <= deadline else {
            throw Failure(.maxTime, "`rate` allows the next request only after max_time", hint: "Raise one of the two.")
        }
        return Delay(end: turn, reason: "`rate` allows no request yet")
    }

    func hold(for duration: Duration) { pauseEnd.withLock { $0 = max($0, .now + duration) } }
}
