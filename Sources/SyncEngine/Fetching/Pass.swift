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
        /// Whether a response had the header that `paginate` reads. Nil if no page had a record.
        var hasPagingHeader: Bool?
        var usage = PathUsage()
    }

    private let plan: FetchPlan
    private let context: FetchContext
    private let mapper: PageMapper
    private let judge: ResponseJudge
    private let parent: Parent?
    private let old: Checkpoint
    private var outcome: Outcome
    private var spool: Spool { outcome.spool }

    init(parent: Parent?, plan: FetchPlan, context: FetchContext, mapper: PageMapper, judge: ResponseJudge) {
        (self.parent, self.plan, self.context, self.mapper, self.judge) = (parent, plan, context, mapper, judge)
        old = plan.checkpoint(of: parent)
        // Many parents' spools can be waiting for their turn.
        outcome = Outcome(spool: Spool(directory: context.directory, memoryLimit: parent == nil ? 1 << 20 : 1 << 18))
    }

    consuming func run(requester: () throws -> Requester) throws -> Outcome {
        var part: Part
        do {
            let first = plan.firstRequest(for: parent)
            if case .file(let template) = plan.feed.request.location {
                var bindings = first.bindings
                bindings.bind(context.credentials.secrets.current.values)
                part = try read(Address(template, bindings: bindings).file())
            } else {
                part = try fetch(first, with: requester())
            }
        } catch let failure as Failure where failure.code == .parentSkipped {
            report(failure.code.rawValue, "no request was made, because \(failure.message)")
            part = Part(coverage: .complete)
        } catch let failure as Failure {
            let placed = failure.placed(at: plan.label(of: parent))
            throw placed.code == .rejected ? RejectedRefresh(placed, in: spool) as any Error : placed
        }
        part.id = parent?.key ?? []
        spool.endPart(part)
        outcome.usage = mapper.usage
        return outcome
    }

    private mutating func fetch(_ first: PageRequest, with requester: Requester) throws -> Part {
        var first = first
        let subject = try parent.map { _ in self.subject(of: try first.parentIdentity()) }
        var cursor = CursorPass(plan.feed, stored: old.cursor, subject: subject, now: plan.now)
        try cursor.apply(to: &first)
        var pager = Pager(plan.feed.pagination, first: first)
        // What this parent's values cannot fill shows here, before a page is counted.
        let opening = try pager.request.filled()
        let mark = cursor.resemblesFullPass ? " incremental" : ""
        let subjectAt = { [self] (url: HTTPURL) in self.subject(of: opening.identity(at: url) + mark) }
        var validators: Validators?
        var (hasLostPage, hasKeylessPage) = (false, false)
        var step = Pager.Step.next
        while step == .next {
            let label = label(ofPage: pager.pages + 1)
            do {
                try context.meter.beginPage()
                guard let download = try download(for: pager, subject: subjectAt, hint: cursor.hint, with: requester)
                else { return unchanged() }
                // The server itself led to this page, so the list did go on.
                hasLostPage = download.head.status >= 400 && pager.pages > 0 && !plan.feed.pagination.countsPages
                let mark = spool.mark
                let summary = try map(download, after: pager, dropouts: cursor.dropouts, label: label)
                let headers = download.head.headers
                step = try pager.advance(
                    after: .init(
                        url: download.url, headers: headers, summary: summary, isEnough: cursor.isPassed(by: summary)))
                if step == .endWithoutPage { spool.rewind(to: mark) }
                count(step == .endWithoutPage ? PageSummary() : summary)
                cursor.take(summary)
                hasKeylessPage = hasKeylessPage || summary.isKeyless
                if case .cursor(.header(let name), _) = plan.feed.pagination.style, summary.received > 0 {
                    outcome.hasPagingHeader = outcome.hasPagingHeader == true || headers[name] != nil
                }
                // A 304 for the first page would say nothing about the second.
                validators = pager.pages == 1 ? self.validators(of: download, subject: subjectAt) : nil
            } catch var failure as Failure {
                if failure.code == .maxPages, let hint = pager.hintForEndlessPaging { failure.hint = hint }
                throw failure.placed(at: label)
            }
        }
        try cursor.dropouts?.write(to: spool)
        outcome.warning = cursor.warning ?? pager.warning
        guard !hasKeylessPage else { return partWithKeylessPage() }
        validators?.faults = faults
        var part = Part(
            coverage: cursor.resumed == nil ? .complete : .partial,
            isUnstable: pager.tally.totalMoved || pager.hasEndedEarly || hasLostPage,
            checkpoint: Checkpoint(validators: validators?.encoded ?? []))
        cursor.save(in: &part, redactor: context.redactor)
        return part
    }

    /// What stood in the place of a page's records says nothing of their rows, so the pass is still owed.
    private mutating func partWithKeylessPage() -> Part {
        let place = plan.label(of: parent).map { "\($0): " } ?? ""
        outcome.warning = "\(place)a page has no record with a usable key, so the rows that the list lacks stay listed"
        return Part(coverage: .partial, checkpoint: Checkpoint(cursor: old.cursor))
    }

    /// Nil if the server says that the list's only page is as it was. `hint` is for a request that it calls bad.
    private func download(for pager: Pager, subject: (HTTPURL) -> String, hint: String?, with requester: Requester)
        throws -> Download?
    {
        var known = pager.pages == 0 && context.options.method == "GET" ? Validators(decoding: old.validators) : nil
        if pager.isLedByHeaders, known?.isOlderThanADay(at: plan.now) == true { known = nil }
        var status = 0
        func holds(_ url: HTTPURL) -> Bool { known.map { $0.subject == subject(url) } == true }
        func verdict(_ download: Download) -> Verdict? {
            status = download.head.status
            return judge.verdict(on: download, parent: parent)
        }
        do {
            var download = try requester.get(
                pager.request, conditions: { holds($0) ? known?.conditions ?? [:] : [:] }, judge: verdict)
            if download.head.status == 304, holds(download.url) {
                guard pager.announcesMore(download.head.headers) else { return nil }
                download = try requester.get(pager.request, judge: verdict)
            }
            guard download.head.status == 304 else { return download }
            throw Failure(.httpStatus, "\(download.url.shown) answered with HTTP status 304, which was not asked for")
        } catch var failure as Failure where pager.pages == 0 && (status == 400 || status == 422) {
            failure.hint = failure.hint ?? hint
            throw failure
        }
    }

    private func map(_ download: Download, after pager: Pager, dropouts: Dropouts?, label: String?) throws
        -> PageSummary
    {
        let status = download.head.status
        guard !download.isEmpty else {
            // Counting on until a page is not there is how some lists end.
            if parent != nil, status >= 400, pager.pages == 0 || !plan.feed.pagination.countsPages {
                report("parent_not_found", "\(download.url.shown) answered with HTTP status \(status), taken as empty")
            }
            return PageSummary()
        }
        var page = download.page
        (page.recordsBefore, page.dropouts) = (pager.tally.received, dropouts)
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
        guard !summary.isKeyless else { return partWithKeylessPage() }
        // Reading a file again is cheap, and keeps its problems in the report until they are mended.
        let isKept = file.isSettled && spool.problems.isEmpty
        return Part(coverage: .complete, checkpoint: Checkpoint(validators: isKept ? validators.encoded : []))
    }

    private func validators(of download: Download, subject: (HTTPURL) -> String) -> Validators? {
        guard download.head.isSuccess, context.options.method == "GET" else { return nil }
        let found = Validators(
            subject: subject(download.url), headers: download.head.headers, now: plan.now)
        return found.conditions.fields.contains { !$0.isSendable || context.redactor.findsSecret(in: $0.value) }
            ? nil : found
    }

    private func subject(of identity: String) -> String {
        plan.subject(of: context.redactor.redact(identity), parent: parent)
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
}

extension Page {
    /// The body is no longer compressed, so it is the extension before `.gz` that tells its format.
    init(body: any ByteSource, path: String) {
        self.init(body: body)
        self.path = path.lowercased().hasSuffix(".gz") ? String(path.dropLast(3)) : path
    }
}
