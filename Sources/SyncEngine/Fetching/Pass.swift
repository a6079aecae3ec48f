import Glibc
import SyncdBytes
import SyncdHTTPClient
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// One pass over one list, a plain feed's or one parent's, into a spool of its own.
struct Pass {
    struct Outcome: Sendable {
        let spool: Spool
        var accepted = 0
        var rejected = 0
        /// Whether the list is as it was, and so was not read.
        var isUnchanged = false
        var warning: String?
        var usage = PathUsage()
    }

    private let plan: FetchPlan
    private let context: FetchContext
    private let mapper: PageMapper
    private let parent: Parent?
    private let old: Checkpoint
    private var outcome: Outcome
    private var spool: Spool { outcome.spool }

    init(parent: Parent?, plan: FetchPlan, context: FetchContext, mapper: PageMapper) {
        (self.parent, self.plan, self.context, self.mapper) = (parent, plan, context, mapper)
        old = plan.checkpoint(of: parent)
        // Many parents' spools can be waiting for their turn.
        outcome = Outcome(spool: Spool(directory: context.directory, memoryLimit: parent == nil ? 1 << 20 : 1 << 18))
    }

    consuming func run(requester: () throws -> Requester) throws -> Outcome {
        var part: Part
        do {
            switch try plan.template.target(for: parent?.values ?? []) {
            case .url(let url): part = try fetch(url, with: requester())
            case .file(let path): part = try read(path)
            case .nowhere(let reason):
                report("parent_skipped", "no request was made, because \(reason)")
                part = Part(coverage: .complete)
            }
        } catch let failure as Failure {
            let placed = failure.placed(at: plan.label(of: parent))
            throw placed.code == .rejected ? RejectedRefresh(placed, in: spool) as any Error : placed
        }
        part.id = parent?.key ?? []
        spool.endPart(part)
        outcome.usage = mapper.usage
        return outcome
    }

    private mutating func fetch(_ url: HTTPURL, with requester: Requester) throws -> Part {
        var first = context.firstRequest(to: url)
        let cursorSubject = parent.map { _ in subject(of: url, body: nil) }
        let resumed = resume(&first, subject: cursorSubject)
        var pager = Pager(plan.feed.pagination, first: first)
        var cursor = resumed?.value
        var validators: Validators?
        var hasLostPage = false
        var step = Pager.Step.next
        while step == .next {
            let label = label(ofPage: pager.pages + 1)
            do {
                try context.meter.beginPage()
                guard let download = try download(for: pager, with: requester) else { return unchanged() }
                // The server itself led to this page, so the list did go on.
                hasLostPage = download.head.status >= 400 && pager.pages > 0 && !plan.feed.pagination.countsPages
                let mark = spool.mark
                let summary = try map(download, after: pager, label: label)
                step = try pager.advance(
                    after: .init(url: download.url, headers: download.head.headers, summary: summary))
                if step == .endWithoutPage { spool.rewind(to: mark) }
                count(step == .endWithoutPage ? PageSummary() : summary)
                cursor = [cursor, summary.cursor].compactMap { $0 }.max { isEarlier($0, than: $1) }
                // A 304 for the first page would say nothing about the second.
                validators = pager.pages == 1 ? self.validators(of: download, body: pager.request.body) : nil
            } catch let failure as Failure {
                throw failure.placed(at: label)
            }
        }
        outcome.warning = outcome.warning ?? pager.warning
        validators?.faults = faults
        var part = Part(
            coverage: resumed == nil ? .complete : .partial,
            isUnstable: pager.tally.totalMoved || pager.hasEndedEarly || hasLostPage,
            checkpoint: Checkpoint(validators: validators?.encoded ?? []))
        if let cursor, !context.redactor.findsSecret(in: cursor.description) {
            let state = CursorState(
                value: cursor, lastFullPass: resumed?.lastFullPass ?? plan.now, subject: cursorSubject)
            part.checkpoint.cursor = state.encoded
            part.cursorIfUnstable = retry(of: resumed, otherwise: state)?.encoded
        }
        return part
    }

    /// Pages that shift can skip a record, which a later cursor would never ask for. So the pass is made again, but
    /// only once, since a busy feed's pages shift every time.
    private func retry(of resumed: CursorState?, otherwise state: CursorState) -> CursorState? {
        guard CursorState(decoding: old.cursor)?.isRetry != true else { return nil }
        var retry = resumed ?? CursorState(value: state.value, lastFullPass: .min, subject: state.subject)
        retry.isRetry = true
        return retry
    }

    /// Makes the request an incremental one, unless a full pass is due.
    private mutating func resume(_ request: inout PageRequest, subject: String?) -> CursorState? {
        guard let incremental = plan.feed.incremental, let state = CursorState(decoding: old.cursor),
            state.subject == subject, state.allowsIncrementalPass(now: plan.now, fullEvery: incremental.fullEvery)
        else { return nil }
        let earlier = Lookback.subtract(
            incremental.lookback, from: state.value, format: plan.feed.cursorReading?.timeFormat)
        if earlier == nil { outcome.warning = "`lookback` has no effect, because the cursor is not a time or a number" }
        request.set(incremental.parameter, to: earlier ?? state.value)
        return state
    }

    /// Nil if the server says that the list's only page is as it was.
    private func download(for pager: Pager, with requester: Requester) throws -> Download? {
        let request = pager.request
        var known = pager.pages == 0 && context.options.method == "GET" ? Validators(decoding: old.validators) : nil
        if pager.isLedByHeaders, known?.isOlderThanADay(at: plan.now) == true { known = nil }
        let holds = { (url: HTTPURL) in known?.subject == subject(of: url, body: request.body) }
        var download = try requester.get(request) { holds($0) ? known?.conditions ?? [:] : [:] }
        if download.head.status == 304, holds(download.url) {
            guard pager.announcesMore(download.head.headers) else { return nil }
            download = try requester.get(request)
        }
        guard download.head.status != 304 else {
            throw Failure(.httpStatus, "\(download.url.shown) answered with HTTP status 304, which was not asked for")
        }
        return download
    }

    private func map(_ download: Download, after pager: Pager, label: String?) throws -> PageSummary {
        let status = download.head.status
        guard !context.options.emptyOn.contains(status) else {
            // Counting on until a page is not there is how some lists end.
            if parent != nil, status >= 400, pager.pages == 0 || !plan.feed.pagination.countsPages {
                report("parent_not_found", "\(download.url.shown) answered with HTTP status \(status), taken as empty")
            }
            return PageSummary()
        }
        var page = Page(body: download.body, path: download.url.path)
        page.contentType = download.head.headers["Content-Type"]
        page.recordsBefore = pager.tally.received
        return try map(page, label: label)
    }

    private func map(_ page: Page, label: String?) throws -> PageSummary {
        var page = page
        (page.parent, page.label) = (parent, label)
        spool.beginPage()
        return try mapper.map(page, into: spool)
    }

    private mutating func read(_ path: String) throws -> Part {
        try context.meter.beginPage()
        let file: LocalFile
        do {
            file = try LocalFile(path: path)
        } catch {
            let slip = MissingScheme.isLikely(in: path) ? MissingScheme.failure(for: path) : nil
            guard parent != nil, error.code == ENOENT, context.options.emptyOn.contains(404) else {
                throw slip ?? Failure(.source, error.description)
            }
            report("parent_not_found", slip?.description ?? "\(path) is not there, and is taken as empty")
            count(PageSummary())
            return Part(coverage: .complete)
        }
        let validators = Validators(subject: plan.subject(of: path, parent: parent), fileStamp: file.stamp)
        if Validators(decoding: old.validators) == validators { return unchanged() }
        let mapped = Result {
            try map(Page(body: try file.contents(context), path: path), label: plan.label(of: parent))
        }
        try file.checkUnchanged()
        let summary = try mapped.get()
        count(summary)
        var tally = Tally(plan.feed.pagination)
        try tally.add(summary, isRepeat: false)
        try tally.checkNoMore()
        try tally.checkTotal()
        // Reading a file again is cheap, and keeps its problems in the report until they are mended.
        let isKept = file.isSettled && spool.problems.isEmpty
        return Part(coverage: .complete, checkpoint: Checkpoint(validators: isKept ? validators.encoded : []))
    }

    private func validators(of download: Download, body: JSONLiteral?) -> Validators? {
        guard download.head.isSuccess, context.options.method == "GET" else { return nil }
        let found = Validators(
            subject: subject(of: download.url, body: body), headers: download.head.headers, now: plan.now)
        return found.conditions.fields.contains { !$0.isSendable || context.redactor.findsSecret(in: $0.value) }
            ? nil : found
    }

    private func subject(of url: HTTPURL, body: JSONLiteral?) -> String {
        plan.subject(of: context.redactor.redact(PageRequest(url: url, body: body).identity), parent: parent)
    }

    /// A 304 brings no record to reject, and would otherwise hide that the mirror still lacks them.
    private var faults: String? {
        guard let first = spool.problems.first, let path = first.path else { return nil }
        let count = spool.rejected + spool.cleared
        let records = count == 1 ? "a bad record, at" : "\(count) bad records, the first at"
        return context.redactor.redact("\(records) \(path): \(first.message)")
    }

    private mutating func unchanged() -> Part {
        if let faults = Validators(decoding: old.validators)?.faults {
            outcome.warning = "the list is unchanged, so it still has \(faults)"
        }
        outcome.isUnchanged = true
        count(PageSummary())
        return Part(coverage: .partial, checkpoint: old)
    }

    private mutating func count(_ summary: PageSummary) {
        context.meter.endPage(records: summary.received)
        outcome.accepted += summary.accepted
        outcome.rejected += summary.rejected
    }

    private func label(ofPage number: Int) -> String? {
        let isPaged = number > 1 || ![.none, .link].contains(plan.feed.pagination.style)
        let parts = [plan.label(of: parent), isPaged ? "page \(number)" : nil].compactMap { $0 }
        return parts.isEmpty ? nil : parts.joined(separator: ", ")
    }

    private func report(_ code: String, _ message: String) {
        spool.report(Problem(code: code, message: "\(plan.label(of: parent) ?? plan.feed.name): \(message)"))
    }

    private func isEarlier(_ left: JSONLiteral, than right: JSONLiteral) -> Bool {
        let reading = plan.feed.cursorReading
        guard let left = CursorRank(left, reading: reading), let right = CursorRank(right, reading: reading) else {
            return false
        }
        return left < right
    }
}

extension Page {
    /// The body is no longer compressed, so it is the extension before `.gz` that tells its format.
    init(body: any ByteSource, path: String) {
        self.init(body: body)
        self.path = path.lowercased().hasSuffix(".gz") ? String(path.dropLast(3)) : path
    }
}
