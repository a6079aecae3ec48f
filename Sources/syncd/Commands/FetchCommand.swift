import SyncEngine
import SyncdBytes
import SyncdConfiguration
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

extension Command {
    static let fetch = Command(
        name: "fetch", summary: "Show a feed's first records as the map reads them",
        details: "It asks the server as a full pass would, for no more pages than it needs, and stores nothing.",
        operands: [Operand("FEED", completion: .feed)],
        options: [
            Option(name: "raw", help: "Print the body of the first response instead"),
            Option(name: "limit", value: "N", help: "Show N records and not \(FetchCommand.usualLimit)"),
            RowFormat.option,
        ],
        examples: [
            Example("Try out a map", "syncd fetch quakes --limit 3"),
            Example("See what the server sends", "syncd fetch quakes --raw"),
        ]
    ) { invocation in
        let configuration = try invocation.loadConfiguration()
        let command = try FetchCommand(invocation.operands[0], limit: invocation.value(of: "limit"), in: configuration)
        let daemon = try command.daemonWithCredentials()
        if daemon == nil { try Scratch.removeOnSignal() }
        guard !invocation.has("raw") else {
            guard !invocation.has("limit"), !invocation.has("format") else {
                throw CommandError.usage("--raw prints one body as it came, so it takes neither --limit nor --format")
            }
            var output = RawOutput()
            if let daemon {
                try daemon.send(command.request(isRaw: true), timeout: nil) { try output.write($0) }
            } else {
                try command.readBody { try output.write($0) }
            }
            if StandardStream.output.isTerminal { try output.finish() }
            return .done
        }
        let answer = try daemon?.decode(FetchCommand.Answer.self, from: command.request(isRaw: false)) ?? command.rows()
        let report = answer.report
        if report.error == nil { try RowFormat(invocation).print(answer.rows, columns: answer.columns) }
        if report.error != nil { Console.tell("syncd: " + Wording.summary(of: report), level: .error) }
        for line in report.warnings + Wording.problems(of: report, limit: Problem.reportLimit) {
            Console.warn("\(report.name): \(line)")
        }
        return report.error != nil ? .failed : report.isPartial ? .partial : .done
    }
}

struct FetchCommand {
    struct Answer: Decodable {
        let columns: [String]
        let rows: [JSONLiteral]
        let report: FeedReport

        var json: JSONLiteral { .members(["columns": .names(columns), "rows": .array(rows), "report": report.json]) }
    }

    static let usualLimit = 10
    /// The rows are held in memory.
    static let limits = 1...1_000_000

    private let feed: Feed
    private let limit: Int
    private let configuration: Configuration

    init(_ name: String, limit: String?, in configuration: Configuration) throws {
        let feed = try configuration.feed(named: name)
        guard let limit = limit.map({ Int($0) }) ?? Self.usualLimit, Self.limits.contains(limit) else {
            throw CommandError.usage("--limit takes a whole number from 1 to \(Self.limits.upperBound)")
        }
        (self.feed, self.limit, self.configuration) = (feed, limit, configuration)
    }

    func rows() throws -> Answer {
        try withPreview { preview in
            let (rows, report) = preview.rows(limit: limit)
            return Answer(columns: preview.columns.map(\.name), rows: rows, report: report)
        }
    }

    func readBody(_ consume: (ByteSlice) throws -> Void) throws { try withPreview { try $0.readBody(consume) } }

    /// Nil unless the feed needs a systemd credential that this process lacks, and a daemon runs.
    fileprivate func daemonWithCredentials() throws -> DaemonClient? {
        let needsOne = feed.request.secrets.contains { if case .credential = $0 { true } else { false } }
        guard needsOne, ThisProcess.variable("CREDENTIALS_DIRECTORY") == nil else { return nil }
        let destination = Destination.configuration(configuration)
        destination.wakeDaemon()
        guard let daemon = try destination.daemon() else { return nil }
        if try !daemon.runs(configuration) {
            Console.warn("the daemon has not loaded what \(configuration.path) says now; reload it with syncd reload")
        }
        return daemon
    }

    fileprivate func request(isRaw: Bool) -> Request {
        Request(
            method: "POST", route: ["_fetch"],
            parameters: [("feed", feed.name), ("limit", "\(limit)"), ("raw", isRaw ? "true" : nil)])
    }

    private func withPreview<Result>(_ body: (Preview) throws -> Result) throws -> Result {
        let resources = FetchResources(
            directory: Scratch.parent, environment: ThisProcess.environment,
            tokens: TokenCache(storePath: configuration.storePath))
        func preview(parents: Store?) -> Preview {
            Preview(feed: feed, model: configuration.model, resources: resources, parents: parents)
        }
        guard feed.forEach != nil else { return try body(preview(parents: nil)) }
        // The feed may be one that the store has not seen yet.
        return try Scratch.withCopy(of: configuration) { copy in
            try copy.adopt(allowLoss: true)
            return try body(preview(parents: copy.mirror.store))
        }
    }
}
