import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// How a feed stands. Moments are microseconds since 1970.
package struct FeedStatus: Sendable, Equatable {
    package enum State: String, Sendable, CaseIterable, Decodable { case never, fresh, stale, failing }

    package let name: String
    package let every: Duration
    package var rows = 0
    package var lastSuccess: Int64?
    package var lastAttempt: Int64?
    /// Nil where no daemon runs.
    package var nextAttempt: Int64?
    package var failuresInARow = 0
    package var error: Failure?
    package var lastReport: FeedReport?
    /// The time since a refresh last ended well.
    package var age: Duration?
    package var faults = FeedFaults()
    /// Nil where no daemon runs.
    package var activity: Activity?

    package init(feed: Feed, record: FeedRecord?, now: Int64) {
        (name, every) = (feed.name, feed.every)
        guard let record else { return }
        (rows, lastSuccess, lastAttempt) = (record.rows, record.lastSuccess, record.lastAttempt)
        (failuresInARow, error) = (record.failuresInARow, record.error)
        lastReport = record.lastReport.flatMap { JSONLiteral.decode(FeedReport.self, from: $0) }
        let took = error == nil ? min(max(lastReport?.seconds ?? 0, 0), 1e9) : 0
        age = lastSuccess.map { max(.microseconds(now) - .microseconds($0) - .seconds(took), .zero) }
    }

    package var warnings: [String] {
        (faults.warnings + (faults.isChanged ? [] : lastReport?.warnings ?? [])).withoutRepeats()
    }

    package var state: State {
        guard error == nil else { return .failing }
        guard let age else { return .never }
        return age > every * 2 ? .stale : .fresh
    }
}
