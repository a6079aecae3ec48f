import SyncdBytes
import SyncdLocalStore
import SyncdModel

/// One part while it is fetched, with a spool of its own.
final class PartDraft {
    let due: DuePart
    let tools: FetchTools
    let spool: Spool
    /// What `{$now}` stands for, and when the part counts as fetched.
    var now: Int64
    var accepted = 0
    var rejected = 0
    /// Whether the list is as it was, and so was not read.
    var isUnchanged = false
    /// Whether some of its pages were mapped by an earlier refresh.
    private(set) var hasReplayed = false
    var warning: String?
    var hasPagingHeader: Bool?
    /// The status of the answer for its first page. Nil if it made no request.
    var firstStatus: Int?
    private var isOwed = false
    private static let notFound = "parent_not_found"

    init(_ due: DuePart, tools: FetchTools) {
        (self.due, self.tools, now) = (due, tools, tools.plan.now)
        spool = Spool(directory: tools.context.directory, memoryLimit: tools.plan.feed.hasParts ? 1 << 18 : 1 << 20)
    }

    /// Such as `repo syncd`, for messages. Nil for a feed's only part.
    private(set) lazy var label: String? = tools.plan.label(of: due)

    /// Whether it is due again for the way in which this pass ended.
    var staysDue: Bool { isOwed || spool.rejected > 0 || spool.problems.contains { $0.code == Self.notFound } }

    func label(ofPage number: Int) -> String? {
        guard number > 1 || ![.none, .link].contains(tools.plan.feed.pagination.style) else { return label }
        return (label.map { $0 + ", " } ?? "") + "page \(number)"
    }

    func subject(of identity: String) -> String {
        tools.plan.subject(of: tools.context.redactor.redact(identity), part: due)
    }

    /// The page with what the map can read of this part.
    func placing(_ page: Page) -> Page {
        var page = page
        (page.parent, page.value, page.window) = (due.parent, tools.plan.value(of: due), due.window)
        return page
    }

    /// A file has no `number`.
    func map(_ page: Page, number: Int?) throws(Failure) -> PageSummary {
        var page = placing(page)
        page.label = number.map(label(ofPage:)) ?? label
        spool.beginPage()
        return try tools.mapper.map(page, into: spool)
    }

    /// Adds a page that was mapped earlier, and gives where it begins.
    func replay(_ note: PageNote, from source: any ByteSource, in range: Range<Int>) throws -> Spool.Mark {
        let mark = spool.mark
        spool.beginPage()
        try spool.append(count: note.facts.records, from: source, in: range)
        spool.rejected += note.facts.rejected
        spool.cleared += note.facts.cleared
        for problem in note.facts.problems { spool.report(problem) }
        hasReplayed = true
        return mark
    }

    /// What has been added to the spool.
    func facts(since mark: Spool.Mark) -> PageNote.Facts {
        var facts = PageNote.Facts(fetched: now)
        (facts.records, facts.problems) = (spool.recordCount - mark.records, Array(spool.problems[mark.problems...]))
        (facts.rejected, facts.cleared) = (spool.rejected - mark.rejected, spool.cleared - mark.cleared)
        return facts
    }

    func report(_ code: String, _ message: String) {
        spool.report(Problem(code: code, message: "\(label ?? tools.plan.feed.name): \(message)"))
    }

    func noteNotFound(_ message: String) { if tools.plan.feed.hasParents { report(Self.notFound, message) } }

    /// A 304 brings no record to reject, and would otherwise hide that the mirror still lacks them.
    var faults: String? {
        guard let first = spool.problems.first, let path = first.path else { return nil }
        let count = spool.rejected + spool.cleared
        let records = count == 1 ? "a bad record, at" : "\(count) bad records, the first at"
        return tools.context.redactor.redact("\(records) \(path): \(first.message)")
    }

    func unchanged() -> Part {
        if let faults = Validators(decoding: due.checkpoint.validators)?.faults {
            (warning, isOwed) = ("the list is unchanged, so it still has \(faults)", true)
        }
        isUnchanged = true
        return Part(coverage: .partial, checkpoint: due.checkpoint)
    }

    /// What stood in the place of a page's records says nothing of their rows, so the pass is still owed.
    func partWithKeylessPage() -> Part {
        let place = label.map { "\($0): " } ?? ""
        warning = "\(place)a page has no record with a usable key, so the rows that the list lacks stay listed"
        isOwed = true
        return Part(coverage: .partial, checkpoint: Checkpoint(cursor: due.checkpoint.cursor))
    }
}
