import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Refreshes as a mirror does, and notes the rows that each feed changes. For that, only one feed merges at a time.
package final class DiffRecorder: Refresher {
    /// The feed that merges, and the store as it was before.
    private typealias Turn = (feed: String, comparison: Result<StoreComparison, any Error>)

    private let mirror: Mirror
    private let turn = Monitor<Turn?>(nil)
    private let recorded = Monitor<[String: [UInt8]]>([:])

    package init(_ mirror: Mirror) { self.mirror = mirror }

    /// By feed, a line of JSON for each row.
    package var diffs: [String: [UInt8]] { recorded.withLock { $0 } }

    package func refresh(_ order: RefreshOrder) -> FeedReport {
        var watched = order
        watched.awaitTurn = { [self] in
            order.awaitTurn()
            turn.wait { turn -> Void? in
                if turn == nil { turn = (order.feed, Result { try StoreComparison(path: mirror.store.path) }) }
                return turn?.feed == order.feed ? () : nil
            }
        }
        var report = mirror.refresh(watched)
        turn.update { turn in
            guard let own = turn, own.feed == order.feed else { return }
            turn = nil
            do {
                let lines = try own.comparison.get().lines()
                recorded.withLock { $0[order.feed, default: []] += lines }
            } catch {
                report.error = report.error ?? Failure(.store, "the changed rows cannot be listed: \(error)")
            }
        }
        return report
    }

    package func pause(of feed: Feed) -> Duration { mirror.pause(of: feed) }

    package func recount(_ report: FeedReport, began moment: Int64) -> FeedReport {
        mirror.recount(report, began: moment)
    }
}
