import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// A store and the feeds that fill it. One refresh takes its basis, fetches, merges and records the attempt.
package final class Mirror: Refresher {
    private struct State {
        var model = Model(entities: [])
        var feeds: [String: Feed] = [:]
        /// The fetches under way, so that a changed feed can start over.
        var fetches: [String: Cancellation] = [:]
        var memories: [String: FetchMemory] = [:]
        var isAdopting = false
    }

    /// How often one refresh starts over because the model or the feed changed under it.
    private static let restartLimit = 5

    package let store: Store
    private let environment: [String: String]
    private let tokens: TokenCache
    private let state = Monitor(State())

    /// `original` is the path of the store that this one is a copy of, beside which refresh tokens are kept.
    package init(store: Store, environment: [String: String], original: String? = nil) {
        tokens = TokenCache(storePath: original ?? store.path)
        self.store = store
        self.environment = environment
    }

    /// Brings the store to `setup`. If that is refused, the earlier model and feeds stay.
    @discardableResult
    package func adopt(_ setup: Store.Setup, feeds: [Feed], allowLoss: Bool = false) throws(Failure) -> Migration {
        state.wait { state -> Void? in
            guard !state.isAdopting else { return nil }
            state.isAdopting = true
            return ()
        }
        defer { state.update { $0.isAdopting = false } }
        let migration = try store.adopt(setup, allowLoss: allowLoss)
        let outdated = state.withLock { state in
            let feeds = Dictionary(feeds.map { ($0.name, $0) }) { first, _ in first }
            state.memories = state.memories.filter { feeds[$0.key]?.request == state.feeds[$0.key]?.request }
            defer { (state.model, state.feeds) = (setup.model, feeds) }
            return state.fetches.filter { feeds[$0.key] != state.feeds[$0.key] }.values
        }
        for fetch in outdated { fetch.cancel() }
        return migration
    }

    package func refresh(_ order: RefreshOrder) -> FeedReport {
        let start = ThisProcess.uptime
        var report = FeedReport(name: order.feed)
        for _ in 0...Self.restartLimit {
            report = FeedReport(name: order.feed)
            do {
                try attempt(order, into: &report)
                break
            } catch {
                report.error = error
                guard [.modelChanged, .cancelled].contains(error.code), !order.cancellation.isCancelled else { break }
            }
        }
        report.seconds = Double((ThisProcess.uptime - start).microseconds / 1000) / 1000
        report.askedPause = state.withLock { $0.memories[order.feed]?.askedPause } ?? .zero
        // Being stopped says nothing about the feed.
        if report.error == nil || !order.cancellation.isCancelled { record(&report, began: order.began) }
        return report
    }

    package func recount(_ report: FeedReport, began moment: Int64) -> FeedReport {
        guard let standing = try? store.standing(of: report.name) else { return report }
        var settled = report
        settled.take(standing: standing)
        if settled != report { record(&settled, began: moment) }
        return settled
    }

    private func attempt(_ order: RefreshOrder, into report: inout FeedReport) throws(Failure) {
        let cancellation = Cancellation()
        defer { state.withLock { $0.fetches[order.feed] = nil } }
        let (fetcher, basis) = try begin(order.feed, cancellation: cancellation)
        let latest = Monitor(Progress())
        do {
            try order.cancellation.during {
                defer { latest.withLock { (report.pages, report.bytes) = ($0.pages, $0.bytes) } }
                let harvest = try fetcher.fetch(
                    basis: basis, force: order.isForced, now: order.began, cancellation: cancellation
                ) { rejection in
                    (report.rejected, report.problems) = (rejection.records, rejection.problems)
                } progress: { progress in
                    latest.withLock { $0 = progress }
                    order.progress(progress)
                }
                latest.withLock { ($0.pages, $0.bytes) = (harvest.pages, harvest.bytes) }
                report.warnings = harvest.warnings
                order.awaitTurn()
                do {
                    report.take(
                        try store.merge(
                            harvest.spool, basis: basis, now: order.began, force: order.isForced,
                            cancellation: cancellation))
                } catch {
                    // They say why a refresh failed whose records were rejected.
                    (report.rejected, report.problems) = (harvest.spool.rejected, harvest.spool.problems)
                    throw error
                }
            } onCancel: {
                cancellation.cancel()
            }
        } catch {
            throw error as? Failure ?? Failure(.store, "\(error)")
        }
    }

    /// The feed and its basis are taken under one lock, so that both are of the same model.
    private func begin(_ name: String, cancellation: Cancellation) throws(Failure) -> (Fetcher, FetchBasis) {
        let begun = state.wait { state -> Result<(Fetcher, FetchBasis), Failure>? in
            guard !state.isAdopting else { return nil }
            guard let feed = state.feeds[name] else { return .failure(.feedRemoved) }
            state.fetches[name] = cancellation
            let memory = state.memories[name] ?? FetchMemory()
            state.memories[name] = memory
            let fetcher = Fetcher(
                feed: feed, model: state.model, spoolDirectory: FileSystem.directory(of: store.path),
                environment: environment, memory: memory, tokens: tokens)
            return Result { () throws(Failure) in (fetcher, try store.basis(for: name)) }
        }
        return try begun.get()
    }

    private func record(_ report: inout FeedReport, began moment: Int64) {
        guard report.error != .feedRemoved else { return }
        do {
            try store.recordAttempt(
                feed: report.name, at: moment, error: report.error, isUnchanged: report.status == .unchanged,
                report: report.json.bytes)
        } catch {
            if report.error == nil { report.warnings.append("the refresh is stored, but its report is not: \(error)") }
        }
    }
}

extension Failure {
    static let feedRemoved = Failure(.noSuchFeed, "the feed is no longer in the configuration")
}

extension Failure.Code {
    package static let noSuchFeed = Self(rawValue: "no_such_feed")
    /// The machine is out of something, such as threads.
    package static let system = Self(rawValue: "system")
}
