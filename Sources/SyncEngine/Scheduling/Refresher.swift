import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Carries out the refreshes that the scheduler decides on.
package protocol Refresher: Sendable {
    /// Blocks until the refresh has ended and been recorded.
    func refresh(_ order: RefreshOrder) -> FeedReport
    /// The report of a refresh that began at `moment`, with its held and denied rows counted anew.
    func recount(_ report: FeedReport, began moment: Int64) -> FeedReport
}

package struct RefreshOrder: Sendable {
    package let feed: String
    package let isForced: Bool
    package let began: Int64
    package let cancellation: Cancellation
    package let progress: @Sendable (Progress) -> Void
    /// Called between the fetch and the merge.
    package var awaitTurn: @Sendable () -> Void
}
