import SyncEngine

extension FeedReader {
    func request(with reader: RequestReader) -> RequestOptions {
        var request = reader.request(to: section.require(.url, "https://example.com/items.json"))
        if reader.templates.parent != nil, !reader.templates.namesParent, section[.url]?.scalar != nil {
            section[.url]?.report(
                "with `for_each`, the URL needs a `{field}` to tell the requests apart, "
                    + "or else `query`, `headers`, `body` or `form` a `{$parent.field}`")
        }
        request.zone = section[.zone]?.zone()
        request.tls = section[.tls].flatMap(tls) ?? request.tls
        request.timeout = section[.timeout]?.duration() ?? request.timeout
        request.retries = section[.retries]?.integer(in: 0...1000) ?? request.retries
        request.spacing = section[.rate]?.spacing()
        request.maxBytes = section[.maxBytes]?.byteCount() ?? request.maxBytes
        request.maxPages = section[.maxPages]?.integer(in: 1...1_000_000_000) ?? request.maxPages
        request.maxTime = section[.maxTime]?.duration() ?? request.maxTime
        if let statuses = section[.emptyOn] {
            request.emptyOn = Set(statuses.items.compactMap { status($0, from: 201) })
        } else if reader.templates.parent != nil {
            request.emptyOn.insert(404)
        }
        return request
    }

    func responses(_ list: Node, for request: RequestOptions) -> [ResponseRule] {
        if case .file = request.location {
            list.reportKey("a file gives no responses. Use `error`, or give an HTTP `url`")
        }
        return list.items.compactMap { item in
            guard let options = Section<ResponseKey>(item, "a list of rules such as `{status: 409, then: retry}`")
            else { return nil }
            let statuses = options[.status]?.items.compactMap { status($0, from: 200) }
            let conditions = options[.when]?.somePathConditions(from: .document)
            if options[.status]?.items.isEmpty ?? (conditions == nil), options.strays.isEmpty {
                item.report("a rule needs a `status`, conditions under `when`, or both")
            }
            guard var rule = options.require(.then, "retry")?.choice().map(ResponseRule.init) else { return nil }
            (rule.statuses, rule.conditions) = (statuses ?? [], conditions ?? [])
            return rule
        }
    }

    private func status(_ node: Node, from least: Int) -> Int? {
        node.parsed(as: "HTTP statuses from \(least) to 299 or from 400 to 599") {
            Int($0).flatMap { (least...299).contains($0) || (400...599).contains($0) ? $0 : nil }
        }
    }

    private func tls(_ node: Node) -> TLSFiles? {
        guard let section = Section<TLSKey>(node, "a mapping with `ca`, or `cert` and `key`") else { return nil }
        var files = TLSFiles()
        files.authority = section[.ca]?.file(in: directory)
        files.certificate = section[.cert]?.file(in: directory)
        files.key = section[.key]?.file(in: directory)
        if section[.cert] == nil { section.forbid([.key], "needs the `cert` that it belongs to") }
        return files
    }
}
