import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Carries out the refreshes that the scheduler decides on.
package protocol Refresher: Sendable {
    /// Blocks until the refresh has ended and been recorded.
    func refresh(_ order: RefreshOrder) -> FeedReport
    /// The report of a refresh that began at `moment`, with its held and denied rows counted anew.
    func recount(_ report: FeedReport, began moment: Int64) -> FeedReport
    /// How long it is until the feed's server takes requests again, if another feed has used them up.
    func pause(of feed: Feed) -> Duration
}

/// Which of a feed's parts a refresh is for. Each takes in those before it.
package enum RefreshScope: Sendable, Comparable {
    /// New parents, and those that a change of their row makes due.
    case news
    /// The parts that have failed.
    case retry
    /// All that are due. Only this confirms the feed.
    case whole
}

package struct RefreshOrder: Sendable {
    package let feed: String
    package let scope: RefreshScope
    package let isForced: Bool
    /// The uptime at which somebody asked for it. It does not wait for a rate limit that was used up before.
    package let askedAt: Duration?
    package let began: Int64
    package let cancellation: Cancellation
    package var progress: @Sendable (Progress) -> Void
    /// Called between the fetch and the merge.
    package var awaitTurn: @Sendable () -> Void
    package var observer: FetchObserver?
}
