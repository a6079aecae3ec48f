import SyncdHTTPClient
import SyncdHashing
import SyncdJSONStream
import SyncdModel

/// Decides from each page what to request next, and notices paging that loops or ends short (rule 2). It does no I/O.
struct Pager {
    struct Answer {
        /// Where the page came from, after redirects.
        var url: HTTPURL
        var headers: HTTPHeaders = [:]
        var summary = PageSummary()
        /// Whether the pass has all that it wants, as under `newest_first`.
        var isEnough = false
    }

    enum Step: Equatable {
        /// `request` is now the next one.
        case next
        case end
        /// The page only repeats the one before it, and is to be dropped (`repeat: end`).
        case endWithoutPage
    }

    /// Numbered pages that may be empty in a row while `has_more` holds.
    static let emptyPageLimit = 100

    private(set) var request: PageRequest
    private(set) var pages = 0
    private(set) var tally: Tally
    private let pagination: Pagination
    private let first: PageRequest
    private(set) var emptyPagesInARow = 0
    private var laterDigests: Set<UInt64> = []
    private var requestDigests: Set<UInt64> = []
    /// The number of the page that had each list of keys.
    private var pagesByDigest: [UInt64: Int] = [:]

    init(_ pagination: Pagination, first: PageRequest) {
        (self.pagination, self.first) = (pagination, first)
        tally = Tally(pagination)
        switch pagination.style {
        case .page(let parameter, let start, _), .offset(let parameter, let start):
            request = first.turned(to: .number("\(start)"), by: parameter)
        case .cursor(_, let parameter):
            request = pagination.firstToken.map { first.turned(to: $0, by: parameter) } ?? first
        default: request = first
        }
    }

    /// An offset steps by the first load's records, which would skip some of another's if that is the paged list.
    var warning: String? {
        guard case .offset = pagination.style, laterDigests.count > 1 else { return nil }
        return "the offset steps by the first item of `load`, but another's records also differ from page to page. "
            + "Put the paged list first, and end the `records` of a side list in `[*]`"
    }

    /// Whether the pass has ended on an empty page that `total_pages` says is not the last.
    var hasEndedEarly: Bool {
        emptyPagesInARow > 0 && isAtLastPage == false && tally.hasMore != false && !pagination.endsOnEmpty
    }

    /// For a pass that `max_pages` ends while its pages are empty.
    var hintForEndlessPaging: String? {
        guard emptyPagesInARow > 0 else { return nil }
        return "The last page had no records. If that ends the list, set `empty: end` or `is_last` under `paginate`."
    }

    /// Nil without `total_pages`.
    private var isAtLastPage: Bool? {
        guard case .page(_, let start, _) = pagination.style else { return nil }
        // Where pages count from 0, the last one's number is one less than their count.
        return tally.totalPages.map { Int128(start == 0 ? 1 : start) + Int128(pages) > Int128($0) }
    }

    /// Whether a further page would show only in the headers, which an entity tag need not cover.
    var isLedByHeaders: Bool {
        switch pagination.style {
        case .link, .cursor(.header, _): true
        default: false
        }
    }

    /// Whether the headers alone show that another page follows.
    func announcesMore(_ headers: HTTPHeaders) -> Bool {
        switch pagination.style {
        case .link: LinkHeader.next(in: headers) != nil
        case .cursor(.header(let name), _): headers[name]?.isEmpty == false
        default: false
        }
    }

    mutating func advance(after answer: Answer) throws(Failure) -> Step {
        let summary = answer.summary
        pages += 1
        let digest = Digest.of(try request.filled().identity)
        requestDigests.insert(digest)
        let earlier = summary.received > 0 ? pagesByDigest.updateValue(pages, forKey: summary.digest) : nil
        if pagination.endsOnRepeat, earlier == pages - 1 {
            try tally.checkTotal()
            return .endWithoutPage
        }
        // Another load's list can be longer than the first's. One that only repeats is no reason to go on.
        let hasLaterRecords = summary.laterDigest.map { laterDigests.insert($0).inserted } ?? false
        emptyPagesInARow = summary.received == 0 && !hasLaterRecords ? emptyPagesInARow + 1 : 0
        try tally.add(summary, isRepeat: earlier != nil)
        if answer.isEnough { return .end }
        let isEmptyEnd = pagination.endsOnEmpty && emptyPagesInARow > 0
        let next = tally.hasMore == false || isEmptyEnd ? nil : try following(answer)
        // A last page that the server itself led to is no loop. The merge reports its keys as unstable.
        if let earlier, next != nil || pagination.countsPages {
            var failure = Self.loop("it lists the same records as page \(earlier)")
            // `repeat: end` would then store the first page alone.
            if pages == 2 {
                failure.hint =
                    "The server may be ignoring the request for a later page, so check `style` and `param` under "
                    + "`paginate`. If the list really has one page, which the server repeats, set `repeat: end`."
            }
            throw failure
        }
        // A scroll keeps its token, so where a repeat is the end, the same request is made until a page does repeat.
        let nextDigest = try (next?.filled().identity).map { Digest.of($0) }
        let isScrolling = pagination.endsOnRepeat && nextDigest == digest
        if let next, let nextDigest, !isScrolling || summary.received > 0 {
            guard isScrolling || !requestDigests.contains(nextDigest) else {
                throw Self.loop("it leads to a page that was already read")
            }
            request = next
            return .next
        }
        if next == nil, !isEmptyEnd { try tally.checkNoMore() }
        try tally.checkTotal()
        return .end
    }

    /// Whether it knows where numbered pages end.
    var isTotalKnown: Bool { tally.totalPages != nil || tally.recordsLeft != nil }

    /// The request that would come so many pages after the next, if each had `pageSize` records.
    func request(ahead distance: Int, pageSize: Int) -> PageRequest? {
        let skipped = Int128(distance) * Int128(pageSize)
        let isWithinTotal = tally.recordsLeft.map { skipped < Int128($0) } ?? true
        switch pagination.style {
        case .page(let parameter, let start, _):
            let before = Int128(pages + distance)
            let exists = tally.totalPages.map { Int128(start == 0 ? 1 : start) + before <= Int128($0) } ?? isWithinTotal
            return exists ? first.turned(to: .number("\(Int128(start) + before)"), by: parameter) : nil
        case .offset(let parameter, let start) where isWithinTotal:
            return first.turned(to: .number("\(Int128(start) + Int128(tally.received) + skipped)"), by: parameter)
        default: return nil
        }
    }

    /// Where a page leads whose records are not read yet. Nil if they could have a say in that.
    func request(foreseenAfter answer: Answer) -> PageRequest? {
        var tally = tally
        guard !pagination.countsPages, !pagination.endsOnEmpty, !pagination.endsOnRepeat,
            (try? tally.add(answer.summary, isRepeat: false)) != nil, tally.hasMore != false,
            let next = try? following(answer), let identity = try? next.filled().identity,
            identity != (try? request.filled().identity), !requestDigests.contains(Digest.of(identity))
        else { return nil }
        return next
    }

    private func following(_ answer: Answer) throws(Failure) -> PageRequest? {
        let found = answer.summary.found
        // A total that the pages have passed is capped or stale.
        let (hasMore, isAtTotal) = (tally.hasMore == true, tally.isAtTotal && !tally.isPastTotal)
        switch pagination.style {
        case .none: return nil
        case .link: return try request(for: LinkHeader.next(in: answer.headers), from: answer.url)
        case .nextURL(let path):
            guard let value = found[path], !value.isNothing else { return nil }
            guard case .string(let link) = value else {
                throw Failure(
                    .paging, "the link to the next page is not a string",
                    hint: "Check `paginate.path`; a page number or a token needs `style: cursor`, "
                        + "and a list of links a step such as `links[rel=next].href`.")
            }
            return try request(for: link, from: answer.url)
        case .cursor(let source, let parameter):
            let token =
                switch source {
                case .path(let path): found[path]
                case .header(let name): answer.headers[name].map(JSONLiteral.string)
                }
            return token.flatMap { $0.isNothing ? nil : first.turned(to: $0, by: parameter) }
        case .page(let parameter, let start, _):
            let number = Int128(start) + Int128(pages)
            let isAtLast = isAtLastPage ?? isAtTotal
            let goesOn = hasMore ? emptyPagesInARow < Self.emptyPageLimit : emptyPagesInARow == 0 && !isAtLast
            return goesOn ? first.turned(to: .number("\(number)"), by: parameter) : nil
        case .offset(let parameter, let start):
            guard answer.summary.received > 0, hasMore || !isAtTotal else { return nil }
            return first.turned(to: .number("\(Int128(start) + Int128(tally.received))"), by: parameter)
        }
    }

    private func request(for link: String?, from base: HTTPURL) throws(Failure) -> PageRequest? {
        guard let link else { return nil }
        guard let target = base.resolving(link) else {
            throw Failure(.otherOrigin, "the link to the next page is not an http or https URL")
        }
        guard try target.origin == request.filled().url.origin || pagination.rebases else {
            throw Failure(
                .otherOrigin, "the link to the next page leads to another origin, \(target.origin)",
                hint: "If the feed has moved there, change `url`. If its links name the wrong host, set `rebase: true`."
            )
        }
        var next = first
        next.link = target
        return next
    }

    private static func loop(_ cause: String) -> Failure {
        Failure(
            .paging, "paging repeats itself: \(cause)",
            hint: "Check `paginate`. If the server answers with its last page again, set `repeat: end`. "
                + "If it marks the end with a flag or an empty page, set `is_last` or `empty: end`.")
    }
}

extension Pagination {
    /// Whether syncd counts its way through the pages, and is not led by the server.
    var countsPages: Bool {
        switch style {
        case .page, .offset: true
        default: false
        }
    }

    /// What `Pager` needs to find in each document.
    var wantedPaths: [Path] {
        let own: Path? =
            switch style {
            case .nextURL(let path), .cursor(.path(let path), _): path
            case .page(_, _, let totalPages): totalPages
            default: nil
            }
        return [own, (hasMore ?? isLast)?.path, total].compactMap { $0 }
    }
}
