import SyncdBytes
import SyncdHTTPClient
import SyncdLocalStore
import SyncdModel

/// One pass over the pages of one part. It never waits: each call does what the answers so far allow.
///
/// A page is a note and some mapped records. They come from a download, from the store after a 304, or from what an
/// interrupted refresh has kept, and from there on all are treated alike.
final class ListPass {
    let draft: PartDraft
    let queue: PageQueue
    /// Whether the failure that ended it says nothing of this part.
    private(set) var isFailureGeneral = false
    private(set) var position: ListPosition
    private let start: ListPosition
    private let known: KnownPages
    private let kept: KeptPages?
    private let origin: Spool.Mark
    /// The pages so far, for as long as a 304 may yet turn out to have hidden something.
    private var history: [(note: PageNote, mark: Spool.Mark, isFrom304: Bool)] = []
    private let keepsHistory: Bool
    /// The pages that an earlier try has left, if the list went on after them.
    private var resumedPages = 0
    /// The number of the furthest page that `max_pages` has counted.
    private var counted = 0
    /// Those of the only page.
    private var validators: [UInt8] = []
    private var tools: FetchTools { draft.tools }
    private var pagination: Pagination { tools.plan.feed.pagination }

    init(_ draft: PartDraft) throws {
        let plan = draft.tools.plan
        kept = try KeptPages(of: draft)
        var first = plan.firstRequest(for: draft.due, now: draft.now)
        let subject =
            try plan.feed.hasParts ? draft.subject(of: first.parentIdentity() + plan.endMark(of: draft.due)) : nil
        let cursor = CursorPass(plan.feed, stored: draft.due.checkpoint.cursor, subject: subject, now: draft.now)
        try cursor.apply(to: &first)
        start = ListPosition(plan.feed.pagination, first: first, cursor: cursor)
        // What this parent's values cannot fill shows here, before a page is counted.
        known = try KnownPages(for: draft, from: start)
        (self.draft, position, origin, keepsHistory) = (draft, start, draft.spool.mark, known.hasPages)
        queue = PageQueue(for: draft, known: known)
        try resume()
    }

    var hasAsked: Bool { counted > 0 }

    /// Whether `advance` has something to do.
    var isReady: Bool { queue.current.map { $0.exchange.outcome != nil } ?? true }

    /// Takes at most one page. Gives the part once it is whole.
    func advance() throws -> Part? {
        var number = position.pages + 1
        do {
            if let (entry, outcome) = queue.takeAnswered() { try take(outcome, of: entry) }
            if draft.isUnchanged { return draft.unchanged() }
            guard position.step == .next, !tools.hasEnough(position.accepted) else { return try finish() }
            number = position.pages + 1
            if number > counted { try tools.context.meter.beginPage() }
            counted = max(counted, number)
            if queue.current == nil { try queue.want(position.pager) }
            return nil
        } catch var failure as Failure {
            if failure.code == .maxPages, let hint = position.pager.hintForEndlessPaging { failure.hint = hint }
            throw failure.placed(at: draft.label(ofPage: number))
        }
    }

    private func resume() throws {
        for page in try kept?.pages(from: start.pager.request) ?? [] {
            guard page.note.facts.status != 304 else {
                draft.isUnchanged = page.note.facts.validators == draft.due.checkpoint.validators
                return
            }
            let mark = try draft.replay(page.note, from: page.source, in: page.range)
            try accept(page.note, at: mark)
        }
        if position.step == .next { resumedPages = position.pages }
    }

    private func take(_ outcome: Result<Download, any Error>, of entry: PageQueue.Entry) throws {
        let exchange = entry.exchange
        let isRefused = (400..<500).contains(exchange.status) && !exchange.isFailureGeneral
        let isEnd = pagination.countsPages && (try? outcome.get()) != nil
        if isRefused, !isEnd, resumedPages > 0, position.pages == resumedPages { return try goBack(to: 0) }
        if isRefused, isLedBy304 { return try goBack(to: position.pages - 1) }
        let download: Download
        do {
            download = try outcome.get()
        } catch var failure as Failure {
            isFailureGeneral = exchange.isFailureGeneral
            if position.pages == 0, [400, 422].contains(exchange.status) {
                failure.hint = failure.hint ?? position.cursor.hint
            }
            throw failure
        }
        if position.pages == 0 { draft.firstStatus = download.head.status }
        do {
            try download.head.status == 304 ? reuse(after: download, of: entry) : read(download, to: entry.request)
        } catch let failure as Failure where failure.code == .paging && history.contains(where: \.isFrom304) {
            known.distrust(nil)
            try goBack(to: 0)
        }
    }

    /// Whether the request at hand came from a link or token that a 304 has stood for.
    private var isLedBy304: Bool { !pagination.countsPages && history.last?.isFrom304 == true }

    private func read(_ download: Download, to request: FilledRequest) throws {
        let (mark, number) = (draft.spool.mark, position.pages + 1)
        var answer = Pager.Answer(url: download.url, headers: download.head.headers)
        if !download.isEmpty {
            var page = download.page
            (page.recordsBefore, page.dropouts) = (position.pager.tally.received, position.cursor.dropouts)
            (page.indexes, page.isIncremental) = (position.indexes, position.cursor.resumed != nil)
            if tools.readsAhead, position.cursor.resumed == nil || tools.plan.feed.incremental?.isNewestFirst != true {
                page.onOutline = { [queue, answer, unowned self] outline in
                    queue.follow(
                        .init(url: answer.url, headers: answer.headers, summary: outline), from: position.pager)
                }
            }
            answer.summary = try draft.map(page, number: number)
            answer.isEnough = position.cursor.isPassed(by: answer.summary)
        } else if download.head.status >= 400, number == 1 || !pagination.countsPages {
            // Counting on until a page is not there is how some lists end.
            draft.noteNotFound(
                "\(download.url.shown) answered with HTTP status \(download.head.status), taken as empty")
        }
        if answer.summary.received == 0, isLedBy304 { return try goBack(to: position.pages - 1) }
        var note = PageNote(draft.facts(since: mark), answer: answer)
        (note.facts.status, note.facts.indexes) = (download.head.status, position.indexes)
        if var found = known.validators(of: download, to: request) {
            (note.facts.subject, note.facts.entityTag, found.faults) = (found.subject, found.entityTag, draft.faults)
            if number == 1 { note.facts.validators = found.encoded }
        }
        try accept(note, at: mark)
        try endPage(note, at: mark)
    }

    private func reuse(after download: Download, of entry: PageQueue.Entry) throws {
        let number = position.pages + 1
        guard let found = entry.known, found.subject == known.subject(of: entry.request, at: download.url) else {
            throw Failure(.httpStatus, "\(download.url.shown) answered with HTTP status 304, which was not asked for")
        }
        let announcesMore = position.pager.announcesMore(download.head.headers)
        if found.stored == nil, !announcesMore {
            var note = PageNote(draft.facts(since: draft.spool.mark), answer: Pager.Answer(url: download.url))
            (note.facts.status, note.facts.validators, draft.isUnchanged) = (304, draft.due.checkpoint.validators, true)
            return try endPage(note, at: draft.spool.mark)
        }
        guard let (bytes, stored) = found.stored, !tools.plan.readsIndex || stored.facts.indexes == position.indexes,
            let row = draft.due.row, let records = try tools.store?.records(ofPage: number, part: row, note: bytes)
        else {
            known.distrust(number)
            return try queue.askAgain(position.pager)
        }
        var note = stored
        if announcesMore { (note.answer.url, note.answer.headers) = (download.url, download.head.headers) }
        let mark = try draft.replay(note, from: ArraySource(records), in: 0..<records.count)
        try accept(note, at: mark, isFrom304: true)
        // The list may have grown behind its last page.
        guard position.step == .next else { return try goBack(to: number - 1) }
        try endPage(note, at: mark)
    }

    /// Moves on by a page whose records begin at `mark`.
    private func accept(_ note: PageNote, at mark: Spool.Mark, isFrom304: Bool = false) throws {
        if keepsHistory { history.append((note, mark, isFrom304)) }
        try position.take(note)
        // A 304 for the first page would say nothing about the second.
        validators = position.pages == 1 ? note.facts.validators : []
        if position.step == .endWithoutPage { draft.spool.rewind(to: mark) }
        // The page that led here would only have to be asked for twice.
        if note.answer.summary.received == 0, !pagination.countsPages { known.forget(from: position.pages - 1) }
        if position.step == .next {
            known.keep(note, number: position.pages, records: mark.offset..<draft.spool.mark.offset)
        }
    }

    private func endPage(_ note: PageNote, at mark: Spool.Mark) throws {
        tools.context.meter.endPage(records: position.step == .endWithoutPage ? 0 : note.answer.summary.received)
        try kept?.append(note, number: max(position.pages, 1), since: mark, dropouts: position.cursor.dropouts)
    }

    /// Undoes all but the first `count` pages, and asks for the next one in full.
    private func goBack(to count: Int) throws {
        queue.dropAll()
        draft.spool.rewind(to: count == 0 ? origin : history[count].mark)
        history.removeSubrange(min(count, history.count)...)
        position = start
        for page in history { try position.take(page.note) }
        known.distrust(count + 1)
        known.forget(from: count + 1)
        if count == 0 { resumedPages = 0 }
    }

    private func finish() throws -> Part {
        queue.dropAll()
        let cursor = position.cursor
        try cursor.dropouts?.write(to: draft.spool)
        (draft.accepted, draft.rejected) = (position.accepted, position.rejected)
        (draft.warning, draft.hasPagingHeader) = (cursor.warning ?? position.pager.warning, position.hasPagingHeader)
        guard !position.hasKeylessPage else { return draft.partWithKeylessPage() }
        // The pages may have shifted between the tries.
        var part = Part(
            coverage: cursor.resumed == nil ? .complete : .partial, isUnstable: position.isUnstable || resumedPages > 0,
            checkpoint: Checkpoint(validators: validators))
        cursor.save(in: &part, redactor: tools.context.redactor)
        known.save(in: &part)
        return part
    }
}
