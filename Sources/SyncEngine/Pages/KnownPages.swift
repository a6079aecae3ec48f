import SyncdHTTPClient
import SyncdLocalStore
import SyncdModel

/// What a 304 may stand for in one list: what the last pass left, and what this one leaves to the next.
final class KnownPages {
    struct Known {
        let subject: String
        let conditions: HTTPHeaders
        /// Nil if it is the list's only page, whose 304 stands for the whole list.
        let stored: (bytes: [UInt8], note: PageNote)?
    }

    /// The mapped records of a page that is larger are not kept.
    static let sizeLimit = 16 << 20

    private let draft: PartDraft
    private let opening: FilledRequest
    private let isLedByHeaders: Bool
    private let isFullPass: Bool
    /// Tells the request from one that looks the same and means something else.
    private let mark: String
    private var onlyPage: Validators?
    private var notes: [Int: [UInt8]] = [:]
    private var tagged: [TaggedPage] = []
    private var feed: Feed { draft.tools.plan.feed }

    init(for draft: PartDraft, from start: ListPosition) throws(Failure) {
        (self.draft, opening) = (draft, try start.pager.request.filled())
        (isLedByHeaders, isFullPass) = (start.pager.isLedByHeaders, start.cursor.resumed == nil)
        mark = (start.cursor.resemblesFullPass ? " incremental" : "") + draft.tools.plan.windowMark(of: draft.due)
        guard feed.request.method == "GET", let validators = Validators(decoding: draft.due.checkpoint.validators)
        else { return }
        if validators.subject == pagesSubject {
            if isFullPass, let row = draft.due.row { notes = try draft.tools.store?.pageNotes(ofPart: row) ?? [:] }
        } else if !isLedByHeaders || !validators.isOlderThanADay(at: draft.now) {
            onlyPage = validators
        }
    }

    var hasPages: Bool { !notes.isEmpty }

    func page(_ number: Int) -> Known? {
        if number == 1, let onlyPage {
            return Known(subject: onlyPage.subject, conditions: onlyPage.conditions, stored: nil)
        }
        guard let bytes = notes[number],
            let note = PageNote(decoding: bytes, pagination: feed.pagination, url: opening.url)
        else { return nil }
        let validators = Validators(
            subject: note.facts.subject, entityTag: note.facts.entityTag, lastFullPass: note.facts.fetched)
        guard !isLedByHeaders || !validators.isOlderThanADay(at: draft.now) else { return nil }
        return Known(subject: validators.subject, conditions: validators.conditions, stored: (bytes, note))
    }

    /// The page is asked for in full from now on. Nil stands for all.
    func distrust(_ number: Int?) {
        if let number { notes[number] = nil } else { notes = [:] }
        if number ?? 1 == 1 { onlyPage = nil }
    }

    /// An unchanged answer maps to the same records only for the same subject.
    func subject(of request: FilledRequest, at url: HTTPURL) -> String {
        draft.subject(of: request.identity(at: feed.request.withoutSecrets(url)) + mark)
    }

    /// What to ask with next time, if anything.
    func validators(of download: Download, to request: FilledRequest) -> Validators? {
        let headers = download.head.headers
        guard download.head.isSuccess, feed.request.method == "GET",
            (headers["ETag"] ?? headers["Last-Modified"]) != nil
        else { return nil }
        let found = Validators(subject: subject(of: request, at: download.url), headers: headers, now: draft.now)
        let redactor = draft.tools.context.redactor
        return found.conditions.fields.contains { !$0.isSendable || redactor.findsSecret(in: $0.value) } ? nil : found
    }

    /// Notes a page that is not the last. `records` is where it lies in the spool.
    func keep(_ note: PageNote, number: Int, records: Range<Int>) {
        guard isFullPass, note.facts.entityTag != nil, note.facts.problems.isEmpty, note.facts.rejected == 0,
            !note.answer.summary.isKeyless, records.count <= Self.sizeLimit,
            let bytes = note.encoded(for: feed, redactor: draft.tools.context.redactor)
        else { return }
        tagged.append(TaggedPage(number: number, note: bytes, records: bytes == notes[number] ? nil : records))
    }

    func forget(from number: Int) { while let last = tagged.last, last.number >= number { tagged.removeLast() } }

    /// Leaves the pages to the next pass.
    func save(in part: inout Part) {
        if !tagged.isEmpty {
            part.checkpoint.validators = CheckpointFormat.encode([.subject: pagesSubject])
        }
        if !tagged.isEmpty || Validators(decoding: draft.due.checkpoint.validators)?.conditions.fields.isEmpty == true {
            part.pages = tagged
        }
    }

    /// Mapped records name entities by their place in the model.
    private var pagesSubject: String { "pages of " + draft.tools.plan.numbering }
}
