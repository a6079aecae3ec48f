import SyncEngine
import SyncdJSONStream
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

extension Command {
    static let refresh = Command(
        name: "refresh", summary: "Fetch feeds now, and report what changed",
        details: "Without a FEED it takes all of them. Each feed is stored whole or not at all.",
        operands: [Operand("FEED", .any, completion: .feed)],
        options: [
            Option(name: "force", help: "Ignore validators, cursors and the shrink guard"),
            Option(
                name: "from", value: "FILE", completion: .file,
                help: "Read FILE, or - for standard input, in place of the FEED's request"),
            Option(name: "as-of", value: "TIME", help: "With --from, record the changes at TIME and not now"),
            .dryRun("Refresh a temporary copy of the store instead"),
            Option(name: "diff", help: "With --dry-run, list the rows that would change"),
            Option(name: "verbose", letter: "v", help: "Tell of each request, retry and wait"), .json, .socket,
        ],
        examples: [
            Example("Refresh every feed", "syncd refresh"),
            Example("See what one feed would change", "syncd refresh quakes --dry-run --diff"),
        ]
    ) { invocation in
        guard invocation.has("dry-run") || !invocation.has("diff") else {
            throw CommandError.usage("--diff needs --dry-run", hint: "syncd log tells what a real refresh changed.")
        }
        guard !invocation.has("verbose") || !invocation.has("from") else {
            throw CommandError.usage("--verbose tells of requests, and --from makes none")
        }
        let report =
            try invocation.has("from") || invocation.has("as-of")
            ? PastLoad.refresh(invocation) : RefreshCommand(invocation).run(at: Destination(invocation))
        for feed in report.feeds {
            if feed.error != nil {
                Console.tell("syncd: " + Wording.summary(of: feed), level: .error)
            } else if !invocation.has("json") {
                try ignoringClosedPipe { try Console.print(lines: [Wording.summary(of: feed)]) }
                try ignoringClosedPipe { try report.printDiff(of: feed.name) }
            }
            let problems = invocation.has("json") ? [] : Wording.problems(of: feed, limit: 10)
            for line in feed.warnings + problems { Console.warn("\(feed.name): \(line)") }
        }
        if invocation.has("json") { try ignoringClosedPipe { try Console.print(json: report.jsonBytes) } }
        if invocation.has("dry-run"), !invocation.has("json") { Console.tell("Dry run: nothing was stored.") }
        return report.feeds.contains { $0.error != nil }
            ? .failed : report.feeds.contains(where: \.isPartial) ? .partial : .done
    }
}

/// The exit status still has to say how the refresh went.
private func ignoringClosedPipe(_ write: () throws -> Void) throws {
    do {
        try write()
    } catch  where CommandError(error).status == .done {
        return
    }
}

struct RefreshCommand {
    var feeds: [String] = []
    var isForced = false
    var isDryRun = false
    var wantsDiff = false
    /// Where the lines of `--verbose` go.
    var trace: Trace.Output?

    var listener: Activities.Listener? { trace.map { Trace.listener(of: feeds, output: $0) } }

    /// On a store that no daemon has, or on a copy.
    func run(on store: LockedStore, showsProgress: Bool) throws -> RefreshReport {
        for feed in try store.adopt().abandoningFeeds {
            Console.warn(
                "the feed \(feed) is gone, and the rows that only it sent stay until `syncd delete` removes them")
        }
        let recorder = wantsDiff ? DiffRecorder(store.mirror) : nil
        let scheduler = try Scheduler(.oneShot, refresher: recorder ?? store.mirror)
        defer { scheduler.stop(waiting: .seconds(1)) }
        scheduler.configure(store.configuration.feeds, model: store.configuration.model, records: [])
        func refresh() throws -> RefreshReport {
            var report = try store.mirror.activities.telling(listener) { try scheduler.refresh(feeds, force: isForced) }
            report.diffs = recorder?.diffs
            return report
        }
        return try showsProgress && trace == nil
            ? ProgressLine.show({ .init(scheduler.progress) }, during: refresh) : refresh()
    }

    fileprivate func run(at destination: Destination) throws -> RefreshReport {
        ThisProcess.raiseFileLimit()
        if let configuration = destination.configuration {
            _ = try Scheduler.select(feeds, among: configuration.feeds.map(\.name))
            destination.wakeDaemon()
            // The daemon has the secrets, but only this process can try out a file that the daemon has not loaded.
            if isDryRun {
                try Scratch.removeOnSignal()
                if try destination.daemon()?.runs(configuration) != true {
                    return try Scratch.withCopy(of: configuration) { try run(on: $0, showsProgress: true) }
                }
            }
        }
        switch try Writer(destination) {
        case .local(let store) where isDryRun:
            return try store.use {
                try Scratch.withCopy(of: store.configuration) { try run(on: $0, showsProgress: true) }
            }
        case .local(let store):
            return try store.use { try run(on: store, showsProgress: true) }
        case .daemon(let daemon):
            if let configuration = destination.configuration, try !daemon.runs(configuration) {
                Console.warn(
                    "the daemon has not loaded what \(configuration.path) says now; run syncd reload, or send it SIGHUP"
                )
            }
            return try run(through: daemon)
        }
    }

    private func run(through daemon: DaemonClient) throws -> RefreshReport {
        let names: [(name: String, value: String?)] = feeds.map { ("feed", $0) }
        let switches: [(name: String, value: String?)] = [
            ("force", isForced ? "true" : nil), ("dry_run", isDryRun ? "true" : nil),
            ("_diff", wantsDiff ? "true" : nil), ("_verbose", trace == nil ? nil : "true"),
        ]
        let request = Request(method: "POST", route: ["_refresh"], parameters: names + switches)
        if let trace { return try RefreshReport(packed: TraceStream.read(request, from: daemon, output: trace)) }
        let progress = Request(route: ["_progress"], parameters: names)
        return try ProgressLine.show {
            try? daemon.decode(ProgressLine.Sample.self, from: progress, timeout: .seconds(1))
        } during: {
            try RefreshReport(packed: daemon.body(of: request))
        }
    }
}

extension RefreshCommand {
    fileprivate init(_ invocation: Invocation) {
        self.init(
            feeds: invocation.operands, isForced: invocation.has("force"), isDryRun: invocation.has("dry-run"),
            wantsDiff: invocation.has("diff"))
        if invocation.has("verbose") { trace = { Console.tell($0) } }
    }
}
