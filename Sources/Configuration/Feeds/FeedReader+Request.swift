import SyncEngine
import SyncdHTTPClient
import SyncdModel

extension FeedReader {
    func request(under parent: ParentRow?) -> RequestOptions {
        let url = section.require(.url, "https://example.com/items.json")
        var request = RequestOptions(location: url?.location(in: directory, under: parent) ?? .http(""))
        request.headers = section[.headers].map(headers) ?? []
        request.query = section[.query].map(query) ?? []
        request.authentication = section[.auth].flatMap(authentication)
        request.tls = section[.tls].flatMap(tls) ?? request.tls
        request.body = section[.body]?.literal
        if let node = section[.method] {
            request.method =
                node.parsed(as: "`GET` or `POST`") {
                    ["GET", "POST"].contains($0.uppercased()) ? $0.uppercased() : nil
                } ?? "POST"
        }
        if request.method == "GET" { section.forbid([.body], "is not sent with a GET. Add `method: POST`") }
        request.timeout = section[.timeout]?.duration() ?? request.timeout
        request.retries = section[.retries]?.integer(in: 0...1000) ?? request.retries
        request.spacing = section[.rate]?.spacing()
        request.maxBytes = section[.maxBytes]?.byteCount() ?? request.maxBytes
        request.maxPages = section[.maxPages]?.integer(in: 1...1_000_000_000) ?? request.maxPages
        request.maxTime = section[.maxTime]?.duration() ?? request.maxTime
        if let statuses = section[.emptyOn] {
            request.emptyOn = Set(statuses.items.compactMap(emptyStatus))
        } else if parent != nil {
            request.emptyOn.insert(404)
        }
        return request
    }

    private func emptyStatus(_ node: Node) -> Int? {
        node.parsed(as: "HTTP statuses from 201 to 299 or from 400 to 599") {
            Int($0).flatMap { (201...299).contains($0) || (400...599).contains($0) ? $0 : nil }
        }
    }

    // No message below quotes a value, nor a name that is malformed: either may be a secret in the wrong place.

    private func headers(_ node: Node) -> [Setting] {
        var seen: Set<String> = []
        return (node.entries("a mapping such as `{Accept: application/json}`") ?? []).compactMap { entry in
            guard let name = entry.keyNode.headerName(), hasValue(entry) else { return nil }
            let folded = name.lowercased()
            if !seen.insert(folded).inserted {
                entry.reportKey("the header \(cited(name)) is repeated; header names ignore case")
            } else if folded == "content-length" || folded == "transfer-encoding" {
                entry.reportKey("syncd sets the header \(cited(name)) itself")
            } else if folded == "authorization", section[.auth] != nil {
                entry.reportKey("`auth` sets the header \(cited(name)). Keep one of the two")
            }
            let content = content(entry)
            if case .plain(let text) = content {
                if !HTTPHeaders.isValid(value: text) {
                    entry.report("the value of a header cannot hold a line break or a control character")
                } else if folded == "accept-encoding", !Self.offersOnlyKnownCodings(text) {
                    entry.report(
                        "syncd reads only `gzip`, `deflate` and `identity`. Without this header it asks for gzip")
                }
            }
            return content.map { Setting(name: name, content: $0) }
        }
    }

    private static func offersOnlyKnownCodings(_ offer: String) -> Bool {
        offer.lowercased().split(separator: ",").allSatisfy { item in
            let coding = String(item.prefix { $0 != ";" }.filter { !$0.isWhitespace })
            return coding == "identity" || RequestOptions.compressions.contains(coding)
        }
    }

    /// A list repeats its parameter.
    private func query(_ node: Node) -> [Setting] {
        (node.entries("a mapping such as `{limit: 100}`") ?? []).filter(hasValue).flatMap { entry in
            entry.items.compactMap(content).map { Setting(name: entry.key, content: $0) }
        }
    }

    private func hasValue(_ entry: Node) -> Bool {
        if entry.isNull {
            entry.reportKey("this name has no value. Write `name: value`, or `name: \"\"` for an empty one")
        }
        return !entry.isNull
    }

    private func content(_ node: Node) -> Setting.Content? {
        node.isMapping ? secret(node).map(Setting.Content.secret) : node.text().map(Setting.Content.plain)
    }

    private func secret(_ node: Node) -> Secret? {
        let forms = "`{env: NAME}`, `{file: PATH}` or `{credential: NAME}`"
        guard let section = Section<SecretKey>(node, "\(forms), so that the secret itself stays out of this file"),
            let (key, value) = section.onlyEntry(forms)
        else { return nil }
        switch key {
        case .file: return value.file(in: directory).map(Secret.file)
        case .env:
            guard let name = value.line("the name of a variable") else { return nil }
            let isName = name.utf8.allSatisfy { $0.isNameCharacter || "-.".utf8.contains($0) }
            return isName ? .environment(name) : value.expected("the name of a variable, without `$` and not its value")
        case .credential:
            guard let name = value.line("the name of a systemd credential") else { return nil }
            let isName = !name.utf8.contains(UInt8(ascii: "/")) && name != "." && name != ".."
            return isName ? .credential(name) : value.expected("the name of a systemd credential, not a path")
        }
    }

    private func authentication(_ node: Node) -> Authentication? {
        let forms = "one of `{bearer: …}`, `{basic: …}` and `{oauth2: …}`"
        guard let (key, value) = Section<AuthKey>(node, forms)?.onlyEntry(forms) else { return nil }
        switch key {
        case .bearer: return secret(value).map(Authentication.bearer)
        case .basic:
            guard let section = Section<BasicKey>(value, "a mapping with `user` and `password`") else { return nil }
            let user = section.require(.user, "NAME").flatMap(content)
            guard let password = section.require(.password, "{env: NAME}").flatMap(secret), let user else { return nil }
            if case .plain(let name) = user, name.utf8.contains(where: { $0 == UInt8(ascii: ":") || $0.isASCIIControl })
            {
                section[.user]?.report("a user for basic authentication cannot hold a colon or a control character")
            }
            return .basic(user: user, password: password)
        case .oauth2:
            guard let section = Section<OAuthKey>(value, "a mapping with `token_url`, `client_id` and `client_secret`")
            else { return nil }
            let url = section.require(.tokenURL, "https://example.com/token")?.httpURL()
            let id = section.require(.clientID, "NAME").flatMap(content)
            let scope = section[.scope]?.items.compactMap { $0.line() }.joined(separator: " ")
            guard let secret = section.require(.clientSecret, "{env: NAME}").flatMap(secret), let url, let id else {
                return nil
            }
            return .oauth2(tokenURL: url, clientID: id, clientSecret: secret, scope: scope)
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

extension Section {
    /// For a mapping that takes exactly one of its keys.
    fileprivate func onlyEntry(_ forms: String) -> (Key, Node)? {
        let entries = Key.allCases.compactMap { key in self[key].map { (key, $0) } }
        if entries.count == 1 { return entries.first }
        return strays.isEmpty ? node.expected(forms) : nil
    }
}

extension Setting {
    var isSecret: Bool { if case .secret = content { true } else { false } }
}

extension Node {
    func headerName() -> String? {
        guard let name = text("the name of a header") else { return nil }
        return HTTPHeaders.isValid(name: name)
            ? name : refuse("a header's name cannot hold spaces, colons or the like. Write `Name: value`")
    }
}
