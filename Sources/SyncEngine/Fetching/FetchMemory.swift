import SyncdPosix

/// What one refresh of a feed leaves to the next within a process. None of it is stored.
package final class FetchMemory: Sendable {
    let tokens = TokenSource()
    /// When `rate` allows the next request.
    let nextTurn = Monitor(ContinuousClock.now)
    private let pauseEnd = Monitor(ContinuousClock.now)

    package init() {}

    /// What is left of the pause that the server asked for during the latest refresh.
    package var askedPause: Duration { max(.zero, pauseEnd.withLock { $0 - .now }) }

    func notePause(_ duration: Duration) { pauseEnd.withLock { $0 = max($0, .now + duration) } }

    func forgetPause() { pauseEnd.withLock { $0 = .now } }
}
