import SyncdPosix

/// What a feed's refresh is doing now.
package enum Activity: Sendable, Equatable {
    case fetching
    /// For a rate limit or a retry, until this moment.
    case waiting(until: Int64)
    case storing
}

/// Follows the refreshes under way, for `syncd status` and `syncd refresh --verbose`.
package final class Activities: Sendable {
    package typealias Listener = @Sendable (_ feed: String, FetchEvent) -> Void

    private struct Running {
        var isStoring = false
        /// When the wait ends that holds up all its requests, and when that of one retry.
        var heldUntil: Int64 = 0
        var retriesAt: Int64 = 0
    }

    private let running = Monitor<[String: Running]>([:])
    private let listeners = Monitor((lastID: 0, all: [Int: Listener]()))

    package func activity(of feed: String) -> Activity? {
        guard let state = running.withLock({ $0[feed] }) else { return nil }
        let until = max(state.heldUntil, state.retriesAt)
        return state.isStoring ? .storing : until > WallClock.now ? .waiting(until: until) : .fetching
    }

    /// `listener` is called on the threads of the refreshes, for as long as `work` lasts.
    package func telling<Result>(_ listener: Listener?, during work: () throws -> Result) rethrows -> Result {
        let id = listeners.withLock {
            $0.lastID += 1
            $0.all[$0.lastID] = listener
            return $0.lastID
        }
        defer { listeners.withLock { $0.all[id] = nil } }
        return try work()
    }

    /// Gives `refresh` an order that tells of what it does.
    func following(_ order: RefreshOrder, _ refresh: (RefreshOrder) -> FeedReport) -> FeedReport {
        let feed = order.feed
        var followed = order
        followed.observer = { [self] event in
            note(event, of: feed)
            for listener in listeners.withLock({ Array($0.all.values) }) { listener(feed, event) }
        }
        followed.progress = { [self] progress in
            // With `recurse`, another round may follow a merge.
            running.withLock { $0[feed]?.isStoring = false }
            order.progress(progress)
        }
        followed.awaitTurn = { [self] in
            running.withLock { $0[feed] = Running(isStoring: true) }
            order.awaitTurn()
        }
        running.withLock { $0[feed] = Running() }
        defer { running.withLock { $0[feed] = nil } }
        return refresh(followed)
    }

    private func note(_ event: FetchEvent, of feed: String) {
        running.withLock { running in
            switch event {
            case .request: running[feed]?.retriesAt = 0
            case .retry(_, let wait): running[feed]?.retriesAt = WallClock.now + wait.microseconds
            case .wait(_, let wait): running[feed]?.heldUntil = WallClock.now + wait.microseconds
            }
        }
    }
}
