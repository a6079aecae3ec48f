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
        guard let store = try StoreReader.open(configuration.storePath) else {
            return (try stored(configuration.feeds, in: nil), nil)
        }
        return try store.read { (try stored(configuration.feeds, in: $0), try $0.header().version) }
    }
}

private func statusJSON(at destination: Destination) throws -> [UInt8] {
    let request = Request(route: ["_status"])
    if let daemon = try? destination.daemon() { return try daemon.body(of: request) }
    let stored = try destination.configuration.map(FeedStatus.stored(for:))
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
            .init(activity(feed["activity"]) ?? next ?? "no daemon"),
        ])
        errors += complaints(of: feed).map { "\(text("name")): \($0)" }
    }
    try table.finish()
    if !errors.isEmpty { try Console.print(lines: [""] + errors) }
}

private func activity(_ activity: JSONLiteral?) -> String? {
    let until = activity?["until"]?.scalarText.flatMap { Timestamp.parse($0) }
    let rest = until.map { " for \(Wording.span(seconds: Double($0 - WallClock.now) / 1e6))" } ?? ""
    return activity?["doing"]?.scalarText.map { $0 + rest }
}

/// Its error, its warnings and the first of its rejected records.
private func complaints(of feed: JSONLiteral) -> [String] {
    func list<Item: Decodable>(_ name: String) -> [Item] {
        feed[name].flatMap { JSONLiteral.decode([Item].self, from: $0.bytes) } ?? []
    }
    var lines = [feed["error"]?["message"]?.scalarText].compactMap(\.self)
    lines += list("warnings").map { (warning: String) in "warning: " + warning }
    let rejections: [Problem] = list("rejections")
    let shown = rejections.prefix(5).map { "rejected " + Wording.line(for: $0) }
    let more = (feed["rejected"]?.scalarText.flatMap { Int($0) } ?? 0) - shown.count
    return lines + shown + (more > 0 ? ["and \(Wording.count(more, "more rejected record"))"] : [])
}
