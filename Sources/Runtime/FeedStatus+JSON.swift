import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// The answer of `status --json` and `GET /_status`.
package func statusJSON(of feeds: [FeedStatus], version: Version?) -> JSONLiteral {
    .members(["version": .text(version?.description), "feeds": .array(feeds.map(\.json))])
}

extension FeedStatus {
    /// How the feeds stand where no scheduler runs. `view` is nil before the first refresh.
    package static func stored(_ feeds: [Feed], in view: StoreView?) throws -> [FeedStatus] {
        let records = try view?.feedRecords() ?? []
        return try feeds.map { feed in
            var status = FeedStatus(feed: feed, record: records.first { $0.name == feed.name }, now: WallClock.now)
            status.faults = try view?.faults(of: feed.policy) ?? status.faults
            return status
        }
    }

    package var json: JSONLiteral {
        func moment(_ moment: Int64?) -> JSONLiteral { .text(moment.map(Timestamp.format)) }
        let doing: JSONLiteral =
            switch activity {
            case nil: .null
            case .fetching: .members(["doing": .string("fetching"), "until": .null])
            case .waiting(let until): .members(["doing": .string("waiting"), "until": moment(until)])
            case .storing: .members(["doing": .string("storing"), "until": .null])
            }
        return .members([
            "name": .string(name), "state": .string(state.rawValue), "rows": .integer(rows),
            "last_success": moment(lastSuccess), "last_attempt": moment(lastAttempt),
            "next_attempt": moment(nextAttempt), "error": .failure(error), "last_report": lastReport?.json ?? .null,
            "activity": doing, "rejected": .integer(faults.rejected),
            "rejections": .array(faults.rejections.map(JSONLiteral.problem)), "warnings": .names(warnings),
        ])
    }
}
