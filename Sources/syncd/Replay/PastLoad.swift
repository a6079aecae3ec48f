import SyncEngine
import SyncdConfiguration
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdRuntime

/// What `refresh --from` and `replay` share: one feed, and a store that no daemon has.
struct PastLoad {
    private let configuration: Configuration
    private let feed: Feed

    /// It opens no store, so that a wrong command changes none.
    init(feed name: String, at destination: Destination) throws {
        guard let configuration = destination.configuration else { throw Self.daemonRuns }
        let feed = try configuration.feed(named: name)
        guard !feed.policy.hasParts else {
            throw CommandError.usage("the feed \(name) has `for_each` or `windows`, so no one file can stand for it")
        }
        self.configuration = configuration
        self.feed = feed
    }

    var keepsHistory: Bool { feed.policy.entities.contains { configuration.model.entities[$0].history != nil } }

    func run<Result>(isDryRun: Bool = false, _ body: (DocumentLoader) throws -> Result) throws -> Result {
        func load(into store: LockedStore) throws -> Result {
            try store.adopt()
            return try body(DocumentLoader(feed: feed, model: configuration.model, store: store.mirror.store))
        }
        if isDryRun { return try Scratch.withCopy(of: configuration, load) }
        guard case .local(let store) = try Writer(.configuration(configuration)) else { throw Self.daemonRuns }
        return try store.use { try load(into: store) }
    }

    /// `syncd refresh FEED --from FILE`
    static func refresh(_ invocation: Invocation) throws -> RefreshReport {
        guard let file = invocation.value(of: "from") else {
            throw CommandError.usage("--as-of needs --from", hint: "A server can only say what holds now.")
        }
        guard invocation.operands.count == 1 else { throw CommandError.usage("--from needs exactly one FEED") }
        let now = WallClock.now
        let time = try invocation.value(of: "as-of").map { try Timestamp.asked($0, now: now) }
        if let time, time > now { throw CommandError.usage("\(Timestamp.format(time)) is in the future") }
        let load = try PastLoad(feed: invocation.operands[0], at: Destination(invocation))
        if invocation.has("dry-run") { try Scratch.removeOnSignal() }
        return try load.run(isDryRun: invocation.has("dry-run")) { loader in
            if let time, let latest = try loader.store.latestHistory(of: loader.feed.policy), time <= latest {
                throw CommandError.usage(
                    "\(Timestamp.format(time)) is not after \(Timestamp.format(latest)), the last time in the history "
                        + "that \(loader.feed.name) writes to", hint: "Load the files oldest first, into a new store.")
            }
            let path = file == "-" ? "/dev/stdin" : file
            let comparison = invocation.has("diff") ? try StoreComparison(path: loader.store.path) : nil
            var report = RefreshReport(feeds: [
                loader.load(path, as: SavedDocument(time: time), force: invocation.has("force"))
            ])
            report.diffs = try comparison.map { [loader.feed.name: try $0.lines()] }
            return report
        }
    }

    private static let daemonRuns = CommandError(
        .failed, "saved documents cannot be loaded while a daemon runs on the store",
        hint: "Stop the daemon, and name the store's configuration with --config.")
}
