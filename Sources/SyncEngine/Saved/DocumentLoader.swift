import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Refreshes a feed from files that stand in for its request. Nothing else may write to the store meanwhile.
package struct DocumentLoader {
    package let feed: Feed
    package let store: Store
    private let model: Model

    /// The store has adopted the model and the feed.
    package init(feed: Feed, model: Model, store: Store) {
        self.feed = feed
        self.model = model
        self.store = store
    }

    /// With `force` the shrink guard is off. A file that fails says nothing about the feed, so its state stays.
    package func load(_ path: String, as document: SavedDocument, force: Bool) -> FeedReport {
        let (start, now) = (ThisProcess.uptime, WallClock.now)
        var report = FeedReport(name: feed.name)
        var order = FetchOrder(now: now)
        order.isForced = true
        let resources = FetchResources(directory: FileSystem.directory(of: store.path), environment: [:])
        var spool: Spool?
        do throws(Failure) {
            let fetcher = try Fetcher(feed: feed(reading: path), model: model, order: order, resources: resources)
            defer { spool = spool ?? fetcher.rejected }
            let (basis, due) = try store.survey(feed.policy, model: model) { try ($0.basis, fetcher.dueParts(in: $0)) }
            let harvest = try fetcher.fetch(due)
            (report.pages, report.bytes, report.warnings) = (harvest.pages, harvest.bytes, harvest.warnings)
            spool = harvest.spool
            report.take(try store.merge(harvest.spool, basis: basis, now: now, force: force, saved: document))
        } catch {
            (report.error, report.rejected, report.problems) = (error, spool?.rejected ?? 0, spool?.problems ?? [])
        }
        report.take(time: ThisProcess.uptime - start)
        return report
    }

    /// The feed with its limits, but with no secret to read and no page to follow.
    private func feed(reading path: String) -> Feed {
        var request = RequestOptions(location: .file(Template(path)))
        request.timeout = feed.request.timeout
        request.maxBytes = feed.request.maxBytes
        request.maxTime = feed.request.maxTime
        var saved = Feed(policy: feed.policy, request: request, mapping: feed.mapping)
        saved.responses = feed.responses
        return saved
    }
}
