import SyncdPosix

/// What one refresh of a feed leaves to the next within a process. None of it is stored.
package final class FetchMemory: Sendable {
    /// When `rate` allows the next request.
    let nextTurn = Monitor(ContinuousClock.now)
    private let pauseEnd = Monitor(ContinuousClock.now)
    /// The tokens that the latest refresh has used, and whether it failed.
    private let latest = Monitor((tokens: [Token](), hasFailed: false))

    package init() {}

    /// What is left of the pause that the server asked for during the latest refresh.
    package var askedPause: Duration { max(.zero, pauseEnd.withLock { $0 - .now }) }

    func notePause(_ duration: Duration) { pauseEnd.withLock { $0 = max($0, .now + duration) } }

    func noteUse(of token: Token) {
        latest.withLock { $0.tokens = $0.tokens.filter { $0 !== token && $0.isGood } + [token] }
    }

    func noteFailure() { latest.withLock { $0.hasFailed = true } }

    /// A refresh starts with the token of the one before only if that worked and the token is known to last.
    /// Some servers refuse a stale token with a 403 or a login page.
    func beginRefresh() {
        pauseEnd.withLock { $0 = .now }
        latest.withLock { latest in
            for token in latest.tokens where latest.hasFailed || !token.isLasting { token.spend() }
            latest = ([], false)
        }
    }
}
