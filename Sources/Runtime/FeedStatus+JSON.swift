import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// The answer of `status --json` and `GET /_status`.
package func statusJSON(of feeds: [FeedStatus], version: Version?) -> JSONLiteral {
    .members(["version": .text(version?.description), "feeds": .array(feeds.map(\.json))])
}

extension FeedStatus {
    package var json: JSONLiteral {
        func moment(_ moment: Int64?) -> JSONLiteral { .text(moment.map(Timestamp.format)) }
        return .members([
            "name": .string(name), "state": .string(state.rawValue), "rows": .integer(rows),
            "last_success": moment(lastSuccess), "last_attempt": moment(lastAttempt),
            "next_attempt": moment(nextAttempt), "error": .failure(error), "last_report": lastReport?.json ?? .null,
        ])
    }
}
