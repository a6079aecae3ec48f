import Glibc
import SyncdBytes
import SyncdLocalStore
import SyncdModel

/// One pass over a part that is a file or a pipe.
struct FilePass {
    let draft: PartDraft

    func read(_ template: Template) throws -> Part {
        let (plan, context) = (draft.tools.plan, draft.tools.context)
        var bindings = plan.firstRequest(for: draft.due, now: draft.now).bindings
        bindings.bind(context.credentials.secrets.current.values)
        let path = try Address(template, bindings: bindings).file()
        try context.meter.beginPage()
        let file: LocalFile
        do {
            file = try LocalFile(path: path)
        } catch {
            let slip = MissingScheme.isLikely(in: path) ? MissingScheme.failure(for: path) : nil
            guard plan.feed.hasParts, error.code == ENOENT, context.options.emptyOn.contains(404) else {
                throw slip ?? Failure(.source, error.description, hint: Sandbox.hint(for: path, after: error))
            }
            draft.noteNotFound(slip?.description ?? "\(path) is not there, and is taken as empty")
            context.meter.endPage(records: 0)
            return Part(coverage: .complete)
        }
        let subject = plan.subject(of: path + plan.windowMark(of: draft.due), part: draft.due)
        let validators = Validators(subject: subject, fileStamp: file.stamp)
        if Validators(decoding: draft.due.checkpoint.validators) == validators {
            context.meter.endPage(records: 0)
            return draft.unchanged()
        }
        let mapped = Result { try map(Page(body: try file.contents(context), path: path)) }
        try file.checkUnchanged()
        let summary = try mapped.get()
        context.meter.endPage(records: summary.received)
        (draft.accepted, draft.rejected) = (summary.accepted, summary.rejected)
        var tally = Tally(plan.feed.pagination)
        try tally.add(summary, isRepeat: false)
        try tally.checkNoMore()
        try tally.checkTotal()
        guard !summary.isKeyless else { return draft.partWithKeylessPage() }
        // Reading a file again is cheap, and keeps its problems in the report until they are mended.
        let isKept = file.isSettled && draft.spool.problems.isEmpty
        return Part(coverage: .complete, checkpoint: Checkpoint(validators: isKept ? validators.encoded : []))
    }

    /// Only a file that stands in for a request has `responses`, which judge it as an answer of status 200.
    private func map(_ page: Page) throws -> PageSummary {
        switch draft.tools.judge.ruling(on: page, status: 200) {
        case nil: return try draft.map(page, number: nil)
        case .empty: return PageSummary()
        case .retry(let reason, _), .fail(let reason): throw Failure(.source, "the file holds an answer \(reason)")
        }
    }
}

extension Page {
    /// The body is no longer compressed, so it is the extension before `.gz` that tells its format.
    init(body: any ByteSource, path: String) {
        self.init(body: body)
        self.path = path.lowercased().hasSuffix(".gz") ? String(path.dropLast(3)) : path
    }
}
