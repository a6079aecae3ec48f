import HTTPClient
import Model
import Posix

/// Spaces the requests of a refresh, on all its threads: by `rate`, and by what the server asks for.
final class Throttle: Sendable {
    private let spacing: Duration
    private let earliest = Monitor(ContinuousClock.now)

    init(spacing: Duration?) { self.spacing = spacing ?? .zero }

    func awaitTurn(_ cancellation: Cancellation) throws(Failure) {
        while true {
            let wait = earliest.withLock { earliest in
                let now = ContinuousClock.now
                guard now >= earliest else { return earliest - now }
                earliest = now + spacing
                return .zero
            }
            if wait == .zero { return }
            guard cancellation.sleep(for: wait) else { throw .refreshCancelled }
        }
    }

    func hold(for duration: Duration) { earliest.withLock { $0 = max($0, .now + duration) } }
}
