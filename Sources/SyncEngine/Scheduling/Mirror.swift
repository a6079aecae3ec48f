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
    package let activities = Activities()
    private let resources: FetchResources
    private let state = Monitor(State())

    /// `original` is the path of the store that this one is a copy of, beside which refresh tokens are kept.
    package init(store: Store, environment: [String: String], original: String? = nil) {
        self.store = store
        resources = FetchResources(
            directory: FileSystem.directory(of: store.path), environment: environment,
            tokens: TokenCache(storePath: original ?? store.path), store: store)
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
            return state.fetches.filter { name, _ in
                state.feeds[name].flatMap { feeds[name]?.fetchesAlike($0) } != true
            }.values
        }
        for fetch in outdated { fetch.cancel() }
        ResumeFile.removeAll(store: store.path, but: feeds.filter { $0.resume != nil }.map(\.name))
        return migration
    }

    package func refresh(_ order: RefreshOrder) -> FeedReport { activities.following(order, carryOut) }

    private func carryOut(_ order: RefreshOrder) -> FeedReport {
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
        report.take(time: ThisProcess.uptime - start)
        report.askedPause = state.withLock { $0.memories[order.feed]?.askedPause } ?? .zero
        if let policy = state.withLock({ $0.feeds[order.feed]?.policy }) {
            report.add(lasting: (try? store.warnings(of: policy)) ?? [])
        }
        // Being stopped says nothing about the feed.
        if !report.isVoid, report.error == nil || !order.cancellation.isCancelled {
            record(&report, began: order.began)
        }
        return report
    }

    package func recount(_ report: FeedReport, began moment: Int64) -> FeedReport {
        guard let standing = try? store.standing(of: report.name) else { return report }
        var settled = report
        settled.take(standing: standing)
        if settled != report { record(&settled, began: moment) }
        return settled
    }

    package func pause(of feed: Feed) -> Duration {
        resources.quotas.isEmpty ? .zero : Quotas.Key(feed).map { resources.quotas.wait(for: $0) } ?? .zero
    }

    private func attempt(_ order: RefreshOrder, into report: inout FeedReport) throws(Failure) {
        defer { state.withLock { $0.fetches[order.feed] = nil } }
        let refresh = try begin(order)
        do {
            try order.cancellation.during {
                try refresh.run(into: &report)
            } onCancel: { [cancellation = refresh.cancellation] in
                cancellation.cancel()
            }
        } catch {
            throw error as? Failure ?? Failure(.store, "\(error)")
        }
    }

    private func begin(_ order: RefreshOrder) throws(Failure) -> Refresh {
        let begun = state.wait { state -> Result<Refresh, Failure>? in
            guard !state.isAdopting else { return nil }
            guard let feed = state.feeds[order.feed] else { return .failure(.feedRemoved) }
            let (memory, cancellation) = (state.memories[feed.name] ?? FetchMemory(), Cancellation())
            (state.memories[feed.name], state.fetches[feed.name]) = (memory, cancellation)
            return .success(
                Refresh(
                    feed: feed, model: state.model, order: order, store: store, resources: resources, memory: memory,
                    cancellation: cancellation))
        }
        return try begun.get()
    }

    private func record(_ report: inout FeedReport, began moment: Int64) {
        guard report.error != .feedRemoved else { return }
        do {
            try store.recordAttempt(
                feed: report.name, at: moment, error: report.lastingError,
                isUnchanged: report.status == .unchanged && report.lastingError == nil,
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
