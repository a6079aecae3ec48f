import SyncdHTTPClient
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// All that one page said besides its records. With those, it stands in for the page after a 304 or an interruption.
struct PageNote {
    /// What does not depend on the feed's paging. Its names are part of the store's format.
    struct Facts: Codable {
        /// A digest of the request that the page answered. Empty if no 304 can stand for it.
        var subject = ""
        var status = 200
        var entityTag: String?
        /// The `{$now}` of its request.
        var fetched: Int64
        /// Where `$index` stood for each load before it.
        var indexes: [Int] = []
        /// What it added to the spool.
        var records = 0
        var rejected = 0
        var cleared = 0
        var problems: [Problem] = []
        /// If it is the only page, what to ask with next time. If it is a 304 for that, what was asked with.
        var validators: [UInt8] = []
    }

    private struct Stored: Codable {
        var facts: Facts
        var counts: [Int]
        var nextIndexes: [Int]
        var digests: [String]
        /// As JSON: the link or token, the cursor, and then each of the paths that paging reads. Empty where absent.
        var values: [String]
        var hasMore: Bool?
        var isEnough: Bool
    }

    var facts: Facts
    var answer: Pager.Answer

    init(_ facts: Facts, answer: Pager.Answer) { (self.facts, self.answer) = (facts, answer) }

    /// `url` is any of the list's. Nil if the bytes are damaged.
    init?(decoding bytes: [UInt8], pagination: Pagination, url: HTTPURL) {
        let paths = pagination.wantedPaths
        guard let stored = JSONLiteral.decode(Stored.self, from: bytes), stored.counts.count == 3,
            stored.values.count == paths.count + 2
        else { return nil }
        let (values, digests) = (stored.values.map { try? JSONLiteral(parsing: $0) }, stored.digests.map { UInt64($0) })
        var summary = PageSummary()
        (summary.received, summary.accepted, summary.rejected) = (stored.counts[0], stored.counts[1], stored.counts[2])
        summary.digest = digests.first.flatMap(\.self) ?? 0
        summary.laterDigest = digests.dropFirst().first.flatMap(\.self)
        (summary.cursor, summary.hasMore, summary.nextIndexes) = (values[1], stored.hasMore, stored.nextIndexes)
        for (path, value) in zip(paths, values.dropFirst(2)) { summary.found[path] = value }
        facts = stored.facts
        answer = Pager.Answer(url: url, summary: summary, isEnough: stored.isEnough)
        guard let lead = values[0] else { return }
        switch pagination.style {
        case .link: answer.headers["Link"] = lead.scalarText.map { "<\($0)>; rel=next" }
        case .cursor(.header(let name), _): answer.headers[name] = lead.scalarText
        case .nextURL(let path), .cursor(.path(let path), _): answer.summary.found[path] = lead
        case .none, .page, .offset: break
        }
    }

    /// Nil if that would keep a secret.
    func encoded(for feed: Feed, redactor: Redactor) -> [UInt8]? {
        var summary = answer.summary
        var lead: JSONLiteral?
        switch feed.pagination.style {
        case .link: lead = LinkHeader.next(in: answer.headers).map { link($0, for: feed) }
        case .cursor(.header(let name), _): lead = answer.headers[name].map(JSONLiteral.string)
        case .cursor(.path(let path), _): lead = summary.found.removeValue(forKey: path)
        case .nextURL(let path):
            lead = summary.found.removeValue(forKey: path)
            if case .string(let text)? = lead, !text.isEmpty { lead = link(text, for: feed) }
        case .none, .page, .offset: break
        }
        var values: [JSONLiteral?] = [lead, summary.cursor]
        values += feed.pagination.wantedPaths.map { summary.found[$0] }
        var stored = Stored(
            facts: facts, counts: [summary.received, summary.accepted, summary.rejected],
            nextIndexes: summary.nextIndexes,
            digests: [summary.digest, summary.laterDigest].compactMap { $0?.description },
            values: values.map { $0?.description ?? "" }, hasMore: summary.hasMore, isEnough: answer.isEnough)
        stored.facts.problems = facts.problems.map(redactor.redact)
        guard !(stored.values + [facts.entityTag ?? ""]).contains(where: redactor.findsSecret) else { return nil }
        return try? JSONLiteral(encoding: stored).bytes
    }

    private func link(_ text: String, for feed: Feed) -> JSONLiteral {
        .string(answer.url.resolving(text).map { feed.request.withoutSecrets($0).text } ?? text)
    }
}

extension RequestOptions {
    /// A link often repeats the secrets of the query. Each request adds those that it lacks.
    func withoutSecrets(_ link: HTTPURL) -> HTTPURL {
        var url = link
        url.userInfo = nil
        for setting in query where setting.content.holdsSecret { url.setParameter(setting.name, to: nil) }
        return url
    }
}
