import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

extension Failure.Code {
    /// The body is not one complete, well-formed document in its encoding.
    package static let badDocument = Self(rawValue: "bad_document")
    /// The `error` path holds something.
    package static let serverError = Self(rawValue: "server_error")
    /// The `records` path is absent or null, or holds columns of unequal lengths.
    package static let badRecords = Self(rawValue: "bad_records")
}

/// Turns pages into spooled records. One instance serves one thread, across pages and parents.
///
/// A page is read once for each load. If `error`, paging or `$parent` reads the document, a quicker pass comes first.
package final class PageMapper {
    private let feed: Feed
    private let model: Model
    private let makePlan: (Dialect) -> FeedPlan
    /// It is made anew when a page needs another dialect.
    private var plan: FeedPlan
    private var dialect = Dialect()
    private var earlierUsage = PathUsage()
    private let wantedColumns: WantedColumns
    private let prefixedNames: Set<String>
    private let parentColumns: [Column]
    private let noCursorYet: GreatestCursor?
    private let cancellation: Cancellation?
    /// What `$parent` means for a listed record.
    private let outermost = Frame()
    private let parentRow = JSONDocument()
    /// The outline or the last record, while paths are read in it.
    private let extract = JSONDocument()
    private let extractFrame = Frame()
    private var outline = Outline()
    /// It takes the secrets out of what the spool keeps of a rejection.
    var redactor: Redactor?

    /// `wanted` are the paths whose values paging needs. They may start at `$last`.
    package init(feed: Feed, model: Model, now: Int64, wanted: [Path], cancellation: Cancellation?) {
        self.feed = feed
        (self.model, self.cancellation) = (model, cancellation)
        var whole = feed
        whole.mapping = feed.mapping.completed(in: model)
        makePlan = { [whole] in FeedPlan(feed: whole, model: model, now: now, wanted: wanted, dialect: $0) }
        let plan = makePlan(Dialect())
        (self.plan, wantedColumns, prefixedNames) = (plan, plan.wantedColumns, plan.prefixedNames)
        parentColumns = feed.forEach.map { model.columns(of: $0.entity) } ?? []
        noCursorYet = feed.incremental.map {
            GreatestCursor(reading: feed.cursorReading, now: now, notesLeast: $0.isNewestFirst)
        }
    }

    package var usage: PathUsage {
        var usage = plan.selectors.usage
        usage.fields += plan.lists.map(\.recordsPath)
        usage.keys = plan.lists.map(\.keys)
        usage.merge(earlierUsage)
        return usage
    }

    /// For each mapped field, whether its member has come or was looked for in vain.
    var drift: [Finding] { plan.selectors.drift }

    /// The caller begins the page and ends the part. A failure's message starts with the page's label.
    package func map(_ page: Page, into spool: Spool) throws(Failure) -> PageSummary {
        var text: PageText?
        let problemsBefore = spool.problems.count
        defer { spool.rewordProblems(from: problemsBefore) { text?.placing($0, label: page.label) ?? $0 } }
        do {
            let opened = try PageText(
                page, mapping: feed.mapping, prefixedNames: prefixedNames, directory: spool.directory,
                cancellation: cancellation)
            text = opened
            return try map(page, text: opened, into: spool)
        } catch {
            if cancellation?.isCancelled == true { throw .refreshCancelled }
            var failure =
                (error as? JSONError).flatMap { text?.failure(for: $0) } ?? error as? Failure
                ?? Failure((error as? SystemError)?.isDiskFull == true ? .diskFull : .store, "\(error)")
            if let rejection = error as? Rejection, let problem = text?.placing([rejection.problem], label: nil).first {
                failure = Failure(
                    .rejected,
                    "a record was rejected under `on_reject: fail`, at \(problem.path ?? "."): \(problem.message)")
            }
            if let label = page.label { failure.message = "\(label): \(failure.message)" }
            throw failure
        }
    }

    private func map(_ page: Page, text: PageText, into spool: Spool) throws -> PageSummary {
        let table = text.format == .csv ? try CSVTable(text.decoded, mapping: feed.mapping, wanted: wantedColumns) : nil
        adopt(Dialect(spellings: try table?.header.spellings(of: wantedColumns) ?? [:], isLoose: text.isLoose))
        // What an incremental pass happens to lack says nothing of the feed.
        plan.selectors.countMisses(!page.isIncremental)
        let before = plan.lists.map(\.recordsPath.warning)
        defer {
            if page.isIncremental { for (list, old) in zip(plan.lists, before) { list.recordsPath.warning = old } }
        }
        let cursor = JSONCursor(text, isLineBound: text.isNDJSON)
        if text.format == .json, try cursor.isAtEnd() { throw Failure(.badDocument, "the body is empty") }
        outermost.item = try (page.value ?? page.parent.map { .row($0.values, in: parentColumns) }).map { object in
            .json(try object.bytes.withSlice { try parentRow.read($0, keeping: plan.names) })
        }
        if let window = page.window, let calendar = feed.windows?.calendar { outermost.enter(window, in: calendar) }
        let mapper = RecordMapper(
            plans: plan.plans, model: model, spool: spool, policy: feed.policy, label: page.label, redactor: redactor,
            cancellation: cancellation)
        let listing = Listing(
            feed: plan, mapper: mapper, frame: outermost.child, failsOnReject: feed.policy.onReject == .fail,
            cursor: noCursorYet, dropouts: page.dropouts)
        let finders = plan.lists.map {
            RecordFinder(
                $0, cursor: cursor, text: text, names: plan.names, mapping: feed.mapping,
                listing: listing)
        }
        for (list, index) in zip(plan.lists, page.indexes) { list.nextIndex = index }
        for list in plan.lists where list.isFirst || page.recordsBefore == 0 { list.nextIndex = page.recordsBefore }
        var found: [Path: JSONLiteral] = [:]
        var hasMore: Bool?
        if plan.outlinePaths.isEmpty { page.onOutline?(PageSummary()) }
        if finders.count == 1, finders[0].readsLines, plan.outlinePaths.isEmpty { try finders[0].readLines() }
        if let table { try listing.add(rowsOf: table, to: plan.lists, names: plan.names) }
        // In NDJSON each line is a document.
        var line = 0
        while table == nil, try !cursor.isAtEnd() {
            let start = cursor.place
            if !plan.outlinePaths.isEmpty {
                try readOutline(from: cursor, found: &found)
                if !plan.errorFilters.isEmpty, plan.errorFilters.hold(in: extractFrame) {
                    throw Failure(.serverError, "the document fits `error`: \(text.excerpt(at: start.offset))")
                }
                if !plan.pagingFilters.isEmpty { hasMore = outlineSaysMore() }
                if !text.isNDJSON, let onOutline = page.onOutline {
                    var outline = PageSummary()
                    (outline.found, outline.hasMore) = (found, hasMore)
                    onOutline(outline)
                }
            }
            try text.checkRoot(
                records: plan.lists[0].records, fieldNames: wantedColumns.all,
                isFormatStated: feed.mapping.format != nil)
            for finder in finders {
                cursor.seek(to: start)
                mapper.path.removeAll()
                if text.isNDJSON { mapper.path.appendStep(element: line) }
                try finder.readDocument()
            }
            try cursor.endDocument()
            line += 1
        }
        var summary = listing.summary
        if summary.received > 0, !plan.wantedInLast.isEmpty {
            extractFrame.item = .json(try extract.read(listing.lastRecord.slice, keeping: plan.names))
            read(plan.wantedInLast, into: &found)
        }
        (summary.found, summary.hasMore, summary.isKeyless) = (found, hasMore, listing.endPage())
        summary.nextIndexes = plan.lists.map(\.nextIndex)
        return summary
    }

    private func adopt(_ wanted: Dialect) {
        guard wanted != dialect else { return }
        (earlierUsage, dialect, plan) = (usage, wanted, makePlan(wanted))
        outline.isLoose = wanted.isLoose
    }

    private func readOutline(from cursor: JSONCursor, found: inout [Path: JSONLiteral]) throws {
        try outline.read(plan.outlinePaths, from: cursor)
        try cursor.endDocument()
        extractFrame.item = .json(try extract.read(outline.text.slice, keeping: plan.names))
        if !feed.hasParents { outermost.item = extractFrame.item }
        read(plan.wanted, into: &found)
        guard let selector = plan.error, let item = selector.item(in: extractFrame) else { return }
        try selector.forEachMatch(below: item) { match in
            guard case .json(let value) = match, !value.isEmptyContainer, !match.saysNo(scratch: &extractFrame.text)
            else { return }
            let (place, quote) = (selector.path?.shown ?? "", value.raw.jsonExcerpt(limit: 500))
            throw Failure(.serverError, "the server reports an error at `\(place)`: \(quote)")
        }
    }

    /// Nil where the conditions would promise more only because their members are absent.
    private func outlineSaysMore() -> Bool? {
        guard plan.pagingFilters.hold(in: extractFrame) == (feed.pagination.isLast == nil) else { return false }
        return plan.pagingFilters.contains { $0.selector.item(in: extractFrame) != nil } ? true : nil
    }

    /// Under a wildcard the last match counts.
    private func read(_ selectors: [Selector], into found: inout [Path: JSONLiteral]) {
        for selector in selectors {
            guard let path = selector.path, let item = selector.watchedItem(in: extractFrame) else { continue }
            selector.forEachMatch(below: item) {
                if case .json(let value) = $0 {
                    found[path] = (try? JSONLiteral(parsing: value.raw)) ?? JSONLiteral(value)
                }
            }
        }
    }
}

extension JSONValue {
    fileprivate var isEmptyContainer: Bool { isContainer && raw.dropFirst().dropLast().allSatisfy { $0 <= 0x20 } }
}
