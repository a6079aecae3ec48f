import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdQueryServer

extension Command {
    static let runs = Command(
        name: "runs", summary: "List the latest refreshes, newest first",
        details: "The last \(Run.limit) of each feed are kept. A stretch of unchanged ones is one entry.",
        operands: [Operand("FEED", .any, completion: .feed)], options: [.json, .socket],
        examples: [
            Example("See when each feed last changed or failed", "syncd runs"),
            Example("The reports of one feed", "syncd runs quakes --json"),
        ]
    ) { invocation in
        let json = try runs(of: invocation.operands, at: Destination(invocation))
        if invocation.has("json") { try Console.print(json: json) } else { try printRuns(json) }
        return .done
    }

    private static func runs(of feeds: [String], at destination: Destination) throws -> [UInt8] {
        if let daemon = try? destination.daemon() {
            return try daemon.body(of: Request(route: ["_runs"], parameters: feeds.map { ("feed", $0) }))
        }
        let store = try destination.configuration.flatMap { try StoreReader.open($0.storePath) }
        return try runsJSON(of: feeds, among: destination.configuration?.feeds.map(\.name) ?? [], in: store)
    }
}

/// The answer of `runs --json` and `GET /_runs`. Without `feeds`, it has those of all the known ones.
func runsJSON(of feeds: [String], among known: [String], in store: StoreReader?) throws -> [UInt8] {
    let wanted = Set(try Scheduler.select(feeds, among: known))
    var entries: [UInt8] = []
    try store?.read { view in
        try view.forEachRun(of: wanted.count == 1 ? wanted.first : nil) { run in
            guard wanted.contains(run.feed), case .object(let report) = try JSONLiteral(parsing: run.report) else {
                return
            }
            var members: [JSONLiteral.Member] = [
                .init(name: "name", value: .string(run.feed)),
                .init(name: "started", value: .string(Timestamp.format(run.started))),
                .init(name: "count", value: .integer(run.count)),
            ]
            members += report.filter { $0.name != "name" }
            if !entries.isEmpty { entries.append(UInt8(ascii: ",")) }
            entries += JSONLiteral.object(members).bytes
        }
    }
    entries.insert(contentsOf: "{\"runs\":[".utf8, at: 0)
    entries += "]}".utf8
    return entries
}

private struct RunList: Decodable {
    struct Entry: Decodable {
        private enum CodingKeys: CodingKey { case started, count }

        let started: String
        let count: Int
        let report: FeedReport

        init(from decoder: any Decoder) throws {
            let members = try decoder.container(keyedBy: CodingKeys.self)
            started = try members.decode(String.self, forKey: .started)
            count = try members.decode(Int.self, forKey: .count)
            report = try FeedReport(from: decoder)
        }
    }

    let runs: [Entry]
}

private func printRuns(_ json: [UInt8]) throws {
    guard let runs = JSONLiteral.decode(RunList.self, from: json)?.runs else {
        throw CommandError(.failed, "the answer is no list of runs")
    }
    guard !runs.isEmpty else { return Console.tell("There has been no refresh yet.") }
    try Console.print(
        lines: runs.map { run in
            var line = "\(run.started.prefix(19))Z  \(Wording.summary(of: run.report))"
            if run.count > 1 { line += "; \(run.count) times in a row" }
            if !run.report.warnings.isEmpty { line += "; \(Wording.count(run.report.warnings.count, "warning"))" }
            return line
        })
}
