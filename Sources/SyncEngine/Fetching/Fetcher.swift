import SyncdBytes
import SyncdHTTPClient
import SyncdHashing
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// What all the refreshes of one store share.
package struct FetchResources: Sendable {
    /// Where large bodies and spools go.
    let directory: String
    let environment: [String: String]
    let pool: HTTPPool
    let tokens: TokenCache
    let quotas = Quotas()
    let store: Store?

    /// `environment` holds the secrets and the proxy variables. Without a `store`, no page is kept or reused.
    package init(
        directory: String, environment: [String: String], tokens: TokenCache = TokenCache(), store: Store? = nil
    ) {
        (self.directory, self.environment, self.tokens, self.store) = (directory, environment, tokens, store)
        pool = HTTPPool(environment: environment)
    }
}

/// What is asked of one fetch.
package struct FetchOrder: Sendable {
    package var now: Int64
    package var scope = RefreshScope.whole
    /// Whether all parts are due, and their checkpoints ignored.
    package var isForced = false
    /// See `RefreshOrder.askedAt`.
    package var askedAt: Duration?
    /// Ends it after the page that brings this many records. It then makes one request at a time, with the parts in
    /// their order, and its harvest must not be merged.
    package var recordLimit: Int?
    package var cancellation = Cancellation()
    package var observer: FetchObserver?
    /// Called on any thread.
    package var progress: @Sendable (Progress) -> Void = { _ in }

    package init(now: Int64) { self.now = now }
}

/// Fetches and maps one feed for one refresh, in one round or, with `recurse`, in several. It blocks, so it runs on a
/// `Worker`. No failure, problem or warning holds a secret.
package final class Fetcher {
    private static let tick = Duration.milliseconds(100)

    /// Of all its rounds so far.
    package private(set) var counts = FeedReport.Parts()
    /// The spool of a round that failed for its records or its parts.
    private(set) var rejected: Spool?
    /// The ids of the parts that a round has asked for in vain, if it failed.
    private(set) var triedInVain: [[UInt8]] = []
    private let order: FetchOrder
    private let tools: FetchTools
    private let planner: PartPlanner
    private var unfinished: Set<UInt64> = []

    /// It reads the secrets. `memory` is the feed's own, and `basis` is needed for `resume`.
    package init(
        feed: Feed, model: Model, order: FetchOrder, resources: FetchResources, memory: FetchMemory = FetchMemory(),
        basis: FetchBasis? = nil
    ) throws(Failure) {
        let quota = Quotas.Key(feed).map { Quotas.Share(quotas: resources.quotas, key: $0, since: order.askedAt) }
        var context = try FetchContext(
            feed.request, resources: resources, memory: memory, quota: quota, caller: order.cancellation)
        context.observer = order.observer
        memory.beginRefresh()
        var (plan, file) = (FetchPlan(feed: feed, model: model, now: order.now), ResumeFile?.none)
        if let lifetime = feed.resume, let store = resources.store, let basis, order.scope != .news {
            let subject = Digest.of("\(basis.store) \(basis.generation) \(feed.policy.fingerprint) \(plan.numbering)")
            // What was kept for another subject is discarded, and so is all that is older than no time at all.
            file = ResumeFile(
                store: store.path, feed: feed.name, subject: subject, now: order.now,
                lifetime: order.isForced ? .zero : lifetime)
            if let file, !file.isLeftOver { plan = FetchPlan(feed: feed, model: model, now: file.began) }
        }
        self.order = order
        planner = try PartPlanner(plan, order: order)
        tools = FetchTools(
            plan: plan, context: context, store: resources.store, resumeFile: file, recordsWanted: order.recordLimit)
    }

    package var progress: Progress { tools.context.meter.progress }

    var warnings: [String] { [tools.resumeFile?.warning].compactMap(\.self) }

    /// The parts for the next round. It makes no request.
    package func dueParts(in ledger: (any PartLedger)?) throws -> DueParts {
        try planner.dueParts(in: ledger, directory: tools.context.directory)
    }

    package func fetch(_ due: DueParts) throws(Failure) -> Harvest {
        let context = tools.context
        let harvester = Harvester(due, tools: tools, now: order.now)
        if tools.plan.feed.hasParts { context.meter.expect(parts: due.count) }
        defer {
            counts = FeedReport.Parts(
                total: due.total, fetched: counts.fetched + harvester.counts.fetched,
                failed: counts.failed + harvester.counts.failed)
            unfinished.formUnion(harvester.unfinished)
            order.progress(progress)
        }
        do {
            try watching { try Gathering(due, tools: tools, into: harvester).run() }
            if harvester.counts.failed > 0 { context.memory.noteFailure() }
            return try harvester.finish()
        } catch {
            if !order.cancellation.isCancelled { context.memory.noteFailure() }
            triedInVain = harvester.triedInVain
            guard let rejection = error as? RejectedRefresh else { throw context.failure(from: error) }
            rejection.spool.problems = rejection.spool.problems.map(context.redactor.redact)
            rejected = rejection.spool
            throw context.failure(from: rejection.failure)
        }
    }

    /// Instead of `fetch`, for a caller that wants to see one body. The redactor knows what it must not show.
    func firstBody(of due: DueParts) throws(Failure) -> (any ByteSource, Redactor) {
        do {
            return (try watching { try tools.firstBody(of: due) }, tools.context.redactor)
        } catch {
            throw tools.context.failure(from: error)
        }
    }

    /// Lets go of the pages that `resume` no longer needs, once the refresh is stored or has failed.
    func end(with failure: Failure?) throws {
        guard let failure else { return try tools.resumeFile?.keep(only: unfinished) ?? () }
        if failure.wouldRepeat { tools.resumeFile?.remove() }
    }

    /// Another thread tells of the progress and keeps to `max_time`, since this one may be busy with one page for long.
    private func watching<Result>(_ work: () throws -> Result) throws -> Result {
        let (context, order, ended) = (tools.context, order, Cancellation())
        let keepToDeadline: @Sendable () -> Void = { if .now > context.deadline { context.cancellation.cancel() } }
        // A round of `recurse` may be over before the first tick.
        keepToDeadline()
        let watcher = try Worker {
            while ended.sleep(for: Self.tick) {
                order.progress(context.meter.progress)
                keepToDeadline()
            }
        }
        defer {
            ended.cancel()
            watcher.join()
        }
        return try order.cancellation.during(work) { context.cancellation.cancel() }
    }
}
