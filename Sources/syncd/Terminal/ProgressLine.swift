import SyncEngine
import SyncdPosix

/// How far a refresh has come, as one line on standard error that is redrawn and then erased.
enum ProgressLine {
    /// All the feeds under way, added up.
    struct Sample: Codable, Sendable {
        var feeds: [String] = []
        var pages = 0
        var bytes = 0
        var records = 0

        init(_ running: [(feed: String, progress: Progress)]) {
            for (feed, progress) in running {
                feeds.append(feed)
                pages += progress.pages
                bytes += progress.bytes
                records += progress.records
            }
        }
    }

    private static let interval = Duration.milliseconds(200)
    private static let erase = "\r\u{1b}[K"

    /// Draws nothing unless standard error is a terminal.
    static func show<Result>(
        _ sample: @escaping @Sendable () -> Sample?, during work: () throws -> Result
    ) rethrows -> Result {
        let terminal = StandardStream.error
        guard terminal.isTerminal, ThisProcess.variable("TERM") != "dumb" else { return try work() }
        let ended = Cancellation()
        let painter = try? Worker {
            // The rate is taken over the last two seconds.
            var recent = [(time: ThisProcess.uptime, bytes: 0)]
            while ended.sleep(for: interval) {
                guard let now = sample(), !now.feeds.isEmpty else { continue }
                let rate =
                    Double(max(now.bytes - recent[0].bytes, 0)) / ((ThisProcess.uptime - recent[0].time) / .seconds(1))
                recent = recent.suffix(9) + [(ThisProcess.uptime, now.bytes)]
                let line = [
                    "\(now.feeds.count > 2 ? "\(now.feeds.count) feeds" : now.feeds.joined(separator: ", ")): "
                        + Wording.count(now.pages, "page"),
                    Wording.size(now.bytes), Wording.count(now.records, "record"), "\(Wording.size(Int(rate)))/s",
                ].joined(separator: ", ")
                try? terminal.write(erase + line.visible.fitted(to: (terminal.columns ?? 80) - 1))
            }
            if recent.count > 1 { try? terminal.write(erase) }
        }
        defer {
            ended.cancel()
            painter?.join()
        }
        return try work()
    }
}
