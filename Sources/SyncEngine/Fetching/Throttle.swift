import SyncdModel
import SyncdPosix

/// Spaces the requests of a refresh, on all its threads: by `rate`, and by what the server asks for.
final class Throttle: Sendable {
    private let spacing: Duration
    private let nextTurn: Monitor<ContinuousClock.Instant>
    private let pauseEnd = Monitor(ContinuousClock.now)

    /// `nextTurn` is when `rate` allows a request. A feed's refreshes share it.
    init(spacing: Duration?, nextTurn: Monitor<ContinuousClock.Instant> = Monitor(.now)) {
        (self.spacing, self.nextTurn) = (spacing ?? .zero, nextTurn)
    }

    func awaitTurn(before deadline: ContinuousClock.Instant, _ cancellation: Cancellation) throws(Failure) {
        while let earliest = takeTurn() {
            guard earliest <= deadline else {
                throw Failure(
                    .maxTime, "`rate` allows the next request only after max_time", hint: "Raise one of the two.")
            }
            guard cancellation.sleep(for: earliest - .now) else { throw .refreshCancelled }
        }
    }

    func hold(for duration: Duration) { pauseEnd.withLock { $0 = max($0, .now + duration) } }

    /// Nil if the turn is taken, and otherwise when to try again.
    private func takeTurn() -> ContinuousClock.Instant? {
        let pauseEnd = pauseEnd.withLock { $0 }
        return nextTurn.withLock { nextTurn in
            let (now, earliest) = (ContinuousClock.now, max(nextTurn, pauseEnd))
            guard now >= earliest else { return earliest }
            nextTurn = now + spacing
            return nil
        }
    }
}
