import SyncEngine
import SyncdHTTPClient
import SyncdModel

/// Reads the keys that a feed and a login share.
/// No message here quotes a value, nor a name that is malformed: either may be a secret in the wrong place.
struct RequestReader {
    let templates: TemplateReader
    let directory: Directory
    /// How many logins it lies within.
    let depth: Int
    private let option: (RequestKey) -> Node?

    /// A login may use the `secrets` of the request that it is `within`.
    init(
        _ option: @escaping (RequestKey) -> Node?, parent: ParentRow?, directory: Directory,
        within: RequestReader? = nil
    ) {
        var secrets = within?.templates.secrets ?? [:]
        for entry in option(.secrets)?.entries("a mapping such as `{key: {env: API_KEY}}`") ?? [] {
            if entry.key.isEmpty || !entry.key.utf8.allSatisfy({ $0.isNameCharacter || $0 == UInt8(ascii: "-") }) {
                entry.reportKey("the name of a secret is made of letters, digits, `_` and `-`")
            }
            secrets[entry.key] = .some(entry.secret(in: directory))
        }
        (self.option, self.directory, depth) = (option, directory, within.map { $0.depth + 1 } ?? 0)
        templates = TemplateReader(parent: parent, secrets: secrets)
    }

    func request(to url: Node?) -> RequestOptions {
        var request = RequestOptions(location: url?.location(in: directory, templates: templates) ?? .http(""))
        request.authentication = option(.auth).flatMap(AuthReader(request: self).authentication)
        request.headers = option(.headers).map { headers($0, beside: request.authentication) } ?? []
        request.query = option(.query).map { fields($0, with: templates) } ?? []
        request.form = option(.form).map { fields($0, with: templates) }
        request.body = option(.body).map(templates.body)
        if depth > 0 { request.method = "POST" }
        if let node = option(.method) {
            request.method =
                node.parsed(as: "`GET` or `POST`") {
                    ["GET", "POST"].contains($0.uppercased()) ? $0.uppercased() : nil
                } ?? "POST"
        } else if request.method == "GET" {
            option(.body)?.reportKey("`body` needs `method: POST`, or `method: GET` written out")
        }
        if request.body != nil {
            option(.form)?.reportKey("`form` does not go with `body`: a request sends one or the other")
        } else if request.method == "GET" {
            option(.form)?.reportKey("`form` needs `method: POST`. The fields of a GET go under `query`")
        }
        return request
    }

    private func headers(_ node: Node, beside authentication: Authentication?) -> [Setting] {
        var seen: Set<String> = []
        return (node.entries("a mapping such as `{Accept: application/json}`") ?? []).compactMap { entry in
            guard let name = entry.keyNode.headerName(), hasValue(entry) else { return nil }
            let folded = name.lowercased()
            if !seen.insert(folded).inserted {
                entry.reportKey("the header \(cited(name)) is repeated; header names ignore case")
            } else if folded == "content-length" || folded == "transfer-encoding" {
                entry.reportKey("syncd sets the header \(cited(name)) itself")
            } else if folded == authentication?.header.lowercased() {
                entry.reportKey("`auth` sets the header \(cited(name)). Keep one of the two")
            }
            let content = content(entry, with: templates, in: .header)
            if let text = entry.scalar {
                if !HTTPHeaders.isValid(value: text) {
                    entry.report("the value of a header cannot hold a line break or a control character")
                } else if folded == "accept-encoding", !Self.offersOnlyKnownCodings(text) {
                    entry.report(
                        "syncd reads only `gzip`, `deflate`, `br`, `zstd` and `identity`. It asks for gzip by default")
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

    /// Those of a query or a form. A list repeats its name.
    func fields(_ node: Node, with templates: TemplateReader) -> [Setting] {
        (node.entries("a mapping such as `{limit: 100}`") ?? []).filter(hasValue).flatMap { entry in
            entry.items.compactMap { content($0, with: templates, in: .query) }.map {
                Setting(name: entry.key, content: $0)
            }
        }
    }

    private func hasValue(_ entry: Node) -> Bool {
        if entry.isNull {
            entry.reportKey("this name has no value. Write `name: value`, or `name: \"\"` for an empty one")
        }
        return !entry.isNull
    }

    private func content(_ node: Node, with templates: TemplateReader, in place: TemplateReader.Place) -> Setting
        .Content?
    {
        guard !node.isMapping else { return node.secret(in: directory).map(Setting.Content.secret) }
        return node.text().map { templates.content($0, at: node, in: place) }
    }
}

extension Authentication {
    /// The header that it sets.
    fileprivate var header: String {
        guard case .login(let login) = self else { return "Authorization" }
        return login.token == nil ? "Cookie" : login.header ?? "Authorization"
    }
}

extension Node {
    func headerName() -> String? {
        guard let name = text("the name of a header") else { return nil }
        return HTTPHeaders.isValid(name: name)
            ? name : refuse("a header's name cannot hold spaces, colons or the like. Write `Name: value`")
    }
}
