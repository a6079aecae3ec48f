import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// An item of a feed's `responses`.
package struct ResponseRule: Sendable, Equatable {
    package enum Action: String, Sendable, CaseIterable { case retry, empty, fail }

    /// Empty for every status.
    package var statuses: [Int] = []
    package var conditions: [PathCondition] = []
    package var action: Action

    package init(action: Action) { self.action = action }
}

/// What to do with an answer, where its status alone would not say so.
enum Verdict: Equatable {
    /// It is a list without records.
    case empty
    /// Each has the words that follow the status in the failure's message, and a hint.
    case retry(reason: String, hint: String? = nil)
    case fail(reason: String)
}

/// Reads an answer before it is taken for a page. It makes no request, and one thread uses it.
final class ResponseJudge {
    private let feed: Feed
    private let model: Model
    private let now: Int64
    private let directory: String
    private let cancellation: Cancellation

    init(feed: Feed, model: Model, now: Int64, directory: String, cancellation: Cancellation) {
        (self.feed, self.model, self.now, self.directory, self.cancellation) = (
            feed, model, now, directory, cancellation
        )
    }

    /// The conditions of each rule, for documents that are or are not a `LooseTree`.
    private func conditions(isLoose: Bool) -> (filters: [[Filter]], names: NameTable) {
        var selectors = SelectorSet(dialect: Dialect(isLoose: isLoose))
        let filters = feed.responses.map { $0.conditions.map { Filter($0, selectors: &selectors) } }
        return (filters, selectors.finish())
    }

    /// Nil if the status decides. `page` is the download as the mapper would get it.
    func verdict(on download: Download, page: @autoclosure () -> Page) -> Verdict? {
        let status = download.head.status
        guard status != 304 else { return nil }
        if let verdict = ruling(on: download.page, status: status) { return verdict }
        // RFC 9110, 15.3.3 and 15.3.6: the body of the one describes work under way, and the other has none.
        guard status == 202 || status == 205, !feed.request.emptyOn.contains(status),
            !hasRecord(page())
        else { return nil }
        return .retry(
            reason: "and no record", hint: "If that is an empty list, say so with `responses` or `empty_on`.")
    }

    /// What `responses` says, if anything.
    func ruling(on body: Page, status: Int) -> Verdict? {
        guard let index = firstRule(fitting: body, status: status) else { return nil }
        let reason = "which fits rule \(index + 1) of `responses`"
        switch feed.responses[index].action {
        case .empty: return .empty
        case .retry: return .retry(reason: reason)
        case .fail: return .fail(reason: reason)
        }
    }

    private func firstRule(fitting page: Page, status: Int) -> Int? {
        let rules = feed.responses
        var candidates = rules.indices.filter {
            rules[$0].statuses.isEmpty || rules[$0].statuses.contains(status)
        }
        var best = candidates.first { rules[$0].conditions.isEmpty }
        candidates.removeAll { $0 >= best ?? .max }
        guard !candidates.isEmpty else { return best }
        // A body that cannot be read fits no `when`.
        try? forEachDocument(
            in: page, status: status, paths: candidates.flatMap { rules[$0].conditions.map(\.path.steps) }
        ) {
            frame, filters in
            let fitting = candidates.first { filters[$0].hold(in: frame) }
            best = [best, fitting].compactMap(\.self).min()
        }
        return best
    }

    /// In NDJSON each line is a document.
    private func forEachDocument(in page: Page, status: Int, paths: [[Path.Step]], _ body: (Frame, [[Filter]]) -> Void)
        throws
    {
        var mapping = feed.mapping
        // A refusal is seldom in the format of the records.
        if !(200..<300).contains(status) { mapping.format = nil }
        let prefixed = Path.prefixedNames(among: paths.flatMap(\.self))
        let text = try PageText(
            page, mapping: mapping, prefixedNames: prefixed, directory: directory, cancellation: cancellation)
        let (filters, names) = conditions(isLoose: text.isLoose)
        let (cursor, extract, frame) = (JSONCursor(text, isLineBound: text.isNDJSON), JSONDocument(), Frame())
        defer { withExtendedLifetime(extract) {} }
        var outline = Outline()
        outline.isLoose = text.isLoose
        while try !cursor.isAtEnd() {
            try outline.read(paths, from: cursor)
            try cursor.endDocument()
            frame.item = .json(try extract.read(outline.text.slice, keeping: names))
            body(frame, filters)
        }
    }

    /// It maps the page on trial, so that what the answer lacks reaches no warning.
    private func hasRecord(_ page: Page) -> Bool {
        // A record whose key comes from its parent could be made of this.
        if (try? JSONLiteral(parsing: page.body.bytes(at: 0, upTo: 64))) == .object([]) { return false }
        var trial = feed
        for index in trial.mapping.loads.indices { trial.mapping.loads[index].conditions = [] }
        if feed.policy.onReject == .fail { trial.policy.onReject = .skip }
        let mapper = PageMapper(feed: trial, model: model, now: now, wanted: [], cancellation: cancellation)
        return (try? mapper.map(page, into: Spool(directory: directory)))?.accepted ?? 0 > 0
    }
}
