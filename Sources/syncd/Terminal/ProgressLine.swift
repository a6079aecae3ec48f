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
        /// Nil from a daemon that does not count parts.
        var parts: Int?
        var partsDue: Int?

        init(_ running: [(feed: String, progress: Progress)]) {
            for (feed, progress) in running {
                feeds.append(feed)
                pages += progress.pages
                bytes += progress.bytes
                records += progress.records
                (parts, partsDue) = ((parts ?? 0) + progress.parts, (partsDue ?? 0) + progress.partsDue)
            }
        }
    }

    private static let interval = Duration.milliseconds(200)
    private static let erase = "\r\u{1b}[K"

    /// Counts the parts, and estimates the time left from the pace at which they have ended since it first saw them.
    struct PartCounter {
        private var first: (time: Duration, parts: Int)?

        /// Empty where there are no parts.
        mutating func words(for sample: Sample, at time: Duration) -> String {
            guard let parts = sample.parts, let due = sample.partsDue, due > 0 else { return "" }
            // A feed that ends takes its parts out of the sum.
            let start = first.flatMap { $0.parts <= parts ? $0 : nil } ?? (time: time, parts: parts)
            first = start
            let (seconds, ended) = ((time - start.time) / .seconds(1), parts - start.parts)
            let counted = "\(parts) of \(Wording.count(due, "part")), "
            guard seconds >= 1, ended > 0, parts < due else { return counted }
            return counted + "about \(Wording.span(seconds: seconds * Double(due - parts) / Double(ended))) left, "
        }
    }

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
            var counter = PartCounter()
            while ended.sleep(for: interval) {
                guard let now = sample(), !now.feeds.isEmpty else { continue }
                let rate =
                    Double(max(now.bytes - recent[0].bytes, 0)) / ((ThisProcess.uptime - recent[0].time) / .seconds(1))
                recent = recent.suffix(9) + [(ThisProcess.uptime, now.bytes)]
                let parts = counter.words(for: now, at: ThisProcess.uptime)
                let line = [
                    "\(now.feeds.count > 2 ? "\(now.feeds.count) feeds" : now.feeds.joined(separator: ", ")): \(parts)"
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
