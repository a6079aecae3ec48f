import SyncEngine
import SyncdLocalStore
import SyncdModel
import SyncdPosix

extension Command {
    static let replay = Command(
        name: "replay", summary: "Load each commit of a file as a refresh at its date",
        details: """
            PATH is the file within the repository, and each of its versions is the feed's whole snapshot. Run again, \
            it takes only the newer commits. No daemon may run on the store.
            """,
        operands: [Operand("FEED", completion: .feed), Operand("PATH", completion: .file)],
        options: [Option(name: "git", value: "REPOSITORY", completion: .file, help: "The repository; by default .")],
        examples: [Example("Load years of scraping", "syncd replay fires --git ../fire-history incidents.json")]
    ) { invocation in
        let load = try PastLoad(feed: invocation.operands[0], at: Destination(invocation))
        try Scratch.removeOnSignal()
        return try Scratch.withDirectory { directory in
            let commits = try FileCommits(
                of: invocation.operands[1], in: invocation.value(of: "git") ?? ".", directory: directory)
            if !load.keepsHistory {
                Console.warn("no entity of this feed has `keep_history`, so no earlier version will be kept")
            }
            return try load.run { loader in
                var replay = try Replay(commits, into: loader)
                return try replay.run()
            }
        }
    }
}

private struct Replay {
    /// What says that the store or the machine failed, and not the document.
    private static let fatalCodes: [Failure.Code] = [.store, .diskFull, .system, .modelChanged, .cancelled]
    private static let progressInterval = Duration.seconds(5)

    private let commits: FileCommits
    private let loader: DocumentLoader
    private let unread: ArraySlice<FileCommits.Commit>
    /// The time that the commit before the next one was given.
    private var previous: Int64?
    private var (loaded, skipped) = (0, 0)
    private var isPartial = false
    private var totals: [String: Counts] = [:]
    private var lastTold = ThisProcess.uptime

    init(_ commits: FileCommits, into loader: DocumentLoader) throws {
        self.commits = commits
        self.loader = loader
        let bookmark = try loader.store.bookmark(of: loader.feed.name, path: commits.path)
        let last = commits.all.lastIndex { $0.id == bookmark?.commit }
        unread = commits.all[(last.map { $0 + 1 } ?? 0)...]
        previous = last == nil ? nil : bookmark?.time
    }

    mutating func run() throws -> ExitStatus {
        if let first = unread.first, let latest = try loader.store.latestHistory(of: loader.feed.policy),
            time(of: first) <= latest
        {
            throw CommandError.usage(
                "the history that \(loader.feed.name) writes to goes on to \(Timestamp.format(latest)), so "
                    + "\(first.label) cannot be added to it", hint: "Replay into a new store, before any refresh.")
        }
        let (commits, unread) = (commits, unread)
        try commits.read(unread) { try take($0, from: $1) }
        let summary = "\(loader.feed.name): loaded \(Wording.count(loaded, "commit"))"
        let parts = [summary + (skipped > 0 ? " and skipped \(skipped)" : "")] + Wording.changes(totals)
        try Console.print(lines: [parts.joined(separator: "; ")])
        return skipped > 0 || isPartial ? .partial : .done
    }

    private func time(of commit: FileCommits.Commit) -> Int64 { max(commit.time, previous.map { $0 + 1 } ?? .min) }

    private mutating func take(_ commit: FileCommits.Commit, from file: String?) throws {
        // It gets no bookmark: its date would carry every later commit into the future too.
        guard commit.time <= WallClock.now else { return skip(commit, because: "its date is in the future") }
        let bookmark = Bookmark(path: commits.path, commit: commit.id, time: time(of: commit))
        previous = bookmark.time
        let document = SavedDocument(time: bookmark.time, bookmark: bookmark)
        guard let report = file.map({ loader.load($0, as: document, force: true) }) else {
            skip(commit, because: "\(commits.path) is gone")
            return try loader.store.save(bookmark, of: loader.feed.name)
        }
        if let error = report.error {
            guard !Self.fatalCodes.contains(error.code) else { throw error }
            skip(commit, because: error.message)
            return try loader.store.save(bookmark, of: loader.feed.name)
        }
        add(report, of: commit)
    }

    private mutating func skip(_ commit: FileCommits.Commit, because reason: String) {
        skipped += 1
        Console.warn("\(commit.label) is skipped: \(reason)")
    }

    private mutating func add(_ report: FeedReport, of commit: FileCommits.Commit) {
        loaded += 1
        isPartial = isPartial || report.isPartial
        for (name, counts) in report.entities {
            totals[name, default: Counts()].inserted += counts.inserted
            totals[name, default: Counts()].updated += counts.updated
            totals[name, default: Counts()].deleted += counts.deleted
        }
        // What is amiss in the configuration would be the same for every commit.
        let warnings = loaded + skipped == unread.count ? report.warnings : []
        for line in warnings + (report.isPartial ? Wording.problems(of: report, limit: 1) : []) {
            Console.warn("\(commit.label): \(line)")
        }
        guard StandardStream.error.isTerminal, ThisProcess.uptime - lastTold > Self.progressInterval else { return }
        lastTold = ThisProcess.uptime
        Console.tell("\(loader.feed.name): at \(commit.label), \(loaded + skipped) of \(unread.count)")
    }
}
