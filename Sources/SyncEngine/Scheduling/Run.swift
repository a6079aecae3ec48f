import SyncdPosix

/// One refresh of one feed, shared by all who asked for it before it began.
final class Run: Sendable {
    let feed: String
    private let outcome = Monitor<FeedReport?>(nil)

    init(feed: String) { self.feed = feed }

    var isFinished: Bool { outcome.withLock { $0 != nil } }

    func finish(_ report: FeedReport) { outcome.update { $0 = report } }

    func wait() -> FeedReport { outcome.wait { $0 } }

    func wait(atMost timeout: Duration) { _ = outcome.wait(timeout: timeout) { $0 } }
}

extension Run: Hashable {
    static func == (left: Run, right: Run) -> Bool { left === right }

    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// A run, and how it has to fit in with others.
struct Plan: Sendable {
    let run: Run
    /// Lower ones start first.
    let ticket: Int
    var scope = RefreshScope.whole
    var isForced = false
    /// When somebody asked for it. Nil if it only fell due.
    var askedAt: Duration?
    /// The feeds whose refreshes led to it.
    var causes: Set<String> = []
    /// Runs of the feeds that fill its parent.
    var fetchesAfter: Set<Run> = []
    /// Runs that were asked for along with it, come before it and share an entity with it.
    var mergesAfter: Set<Run> = []
}
