import SyncEngine
import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel

/// Reads from one response how its feed might page. It only proposes; `PagingTrial` finds out.
struct PagingClues {
    struct Proposal {
        var pagination: Pagination
        /// Whether the response itself shows this style, and not just that there is more.
        var isShown: Bool
    }

    private struct Clue {
        /// Folded. A link's `href` goes by the name of the link.
        let name: String
        let spelling: String
        let path: Path
        let value: JSONLiteral
    }

    private static let linkNames = [
        "next", "nexturl", "nextpageurl", "nextlink", "odatanextlink", "nextpage", "nexthref", "nexturi", "nextpageuri",
        "nextpagelink", "nextrecordsurl", "hydranext",
    ]
    /// Each with the parameters that usually carry it back.
    private static let tokenNames: KeyValuePairs<String, [String]> = [
        "nextcursor": ["cursor", "start_cursor"], "nextpagetoken": ["pageToken", "page_token"],
        "nexttoken": ["pagination_token"], "nextcursormark": ["cursorMark"], "nextmarker": ["marker"],
        "nextoffset": ["offset"], "nextpage": ["page", "cursor"], "endcursor": ["after", "cursor"],
        "next": ["cursor", "after", "page", "offset", "start"], "after": [], "cursor": ["after"], "continuation": [],
        "continuationtoken": [], "continue": [], "scrollid": [], "bookmark": [], "pagetoken": [], "offset": [],
    ]
    private static let pageNames = ["page", "currentpage", "pagenumber", "pagenum", "pageno", "pageindex"]
    private static let pageCountNames = ["totalpages", "pages", "lastpage", "pagecount", "nbpages", "numpages"]
    private static let offsetNames = ["offset", "skip", "start", "startat", "startindex", "from"]
    private static let moreNames = [
        "hasmore", "hasnextpage", "hasnext", "more", "moreavailable", "exceededtransferlimit",
    ]
    private static let lastNames = ["islast", "islastpage", "last", "lastpage", "endofstream", "endofresults", "done"]
    private static let totalNames = [
        "total", "totalcount", "totalresults", "totalitems", "totalrecords", "totalelements", "totalentries",
        "totalrows", "totalsize", "numfound", "numbermatched", "odatacount", "hydratotalitems", "count",
    ]

    private let sample: Sample
    private let list: RecordList
    private let records: [JSONLiteral]
    private var clues: [Clue] = []

    init(_ sample: Sample, list: RecordList) {
        (self.sample, self.list) = (sample, list)
        records = list.records(in: sample.document)?.map(\.value) ?? []
        guard !sample.isBare, list.form != .single else { return }
        if list.steps == [.element(1)], let head = sample.document.value(at: [.element(0)]) {
            gather(head, at: [.element(0)], name: "")
        } else {
            gather(sample.document, at: [], name: "")
        }
        clues.sort { $0.path.steps.count < $1.path.steps.count }
    }

    /// Whether the response says that it is not everything.
    var showsMore: Bool {
        let inHeaders = ["X-Total-Count", "X-Total", "X-WP-Total"].compactMap { sample.headers[$0].flatMap { Int($0) } }
        return (inHeaders + [total?.value.wholeNumber ?? 0]).contains { $0 > records.count && !sample.isThinned }
            || isLast?.value == .boolean(false)
            || hasMore?.value == .boolean(true) || (number(Self.pageCountNames)?.value.wholeNumber ?? 0) > 1
    }

    /// The likeliest first.
    var proposals: [Proposal] {
        var styles = links.map { ($0, true) } + cursors.map { ($0, true) } + counted
        if showsMore, let id = Series(records).idMember {
            let last = Pagination.Token.path(Path(root: .last, steps: Path(member: id).steps))
            let byID = ["starting_after", "after", "after_id"].map {
                (Pagination.Style.cursor(last, .query($0)), false)
            }
            styles.insert(contentsOf: byID, at: total == nil ? styles.prefix { $0.1 }.count : styles.count)
        }
        // ArcGIS
        if hasMore?.name == "exceededtransferlimit" {
            styles.insert((.offset(.query("resultOffset"), start: 0), true), at: 0)
        }
        // A null says least: it may be the echo of this request's own cursor.
        return (styles + emptyLinks.map { ($0, true) }).map { style, isShown in
            var pagination = Pagination()
            (pagination.style, pagination.hasMore, pagination.total) = (
                style, hasMore.map { .flag($0.path) }, total?.path
            )
            if hasMore == nil { pagination.isLast = isLast.map { .flag($0.path) } }
            return Proposal(pagination: pagination, isShown: isShown)
        }
    }

    private var links: [Pagination.Style] {
        (sample.hasNextLink ? [.link] : [])
            + named(Self.linkNames).filter { Self.isLink($0.value) }.map { .nextURL($0.path) }
    }

    private var emptyLinks: [Pagination.Style] {
        let empty = clues.filter(\.value.isNothing)
        return empty.filter { Self.linkNames.contains($0.name) && $0.name != "nextpage" }.map { .nextURL($0.path) }
            + tokens(in: empty.filter { $0.name != "offset" }) { .path($0.path) }
    }

    private var cursors: [Pagination.Style] {
        // Only a `next` number leads on. Any other is where this page stands.
        let inBody = clues.filter {
            $0.value.keyText != nil && !Self.isLink($0.value)
                && ($0.value.wholeNumber == nil || !Self.offsetNames.contains($0.name))
        }
        let inHeaders = sample.headers.fields.filter { !$0.value.isEmpty }.map { field in
            let name = field.name.lowercased().hasPrefix("x-") ? String(field.name.dropFirst(2)) : field.name
            return Clue(
                name: name.folded, spelling: name.nameWords.joined(separator: "_"), path: Path(),
                value: .string(field.name))
        }
        return tokens(in: inBody) { .path($0.path) }
            + tokens(in: inHeaders.filter { $0.name != "offset" }) { .header($0.value.scalarText ?? "") }
    }

    private func tokens(in clues: [Clue], source: (Clue) -> Pagination.Token) -> [Pagination.Style] {
        Self.tokenNames.flatMap { name, usual in
            clues.filter { $0.name == name }.flatMap { clue -> [Pagination.Style] in
                // `next_page_token` most often goes back as `page_token`.
                let rest =
                    clue.name.hasPrefix("next") ? clue.spelling.dropFirst(4).drop { !$0.isLetter } : clue.spelling[...]
                let stem = clue.name == "endcursor" ? "" : rest.prefix(1).lowercased() + String(rest.dropFirst())
                return Self.distinct([stem] + usual + [clue.spelling]).map { .cursor(source(clue), .query($0)) }
            }
        }
    }

    private var counted: [(Pagination.Style, Bool)] {
        let asked = sample.url?.parameters.map(\.name) ?? []
        let (page, pageCount) = (number(Self.pageNames), number(Self.pageCountNames))
        let offset = number(Self.offsetNames).flatMap {
            $0.value.wholeNumber ?? 0 <= 1 || asked.contains($0.spelling) ? $0 : nil
        }
        func styles(
            _ known: [String], _ clue: Clue?, _ usual: [String], isShown: Bool,
            _ make: (Parameter, Int) -> Pagination.Style, starts: [Int]
        )
            -> [(Pagination.Style, Bool)]
        {
            let given = asked.filter { known.contains($0.folded) }
            guard isShown || showsMore || !given.isEmpty else { return [] }
            let own = clue.map { [$0.spelling] } ?? []
            let stated = clue?.value.wholeNumber.flatMap { $0 == 0 || $0 == 1 ? [$0] : nil }
            return Self.distinct(given + own.filter { $0.folded != "currentpage" } + usual).flatMap { name in
                (stated ?? starts).map { (make(.query(name), $0), isShown) }
            }
        }
        let pages = styles(
            Self.pageNames, page, ["page"], isShown: page != nil || pageCount != nil,
            { .page($0, start: $1, totalPages: pageCount?.path) }, starts: [1, 0])
        let offsets = styles(
            ["offset", "skip", "startat", "startindex"], offset, ["offset", "skip", "start"], isShown: offset != nil,
            { .offset($0, start: $1) }, starts: [0])
        return offset != nil && page == nil ? offsets + pages : pages + offsets
    }

    private var hasMore: Clue? {
        named(Self.moreNames).first { $0.value == .boolean(true) || $0.value == .boolean(false) }
    }

    private var isLast: Clue? {
        named(Self.lastNames).first { $0.value == .boolean(true) || $0.value == .boolean(false) }
    }

    /// A number that only counts this page is not a total. A thinned sample has lost count, and cannot tell.
    private var total: Clue? {
        let candidates = sample.isThinned ? [] : named(Self.totalNames)
        let leadsOn = !links.isEmpty || !cursors.isEmpty
        return candidates.first { $0.value.wholeNumber ?? 0 > records.count }
            ?? candidates.first { $0.value.wholeNumber == records.count && $0.name != "count" && !leadsOn }
    }

    private func named(_ names: [String]) -> [Clue] { names.flatMap { name in clues.filter { $0.name == name } } }

    private func number(_ names: [String]) -> Clue? { named(names).first { $0.value.wholeNumber != nil } }

    private mutating func gather(_ value: JSONLiteral, at steps: [Path.Step], name: String) {
        guard steps != list.steps, steps.count < 6 else { return }
        for member in value.members ?? [] {
            let steps = steps + [.member(Array(member.name.utf8))]
            let spelling = ["href", "url", "uri", "link"].contains(member.name) ? name : member.name
            if member.value.members != nil {
                gather(member.value, at: steps, name: member.name)
            } else if let links = member.value.elements {
                if steps != list.steps { gatherNext(among: links, at: steps) }
            } else {
                clues.append(
                    Clue(name: spelling.folded, spelling: spelling, path: Path(steps: steps), value: member.value))
            }
        }
    }

    /// In `links: [{rel: next, href: …}]` its place varies, so the path finds it by its `rel`.
    private mutating func gatherNext(among links: [JSONLiteral], at steps: [Path.Step]) {
        for relation in ["rel", "relation", "@rel"] {
            guard let link = links.first(where: { $0[relation] == .string("next") }),
                let target = link.members?.first(where: { ["href", "url", "uri"].contains($0.name.folded) })
            else { continue }
            let way: [Path.Step] = [
                .match(member: Array(relation.utf8), text: Array("next".utf8)), .member(Array(target.name.utf8)),
            ]
            clues.append(Clue(name: "next", spelling: "next", path: Path(steps: steps + way), value: target.value))
        }
    }

    private static func isLink(_ value: JSONLiteral) -> Bool {
        guard case .string(let text) = value else { return false }
        return text.hasPrefix("/") || text.contains("?") || HTTPURL(text) != nil
    }

    private static func distinct(_ names: [String]) -> [String] { names.filter { !$0.isEmpty }.withoutRepeats() }
}
