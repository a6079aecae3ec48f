import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Fetches and maps one feed. It blocks, so it runs on a `Worker`.
package struct Fetcher: Sendable {
    /// The requests of a `for_each` that run at a time: as many as a browser makes to one host.
    static let concurrency = 6
    /// The parents that may be fetched ahead of a slow one.
    static let window = 48

    let feed: Feed
    let model: Model
    let spoolDirectory: String
    let environment: [String: String]
    let memory: FetchMemory
    let tokens: TokenCache

    /// `environment` holds the secrets and the proxy variables.
    package init(
        feed: Feed, model: Model, spoolDirectory: String, environment: [String: String],
        memory: FetchMemory = FetchMemory(), tokens: TokenCache = TokenCache()
    ) {
        self.feed = feed
        self.model = model
        self.spoolDirectory = spoolDirectory
        self.environment = environment
        self.memory = memory
        self.tokens = tokens
    }

    /// `force` ignores the checkpoints. `progress` is called on this thread, and so is `onRejection` before a failure
    /// for rejected records. No failure, problem or warning holds a secret.
    package func fetch(
        basis: FetchBasis, force: Bool, now: Int64, cancellation: Cancellation,
        onRejection: (RejectedRefresh) -> Void = { _ in }, progress: @Sendable (Progress) -> Void
    ) throws(Failure) -> Harvest {
        let plan = FetchPlan(feed: feed, model: model, basis: basis, force: force, now: now)
        let context = try FetchContext(
            feed.request, directory: spoolDirectory, environment: environment, memory: memory, tokens: tokens,
            caller: cancellation)
        defer { progress(context.meter.progress) }
        memory.beginRefresh()
        do {
            return try cancellation.during {
                try gather(plan, context) {
                    guard !cancellation.isCancelled else { throw Failure.refreshCancelled }
                    try context.checkDeadline()
                    progress(context.meter.progress)
                }
            } onCancel: {
                context.cancellation.cancel()
            }
        } catch {
            if !cancellation.isCancelled { memory.noteFailure() }
            guard var rejection = error as? RejectedRefresh else { throw context.failure(from: error) }
            rejection.problems = rejection.problems.map(context.redactor.redact)
            rejection.failure = context.failure(from: rejection.failure)
            onRejection(rejection)
            throw rejection.failure
        }
    }

    private func gather(_ plan: FetchPlan, _ context: FetchContext, tick: () throws -> Void) throws -> Harvest {
        var whole = Pass.Outcome(spool: Spool(directory: spoolDirectory))
        let crew = Crew<Pass.Outcome>(
            threads: Self.concurrency, window: Self.window, cancellation: context.cancellation)
        try crew.run(jobs: plan.parents.count, makeRunner: { Self.makeRunner(plan, context) }, tick: tick) { outcome in
            if feed.forEach == nil { whole = outcome } else { try whole.add(outcome) }
        }
        // A list that is unchanged still has the records that were accepted before.
        if whole.rejected > 0, whole.accepted == 0, !whole.isUnchanged {
            throw RejectedRefresh(Self.rejection(of: whole), in: whole.spool)
        }
        whole.spool.rewordProblems(context.redactor.redact)
        var warnings = [whole.warning].compactMap { $0 } + whole.usage.warnings
        if case .cursor(.header(let name), _) = feed.pagination.style, whole.hasPagingHeader == false {
            warnings.append(
                "no response has the header \(name), which `paginate` reads. That is right only while there is one page"
            )
        }
        for load in whole.usage.keylessLoads.map({ feed.mapping.loads[$0] }) {
            let entity = feed.mapping.maps[load.map].entity
            whole.spool.unreadEntities.insert(entity)
            warnings.append(
                "no record at `\(load.records.shown)` has a usable key, so the rows of "
                    + "\(model.entities[entity].name) stay listed")
        }
        let progress = context.meter.progress
        return Harvest(
            spool: whole.spool, pages: progress.pages, bytes: progress.bytes,
            warnings: warnings.map(context.redactor.redact))
    }

    /// Each thread has a mapper and connections of its own.
    private static func makeRunner(_ plan: FetchPlan, _ context: FetchContext) -> (Int) throws -> Pass.Outcome {
        let mapper = PageMapper(
            feed: plan.feed, model: plan.model, now: plan.now, wanted: plan.feed.pagination.wantedPaths,
            cancellation: context.cancellation)
        let judge = ResponseJudge(
            feed: plan.feed, model: plan.model, now: plan.now, directory: context.directory,
            cancellation: context.cancellation)
        var kept: Requester?
        return { index in
            try Pass(parent: plan.parents[index], plan: plan, context: context, mapper: mapper, judge: judge).run {
                let requester = try kept ?? Requester(context)
                kept = requester
                return requester
            }
        }
    }

    private static func rejection(of outcome: Pass.Outcome) -> Failure {
        let subject = outcome.rejected == 1 ? "the only record was" : "all \(outcome.rejected) records were"
        let first = outcome.spool.problems.first { $0.path != nil } ?? outcome.spool.problems.first
        let quote = first.map { problem in "; \(problem.path.map { $0 + ": " } ?? "")\(problem.message)" } ?? ""
        return Failure(.rejected, "\(subject) rejected\(quote)")
    }
}

extension Pass.Outcome {
    fileprivate mutating func add(_ other: Pass.Outcome) throws {
        try spool.append(contentsOf: other.spool)
        accepted += other.accepted
        rejected += other.rejected
        isUnchanged = isUnchanged || other.isUnchanged
        warning = warning ?? other.warning
        if hasPagingHeader != true { hasPagingHeader = other.hasPagingHeader ?? hasPagingHeader }
        usage.merge(other.usage)
    }
}
