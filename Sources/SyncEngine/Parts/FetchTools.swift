import SyncdBytes
import SyncdLocalStore
import SyncdModel

/// What the passes of one refresh work with, all on one thread.
final class FetchTools {
    let plan: FetchPlan
    let context: FetchContext
    let mapper: PageMapper
    let judge: ResponseJudge
    let requester: Requester
    /// It has the pages that a 304 stands for.
    let store: Store?
    let resumeFile: ResumeFile?
    /// How many more records are wanted, if not all are.
    var recordsWanted: Int?

    init(plan: FetchPlan, context: FetchContext, store: Store?, resumeFile: ResumeFile?, recordsWanted: Int?) {
        (self.plan, self.context, self.store, self.resumeFile) = (plan, context, store, resumeFile)
        self.recordsWanted = recordsWanted
        let (feed, cancellation) = (plan.feed, context.cancellation)
        mapper = PageMapper(
            feed: feed, model: plan.model, now: plan.now, wanted: feed.pagination.wantedPaths,
            cancellation: cancellation)
        mapper.redactor = context.redactor
        judge = ResponseJudge(
            feed: feed, model: plan.model, now: plan.now, directory: context.directory, cancellation: cancellation)
        requester = Requester(
            context, concurrency: recordsWanted == nil ? feed.concurrency ?? Feed.usualConcurrency : 1)
    }

    var readsAhead: Bool { recordsWanted == nil }

    func hasEnough(_ accepted: Int) -> Bool { accepted >= recordsWanted ?? .max }

    /// Of the first part for which a request can be made.
    func firstBody(of due: DueParts) throws -> any ByteSource {
        for rank in 0..<due.count {
            var request = plan.firstRequest(for: try due.part(rank), now: plan.now)
            do {
                if case .file(let template) = plan.feed.request.location {
                    request.bindings.bind(context.credentials.secrets.current.values)
                    return try LocalFile(path: Address(template, bindings: request.bindings).file()).contents(context)
                }
                try CursorPass(plan.feed, stored: [], subject: nil, now: plan.now).apply(to: &request)
                return try requester.get(Pager(plan.feed.pagination, first: request).request).body
            } catch let failure as Failure where failure.code == .parentSkipped {
                continue
            }
        }
        throw Failure(.source, "the feed has no parent to make a request for", hint: "Refresh the feed that fills it.")
    }
}
