import SyncEngine
import SyncdLocalStore
import SyncdPosix

/// Logs the refreshes that matter, and counts all of them since the daemon started.
final class RefreshHistory: Sendable {
    struct Totals {
        var refreshes: [FeedReport.Status: Int] = [:]
        var bytes = 0
        var changes = Counts()
        /// What was last wrong short of a failure. It is logged again only when it changes.
        fileprivate var complaint: String?
    }

    /// A refresh below this leaves too little memory behind to be worth giving back.
    private static let trimBytes = 64 << 10

    private let feeds = Monitor<[String: Totals]>([:])

    var totals: [String: Totals] { feeds.withLock { $0 } }

    func note(_ report: FeedReport, earlierFailures: Int) {
        let details = (report.warnings + Wording.problems(of: report, limit: 1)).joined(separator: "; ")
        let complaint = "\(report.rejected) \(report.denied) \(details)"
        let isNews = feeds.withLock { feeds in
            var totals = feeds[report.name] ?? Totals()
            defer { feeds[report.name] = totals }
            totals.refreshes[report.status, default: 0] += 1
            totals.bytes += report.bytes
            for counts in report.entities.values {
                totals.changes.inserted += counts.inserted
                totals.changes.updated += counts.updated
                totals.changes.deleted += counts.deleted
            }
            defer { totals.complaint = complaint }
            return totals.complaint == nil || (totals.complaint != complaint && !details.isEmpty)
        }
        let line = Wording.summary(of: report) + (details.isEmpty ? "" : "; \(details)")
        let hasRecovered = earlierFailures > 0 && report.lastingError == nil
        if let error = report.error {
            if error.code != .cancelled { Log.write(.error, line) }
        } else if isNews || report.status == .updated || hasRecovered {
            let recovery = hasRecovered ? "; recovered after \(Wording.count(earlierFailures, "failure"))" : ""
            Log.write(report.isPartial || !report.warnings.isEmpty ? .warning : .info, line + recovery)
        }
        if report.bytes >= Self.trimBytes || report.status == .updated { ThisProcess.releaseFreeMemory() }
    }
}
