import SyncEngine
import SyncdJSONStream

/// Reads `paginate` and `incremental`, and holds the request's placeholders to them.
struct PagingReader {
    let section: Section<FeedKey>
    let catalog: Catalog
    let templates: TemplateReader

    func read(into feed: inout Feed) {
        let errorsBefore = section.node.log.count
        feed.pagination = section[.paginate].flatMap { pagination($0, for: feed.request) } ?? feed.pagination
        feed.incremental = section[.incremental].flatMap { incremental($0, for: feed) }
        guard section.node.log.count == errorsBefore else { return }
        for use in templates.uses { if let lack = lack(of: use, in: feed) { use.node.report(lack) } }
    }

    private func lack(of use: TemplateReader.Use, in feed: Feed) -> String? {
        switch (use.source, feed.pagination.style) {
        case (.cursor, _) where feed.incremental == nil: "`{$cursor}` needs `incremental`"
        case (.cursor, _) where use.isInURL && feed.incremental?.initial == nil:
            "`{$cursor}` in `url` needs a value on a full pass. Set `incremental.initial`"
        case (.page, .none), (.page, .link), (.page, .nextURL):
            "`{$page}` needs `paginate` with the style `page`, `offset` or `cursor`"
        case (.page, .cursor) where use.isInURL && feed.pagination.firstToken == nil:
            "`{$page}` in `url` needs a value on the first page. Set `paginate.start`"
        default: nil
        }
    }

    /// A token or a cursor that is written out.
    private func scalar(_ node: Node) -> JSONLiteral? { node.line("text or a number").map { _ in node.literal } }

    private func pagination(_ node: Node, for request: RequestOptions) -> Pagination? {
        var pagination = Pagination()
        if node.scalar == PagingStyle.single.rawValue { pagination.style = .none }
        if pagination.style == .none || node.scalar == PagingStyle.link.rawValue { return pagination }
        guard let options = Section<PagingKey>(node, "`none`, or a mapping such as `{style: page, param: page}`") else {
            return nil
        }
        pagination.hasMore = options[.hasMore]?.pathTest()
        pagination.isLast = options[.isLast]?.pathTest()
        if options[.hasMore] != nil {
            options.forbid([.isLast], "does not go with `has_more`: each is the other's opposite")
        }
        pagination.endsOnEmpty = options[.empty]?.choice(of: EmptyRule.self) == .end
        pagination.total = options[.total]?.path()
        pagination.endsOnRepeat = options[.repeat]?.choice(of: RepeatRule.self) == .end
        pagination.rebases = options[.rebase]?.boolean() ?? false

        let unfitForLinks = PagingKey.allCases.filter { !PagingStyle.link.keys.contains($0) && options[$0] != nil }
        let name =
            options[.style] == nil && unfitForLinks.isEmpty
            ? PagingStyle.link : options.require(.style, "cursor")?.choice()
        guard let name else { return nil }
        options.forbid(
            PagingKey.allCases.filter { !name.keys.contains($0) }, "does not apply to `style: \(name.rawValue)`")
        if case .file = request.location, name != .link, name != .single {
            node.reportKey("a file has no pages. Remove `paginate`, or give an HTTP `url`")
        }
        guard let style = style(name, options, for: request) else { return nil }
        pagination.style = style
        if name == .cursor { pagination.firstToken = options[.start].flatMap(scalar) }
        return pagination
    }

    private func style(_ name: PagingStyle, _ options: Section<PagingKey>, for request: RequestOptions) -> Pagination
        .Style?
    {
        let start = name == .cursor ? nil : options[.start]?.integer(in: 0...1_000_000_000)
        func parameter() -> Parameter? {
            self.parameter(
                options, .param, .bodyParam, isNeeded: !templates.uses(.page), or: "write `{$page}` in the request",
                for: request)
        }
        switch name {
        case .single: return Pagination.Style.none
        case .link: return .link
        case .nextURL: return options.require(.path, "next")?.path().map(Pagination.Style.nextURL)
        case .offset: return parameter().map { .offset($0, start: start ?? 0) }
        case .page:
            let totalPages = options[.totalPages]?.path()
            return parameter().map { .page($0, start: start ?? 1, totalPages: totalPages) }
        case .cursor:
            let token: Pagination.Token?
            if let header = options[.header] {
                options.forbid([.path], "does not go with `header`: the cursor is in one or the other")
                token = header.headerName().map(Pagination.Token.header)
            } else {
                token = options.require(.path, "meta.next")?.path(from: .page).map(Pagination.Token.path)
            }
            guard let parameter = parameter(), let token else { return nil }
            return .cursor(token, parameter)
        }
    }

    private func incremental(_ node: Node, for feed: Feed) -> Incremental? {
        guard let options = Section<IncrementalKey>(node, "a mapping such as `{cursor: updated_at, param: since}`")
        else { return nil }
        if case .file = feed.request.location {
            node.reportKey("a file is always read whole. Remove `incremental`, or give an HTTP `url`")
        }
        let maps = feed.mapping.loads.map { feed.mapping.maps[$0.map] }
        if maps.contains(where: { $0.hasIndex(in: catalog.model.entities[$0.entity].key) }) {
            node.reportKey(
                "the key holds `$index`, so an incremental pass would overwrite other rows. Give the records a key of their own, or remove `incremental`"
            )
        }
        let cursor = options.require(.cursor, "updated_at")?.path(from: .record)
        let lookback = options[.lookback]?.duration(allowingZero: true)
        let fullEvery = options[.fullEvery]?.duration()
        let (format, initial) = (options[.format]?.timeWriter(), options[.initial].flatMap(scalar))
        let isNewestFirst = options[.newestFirst]?.boolean() ?? false
        let parameter = parameter(
            options, .param, .bodyParam, isNeeded: !isNewestFirst && !templates.uses(.cursor),
            or: "write `{$cursor}` in the request, or set `newest_first`", for: feed.request)
        guard let parameter, let cursor else { return nil }
        if parameter == .unnamed, !templates.uses(.cursor) {
            options.forbid([.format, .initial], "needs a `param` or a `{$cursor}` to go into")
        }
        switch feed.pagination.style {
        case .cursor(_, parameter), .page(parameter, _, _), .offset(parameter, _):
            (options[.param] ?? options[.bodyParam])?.report("`paginate` already uses this parameter")
        default: break
        }
        var incremental = Incremental(cursor: cursor, parameter: parameter)
        incremental.lookback = lookback ?? incremental.lookback
        incremental.fullEvery = fullEvery ?? incremental.fullEvery
        (incremental.format, incremental.initial, incremental.isNewestFirst) = (format, initial, isNewestFirst)
        var feed = feed
        feed.incremental = incremental
        let isWritten = feed.request.placeholders.contains {
            $0.source == .cursor && ($0.format != nil || $0.offset != 0)
        }
        if initial != nil, format != nil || isWritten, !incremental.isInitialATime(reading: feed.cursorReading) {
            options[.initial]?.report(
                "a format or offset applies to `initial`, so it must be a time such as 2020-01-01")
        }
        return incremental
    }

    private func parameter<Key>(
        _ options: Section<Key>, _ inQuery: Key, _ inBody: Key, isNeeded: Bool, or otherwise: String,
        for request: RequestOptions
    ) -> Parameter? {
        guard let node = options[inBody] else {
            if options[inQuery] == nil, !isNeeded { return .unnamed }
            guard let name = options.require(inQuery, "NAME", or: otherwise)?.line("the name of a query parameter"),
                let node = options[inQuery]
            else { return nil }
            guard !request.query.contains(where: { $0.name == name && $0.content.holdsSecret }) else {
                return node.refuse("`query` already sends a secret as \(cited(name))")
            }
            return .query(name)
        }
        options.forbid([inQuery], "does not go with `body_param`: the value is sent in one or the other")
        if request.form != nil { return node.line("the name of a field of `form`").map { .body([$0]) } }
        if request.method == "GET", section[.body] == nil { node.reportKey("`body_param` needs `method: POST`") }
        guard let steps = node.path()?.steps else { return nil }
        let names = steps.compactMap {
            if case .member(let name) = $0 { String(decoding: name, as: UTF8.self) } else { nil }
        }
        guard !names.isEmpty, names.count == steps.count else {
            return node.expected("member names joined by dots, as in `variables.after`")
        }
        var enclosing = request.body?.written
        for name in names {
            guard let value = enclosing, value != .null else { break }
            guard case .object(let members) = value else {
                return node.refuse("`body` has no object in which to set \(cited(name))")
            }
            enclosing = members.first { $0.name == name }?.value
        }
        return .body(names)
    }
}

extension PagingStyle {
    /// The keys that apply to it.
    fileprivate var keys: [PagingKey] {
        let shared: [PagingKey] = [.style, .hasMore, .isLast, .total, .repeat, .empty]
        return switch self {
        case .single: [.style, .hasMore, .isLast, .total]
        case .link: shared + [.rebase]
        case .nextURL: shared + [.rebase, .path]
        case .cursor: shared + [.param, .bodyParam, .path, .header, .start]
        case .page: shared + [.param, .bodyParam, .start, .totalPages]
        case .offset: shared + [.param, .bodyParam, .start]
        }
    }
}
