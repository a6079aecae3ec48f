import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// One try at one refresh: it finds the due parts, fetches them and merges them. With `recurse` it does so again until
/// no parent is new or gone.
struct Refresh {
    let feed: Feed
    let model: Model
    let order: RefreshOrder
    let store: Store
    let resources: FetchResources
    let memory: FetchMemory
    /// Cancelled also when the feed changes.
    let cancellation: Cancellation

    func run(into report: inout FeedReport) throws(Failure) {
        // Parents that change from here on stay noted, for the next refresh.
        let (basis, failedBefore) = try store.survey(feed.policy, model: model) {
            ($0.basis, order.scope == .news ? try $0.failedCount() : nil)
        }
        var fetching = FetchOrder(now: order.began)
        (fetching.scope, fetching.isForced, fetching.askedAt) = (order.scope, order.isForced, order.askedAt)
        (fetching.cancellation, fetching.observer, fetching.progress) = (cancellation, order.observer, order.progress)
        let fetcher = try Fetcher(
            feed: feed, model: model, order: fetching, resources: resources, memory: memory, basis: basis)
        report.warnings = fetcher.warnings
        defer {
            (report.pages, report.bytes) = (fetcher.progress.pages, fetcher.progress.bytes)
            if feed.hasParts { report.parts = fetcher.counts }
        }
        do throws(Failure) {
            while try !runRound(fetcher, basis: basis, into: &report) {}
        } catch {
            if let spool = fetcher.rejected {
                (report.rejected, report.problems) = (spool.rejected, spool.problems)
                if error.code == .rejected { try? store.noteRejections(in: spool, basis: basis) }
            }
            // Else the same parts would go first again, and the others never have their turn.
            try? store.noteTried(fetcher.triedInVain, basis: basis, at: order.began)
            try? fetcher.end(with: error)
            throw error
        }
        do {
            try fetcher.end(with: nil)
        } catch {
            report.warnings.append("the pages of the parts that failed could not be kept: \(error)")
        }
        let tried = fetcher.counts.fetched + fetcher.counts.failed
        report.isVoid =
            order.scope == .news && tried == 0 && report.entities.isEmpty && report.failedParts == failedBefore
    }

    /// Gives whether it was the last.
    private func runRound(_ fetcher: Fetcher, basis: FetchBasis, into report: inout FeedReport) throws(Failure) -> Bool
    {
        let (harvest, count) = try fetch(with: fetcher)
        report.warnings = (report.warnings + harvest.warnings).withoutRepeats()
        order.awaitTurn()
        let isLast = !feed.policy.recurses || count == 0
        do {
            let result = try store.merge(
                harvest.spool, basis: basis, now: order.began, force: order.isForced,
                confirms: isLast && order.scope == .whole, cancellation: cancellation)
            report.take(result)
            // Dropping the parts of parents that are gone may have taken further parents.
            return isLast && (!feed.policy.recurses || result.entities.values.allSatisfy { $0.deleted == 0 })
        } catch {
            // They say why a refresh failed whose records were rejected.
            (report.rejected, report.problems) = (harvest.spool.rejected, harvest.spool.problems)
            throw error
        }
    }

    /// The list of due parts ends with this call, which frees it for the merge.
    private func fetch(with fetcher: Fetcher) throws(Failure) -> (Harvest, count: Int) {
        let due = try store.survey(feed.policy, model: model) { try fetcher.dueParts(in: $0) }
        return (try fetcher.fetch(due), due.count)
    }
}
