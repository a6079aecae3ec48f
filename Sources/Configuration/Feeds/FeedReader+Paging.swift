import SyncEngine

extension FeedReader {
    func pagination(_ node: Node, for request: RequestOptions) -> Pagination? {
        var pagination = Pagination()
        if node.scalar == PagingStyle.single.rawValue { pagination.style = .none }
        if pagination.style == .none || node.scalar == PagingStyle.link.rawValue { return pagination }
        guard let options = Section<PagingKey>(node, "`none`, or a mapping such as `{style: page, param: page}`") else {
            return nil
        }
        pagination.hasMore = options[.hasMore]?.path()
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
        return pagination
    }

    private func style(_ name: PagingStyle, _ options: Section<PagingKey>, for request: RequestOptions) -> Pagination
        .Style?
    {
        let start = options[.start]?.integer(in: 0...1_000_000_000)
        func parameter() -> Parameter? { self.parameter(options, .param, .bodyParam, for: request) }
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

    func incremental(_ node: Node, for feed: Feed) -> Incremental? {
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
        guard let parameter = parameter(options, .param, .bodyParam, for: feed.request), let cursor else { return nil }
        switch feed.pagination.style {
        case .cursor(_, parameter), .page(parameter, _, _), .offset(parameter, _):
            (options[.param] ?? options[.bodyParam])?.report("`paginate` already uses this parameter")
        default: break
        }
        var incremental = Incremental(cursor: cursor, parameter: parameter)
        incremental.lookback = lookback ?? incremental.lookback
        incremental.fullEvery = fullEvery ?? incremental.fullEvery
        return incremental
    }

    private func parameter<Key>(_ options: Section<Key>, _ inQuery: Key, _ inBody: Key, for request: RequestOptions)
        -> Parameter?
    {
        guard let node = options[inBody] else {
            guard let node = options.require(inQuery, "NAME"), let name = node.line("the name of a query parameter")
            else { return nil }
            guard !request.query.contains(where: { $0.name == name && $0.isSecret }) else {
                return node.refuse("`query` already sends a secret as \(cited(name))")
            }
            return .query(name)
        }
        options.forbid([inQuery], "does not go with `body_param`: the value is sent in one or the other")
        if request.method == "GET", section[.body] == nil { node.reportKey("`body_param` needs `method: POST`") }
        guard let steps = node.path()?.steps else { return nil }
        let names = steps.compactMap {
            if case .member(let name) = $0 { String(decoding: name, as: UTF8.self) } else { nil }
        }
        guard !names.isEmpty, names.count == steps.count else {
            return node.expected("member names joined by dots, as in `variables.after`")
        }
        var enclosing = request.body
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
        let shared: [PagingKey] = [.style, .hasMore, .total, .repeat]
        return switch self {
        case .single: [.style, .hasMore, .total]
        case .link: shared + [.rebase]
        case .nextURL: shared + [.rebase, .path]
        case .cursor: shared + [.param, .bodyParam, .path, .header]
        case .page: shared + [.param, .bodyParam, .start, .totalPages]
        case .offset: shared + [.param, .bodyParam, .start]
        }
    }
}
