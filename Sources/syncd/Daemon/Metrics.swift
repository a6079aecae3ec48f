import SyncEngine

/// `/_metrics`, in Prometheus's text format.
struct Metrics {
    static let contentType = "text/plain; version=0.0.4; charset=utf-8"

    private(set) var text = ""
    private let feeds: [FeedStatus]

    init(feeds: [FeedStatus], totals: [String: RefreshHistory.Totals]) {
        self.feeds = feeds
        text = "# HELP syncd_build_info The version that runs.\n# TYPE syncd_build_info gauge\n"
        text += "syncd_build_info{version=\"\(programVersion)\"} 1\n"
        func seconds(_ moment: Int64?) -> Double { Double(moment ?? 0) / 1e6 }
        add("fresh", "1 while the feed is fresh, else 0.") { $0.state == .fresh ? 1 : 0 }
        add("rows", "The rows that the feed lists.") { $0.rows }
        add("consecutive_failures", "Refreshes that failed since the last good one.") { $0.failuresInARow }
        add("last_success_timestamp_seconds", "When the last good refresh began, or 0.") { seconds($0.lastSuccess) }
        add("last_attempt_timestamp_seconds", "When the last refresh began, or 0.") { seconds($0.lastAttempt) }
        add("last_duration_seconds", "How long the last refresh took.") { $0.lastReport?.seconds ?? 0 }
        add("rejected_records", "Records that are rejected, and neither mended nor gone since.") { $0.faults.rejected }
        add("warnings", "The warnings that the feed has.") { $0.warnings.count }
        add("held_rows", "Rows that were held at the last refresh.") { $0.lastReport?.held ?? 0 }
        add("denied_rows", "Deletions that were denied at the last refresh.") { $0.lastReport?.denied ?? 0 }
        add("fetched_bytes_total", "Decoded bytes fetched.") { totals[$0.name]?.bytes ?? 0 }
        addSeries("refreshes_total", "Refreshes, by how they ended.") { feed in
            [FeedReport.Status.updated, .unchanged, .failed].map {
                (",status=\"\($0.rawValue)\"", totals[feed.name]?.refreshes[$0] ?? 0)
            }
        }
        addSeries("changed_rows_total", "Rows that refreshes changed.") { feed in
            let changes = totals[feed.name]?.changes ?? .init()
            return [("inserted", changes.inserted), ("updated", changes.updated), ("deleted", changes.deleted)].map {
                (",change=\"\($0)\"", $1)
            }
        }
    }

    private mutating func add<Number: Numeric>(_ name: String, _ help: String, value: (FeedStatus) -> Number) {
        addSeries(name, help) { [("", value($0))] }
    }

    private mutating func addSeries<Number: Numeric>(
        _ name: String, _ help: String, series: (FeedStatus) -> [(labels: String, value: Number)]
    ) {
        let metric = "syncd_feed_\(name)"
        text += "# HELP \(metric) \(help)\n# TYPE \(metric) \(name.hasSuffix("_total") ? "counter" : "gauge")\n"
        let escapes: [Unicode.Scalar: String] = ["\\": "\\\\", "\"": "\\\"", "\n": "\\n"]
        for feed in feeds {
            let label = feed.name.unicodeScalars.map { escapes[$0] ?? String($0) }.joined()
            for (labels, value) in series(feed) { text += "\(metric){feed=\"\(label)\"\(labels)} \(value)\n" }
        }
    }
}
