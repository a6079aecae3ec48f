import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// The start of a full pass over a feed, for `syncd fetch`. It writes nothing but a replaced refresh token.
package struct Preview {
    private var feed: Feed
    private let model: Model
    private let resources: FetchResources
    private let parents: Store?

    /// `parents` is a store that has adopted the feed. Only one whose `for_each` names an entity needs it.
    package init(feed: Feed, model: Model, resources: FetchResources, parents: Store?) {
        (self.feed, self.model, self.resources, self.parents) = (feed, model, resources, parents)
        self.feed.mapping.loads = Array(feed.mapping.loads.prefix(1))
    }

    /// The columns of the rows: all but the derived ones, which only the store works out.
    package var columns: [Column] {
        model.columns(of: entity).filter { $0.attribute.derived == nil }
    }

    private var entity: Int { feed.mapping.maps[feed.mapping.loads[0].map].entity }

    /// The first `limit` records as rows, each an object, and what a refresh would report of their pages.
    package func rows(limit: Int) -> (rows: [JSONLiteral], report: FeedReport) {
        var report = FeedReport(name: feed.name)
        var fetcher: Fetcher?
        do {
            let (made, due) = try begin(limit: limit)
            fetcher = made
            let harvest = try made.fetch(due)
            (report.rejected, report.cleared) = (harvest.spool.rejected, harvest.spool.cleared)
            (report.problems, report.warnings) = (harvest.spool.problems, harvest.warnings)
            if feed.hasParts { report.parts = made.counts }
            return (try SpooledRows(entity: entity, model: model).first(limit, in: harvest.spool, of: columns), report)
        } catch {
            report.error = error as? Failure ?? Failure(.store, "\(error)")
            report.problems = fetcher?.rejected?.problems ?? []
            return ([], report)
        }
    }

    /// The first response's body, decompressed and without secrets.
    package func readBody(_ consume: (ByteSlice) throws -> Void) throws {
        let (fetcher, due) = try begin(limit: 1)
        let (body, redactor) = try fetcher.firstBody(of: due)
        try redactor.read(body, consume)
    }

    private func begin(limit: Int) throws(Failure) -> (Fetcher, DueParts) {
        var order = FetchOrder(now: WallClock.now)
        (order.isForced, order.recordLimit) = (true, limit)
        let fetcher = try Fetcher(feed: feed, model: model, order: order, resources: resources)
        if let parents {
            return (fetcher, try parents.survey(feed.policy, model: model) { try fetcher.dueParts(in: $0) })
        }
        do {
            return (fetcher, try fetcher.dueParts(in: nil))
        } catch {
            throw error as? Failure ?? Failure(.source, "\(error)")
        }
    }
}
