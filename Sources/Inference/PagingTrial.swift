import SyncEngine
import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel

/// Tries the proposed ways of paging against the server, until one brings a second page.
struct PagingTrial {
    struct Verdict {
        var pagination: Pagination?
        var doubt: String?
        /// More records to learn from.
        var secondPage: Sample?
        var losesPages = false
        /// Whether a page without records came without its list.
        var omitsEmptyList = false
    }

    static let requestLimit = 16

    let sample: Sample
    let list: RecordList
    let first: Probe.Request
    /// Throws if the server refuses.
    let fetch: (Probe.Request) throws -> Sample

    func run() -> Verdict {
        let clues = PagingClues(sample, list: list)
        var requests = 0
        var failed: Pagination?
        var wasLed = false
        for proposal in clues.proposals where requests < Self.requestLimit {
            var pagination = proposal.pagination
            var opening = open(pagination)
            if case .failure(let failure) = opening, failure.code == .otherOrigin {
                pagination.rebases = true
                opening = open(pagination)
            }
            guard case .success(let (walk, goesOn)) = opening else { continue }
            guard goesOn else {
                guard proposal.isShown, failed == nil else { continue }
                return Verdict(
                    pagination: pagination, doubt: "the feed has one page today, so this could not be tried.")
            }
            requests += 1
            if let verdict = confirm(pagination, walk: walk, requests: &requests) { return verdict }
            if failed == nil { (failed, wasLed) = (pagination, !walk.countsPages) }
        }
        guard clues.showsMore || wasLed else { return Verdict() }
        var none = Pagination()
        none.style = sample.hasNextLink ? .none : .link
        let attempt = failed.map { " `paginate: \($0.written.inline())` brought no second page." } ?? ""
        let doubt = "the response suggests more records than it holds, and ONLY ITS FIRST PAGE IS MIRRORED.\(attempt)"
        return Verdict(pagination: none, doubt: doubt, losesPages: true)
    }

    private func open(_ pagination: Pagination) -> Result<(Probe.Walk, goesOn: Bool), Failure> {
        var walk = Probe.Walk(pagination, first: first)
        return Result { () throws(Failure) in
            let goesOn = try advance(&walk, past: sample, number: 1)
            return (walk, goesOn)
        }
    }

    private func confirm(_ pagination: Pagination, walk: Probe.Walk, requests: inout Int) -> Verdict? {
        var walk = walk
        guard let second = try? fetch(walk.request) else {
            // A link needs no guessing, so a failure is the server's and not ours.
            guard pagination.followsLinks, !pagination.rebases else { return nil }
            return Verdict(pagination: pagination, doubt: "the second page could not be fetched.")
        }
        let omitsList = list.records(in: second.document) == nil
        guard !omitsList || isPageWithoutList(second), !repeatsSample(second),
            (try? advance(&walk, past: second, number: 2)) != nil
        else { return nil }
        var doubt = pagination.rebases ? "its links name another host, so only their path and query are used." : nil
        if walk.countsPages {
            // A wrong start would lose the first page. The user's own URL may be for a later one.
            let opening = Probe.Walk(pagination, first: first).request
            if Set(opening.url.parameters.map(\.name)) != Set(first.url.parameters.map(\.name)) {
                requests += 1
                guard let start = try? fetch(opening), repeatsSample(start) else { return nil }
            } else if opening != first {
                doubt = "the URL asks for a later page, and this starts at the first."
            }
        }
        return Verdict(
            pagination: pagination, doubt: doubt, secondPage: second,
            omitsEmptyList: omitsList && sample.format == .json)
    }

    /// It has no member that the first page lacks, as an error would.
    private func isPageWithoutList(_ page: Sample) -> Bool {
        let way = Array(list.steps.dropLast())
        guard list.form == .array, !list.steps.isEmpty, let outer = page.document.value(at: way),
            let usual = sample.document.value(at: way)
        else { return false }
        return outer.members?.allSatisfy {
            usual[$0.name] != nil && $0.value.members == nil && $0.value.elements == nil
        } == true
            && page.document.value(at: list.steps) == nil && outer["error"]?.saysNo != false
    }

    /// Live records change between two requests, so they are compared by id where they have one.
    private func repeatsSample(_ other: Sample) -> Bool {
        let pages = [sample, other].map { list.records(in: $0.document) ?? [] }
        let id = Series(pages[0].map(\.value)).idMember
        let identities = pages.map { page in
            Set(page.map { record in id.flatMap { record.value[$0]?.keyText } ?? "\(record.key ?? "")\(record.value)" })
        }
        return identities[0].intersection(identities[1]).count * 2 > identities[1].count
    }

    private func advance(_ walk: inout Probe.Walk, past page: Sample, number: UInt64) throws(Failure) -> Bool {
        let records = list.records(in: page.document) ?? []
        var summary = PageSummary()
        (summary.received, summary.digest) = (records.count, number)
        for path in walk.wantedPaths {
            summary.found[path] = (path.root == .last ? records.last?.value : page.document)?.value(at: path.steps)
        }
        return try walk.advance(url: page.url ?? first.url, headers: page.headers, summary: summary)
    }
}

extension Pagination {
    var followsLinks: Bool { if case .nextURL = style { true } else { style == .link } }

    var written: YAMLText {
        func entry(_ name: String, _ path: Path?) -> [YAMLText.Entry] {
            path.map { [.init(name, $0.description)] } ?? []
        }
        func entry(_ parameter: Parameter) -> [YAMLText.Entry] {
            switch parameter {
            case .query(let name): [.init("param", name)]
            case .body(let names): [.init("body_param", names.joined(separator: "."))]
            case .unnamed: []
            }
        }
        let own: (style: String, options: [YAMLText.Entry])
        switch style {
        case .none: return .word("none")
        case .link: own = ("link", [])
        case .nextURL(let path): own = ("next_url", entry("path", path))
        case .cursor(.path(let path), let parameter): own = ("cursor", entry("path", path) + entry(parameter))
        case .cursor(.header(let name), let parameter): own = ("cursor", [.init("header", name)] + entry(parameter))
        case .page(let parameter, let start, let totalPages):
            own = ("page", entry(parameter) + [.init("start", .word("\(start)"))] + entry("total_pages", totalPages))
        case .offset(let parameter, let start):
            own = ("offset", entry(parameter) + (start == 0 ? [] : [.init("start", .word("\(start)"))]))
        }
        return .flow(
            [.init("style", own.style)] + own.options + entry("has_more", hasMore?.path)
                + entry("is_last", isLast?.path) + entry("total", total)
                + (rebases ? [.init("rebase", .word("true"))] : []))
    }
}
