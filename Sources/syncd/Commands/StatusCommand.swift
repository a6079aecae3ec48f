import SyncEngine
import SyncdConfiguration
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

extension Command {
    static let status = Command(
        name: "status", summary: "Show each feed's freshness, rows, last error and next attempt",
        details: "A feed is never, fresh, stale (no success for twice its interval) or failing.",
        options: [.json, .socket],
        examples: [
            Example("See how the feeds stand", "syncd status"),
            Example("Ask a daemon, without a configuration", "syncd status --json --socket /run/syncd.sock"),
        ]
    ) { invocation in
        let json = try statusJSON(at: Destination(invocation))
        if invocation.has("json") {
            try Console.print(json: json)
        } else {
            try printStatus(JSONLiteral(parsing: json))
        }
        return .done
    }
}

extension FeedStatus {
    /// How the feeds stand where no daemon runs.
    static func stored(for configuration: Configuration) throws -> (feeds: [FeedStatus], version: Version?) {
        let stored = try StoreReader.open(configuration.storePath)?.read {
            (version: try $0.header().version, records: try $0.feedRecords())
        }
        let feeds = configuration.feeds.map { feed in
            FeedStatus(feed: feed, record: stored?.records.first { $0.name == feed.name }, now: WallClock.now)
        }
        return (feeds, stored?.version)
    }
}

private func statusJSON(at destination: Destination) throws -> [UInt8] {
    let request = Request(route: ["_status"])
    if let daemon = try? destination.daemon() { return try daemon.body(of: request) }
    let stored = try destination.configuration.map(FeedStatus.stored)
    return statusJSON(of: stored?.feeds ?? [], version: stored?.version).bytes
}

private func printStatus(_ status: JSONLiteral) throws {
    guard case .array(let feeds)? = status["feeds"] else { throw CommandError(.failed, "the status lists no feeds") }
    var table = Table(headings: ["feed", "state", "rows", "last success", "next attempt"])
    var errors: [String] = []
    for feed in feeds {
        func text(_ name: String) -> String { feed[name]?.scalarText ?? "" }
        func secondsUntil(_ name: String) -> Double? {
            Timestamp.parse(text(name)).map { Double($0 - WallClock.now) / 1e6 }
        }
        let success = secondsUntil("last_success").map { "\(Wording.span(seconds: -$0)) ago" } ?? "never"
        let next = secondsUntil("next_attempt").map { $0 > 0 ? "in \(Wording.span(seconds: $0))" : "now" }
        try table.add([
            .init(text("name")), .init(text("state")), .init(text("rows"), isNumber: true), .init(success),
            .init(next ?? "no daemon"),
        ])
        if let message = feed["error"]?["message"]?.scalarText { errors.append("\(text("name")): \(message)") }
    }
    try table.finish()
    if !errors.isEmpty { try Console.print(lines: [""] + errors) }
}
