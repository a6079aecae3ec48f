import SyncEngine
import SyncdModel

/// Reads the `auth` of a feed or of a login.
struct AuthReader {
    static let loginLimit = 3

    let request: RequestReader

    func authentication(_ node: Node) -> Authentication? {
        let forms = "one of `{bearer: …}`, `basic`, `digest`, `aws`, `oauth2` and `login`"
        guard let (key, value) = Section<AuthKey>(node, forms)?.onlyEntry(forms) else { return nil }
        switch key {
        case .bearer: return secret(value).map(Authentication.bearer)
        case .basic: return userAndPassword(value, isBasic: true).map { .basic(user: $0, password: $1) }
        case .digest: return userAndPassword(value, isBasic: false).map { .digest(user: $0, password: $1) }
        case .aws: return signing(value).map(Authentication.aws)
        case .oauth2: return client(value).map(Authentication.oauth2)
        case .login: return login(value).map(Authentication.login)
        }
    }

    private func secret(_ node: Node) -> Secret? { node.secret(in: request.directory) }

    private func textOrSecret(_ node: Node) -> Setting.Content? {
        if node.scalar?.contains("{$secret.") == true {
            return node.expected("no placeholder. Write the secret here, as in `{env: NAME}`")
        }
        return node.isMapping ? secret(node).map(Setting.Content.secret) : node.text().map(Setting.Content.plain)
    }

    private func userAndPassword(_ node: Node, isBasic: Bool) -> (Setting.Content, Setting.Content)? {
        guard let section = Section<BasicKey>(node, "a mapping with `user` and `password`") else { return nil }
        let user = section.require(.user, "NAME").flatMap(textOrSecret)
        if case .plain(let name) = user,
            name.utf8.contains(where: { $0.isASCIIControl || (isBasic && $0 == UInt8(ascii: ":")) })
        {
            section[.user]?.report("a user cannot hold a control character, nor for `basic` a colon")
        }
        let password: Setting.Content? =
            isBasic && section[.password].map { $0.scalar == "" } != false
            ? .plain("") : section.require(.password, "{env: NAME}").flatMap(secret).map { .secret($0) }
        guard let user, let password else { return nil }
        return (user, password)
    }

    private func signing(_ node: Node) -> AWSSigning? {
        guard let section = Section<AWSKey>(node, "a mapping with `region`, `service`, `key_id` and `secret`") else {
            return nil
        }
        func name(_ key: AWSKey, _ example: String) -> String? {
            section.require(key, example)?.parsed(as: "a name such as `\(example)`") { text in
                let isName = text.utf8.allSatisfy { $0.isNameCharacter || "-.".utf8.contains($0) }
                return isName && (1...64).contains(text.utf8.count) ? text : nil
            }
        }
        let (region, service) = (name(.region, "eu-west-1"), name(.service, "execute-api"))
        let keyID = section.require(.keyID, "{env: AWS_ACCESS_KEY_ID}").flatMap(textOrSecret)
        let key = section.require(.secret, "{env: AWS_SECRET_ACCESS_KEY}").flatMap(secret)
        let sessionToken = section[.sessionToken].flatMap(secret)
        guard let region, let service, let keyID, let key else { return nil }
        var signing = AWSSigning(region: region, service: service, keyID: keyID, secret: key)
        signing.sessionToken = sessionToken
        return signing
    }

    private func client(_ node: Node) -> OAuthClient? {
        guard let section = Section<OAuthKey>(node, "a mapping with `token_url`, `client_id` and `client_secret`")
        else { return nil }
        let url = section.require(.tokenURL, "https://example.com/token")?.httpURL()
        let id = section.require(.clientID, "NAME").flatMap(textOrSecret)
        var client = OAuthClient(tokenURL: url ?? "", id: id ?? .plain(""))
        client.scope = section[.scope]?.items.compactMap { $0.line() }.joined(separator: " ")
        client.secret = section[.clientSecret].flatMap(secret)
        client.refreshToken = section[.refreshToken].flatMap(secret)
        client.place = section[.clientAuth]?.choice()
        if client.place == .basic, section[.clientSecret] == nil {
            section[.clientAuth]?.report("`client_auth: basic` needs a `client_secret`")
        }
        let templates = TemplateReader(parent: nil, secrets: request.templates.secrets)
        client.parameters = section[.params].map { request.fields($0, with: templates) } ?? []
        if client.parameters.contains(where: { $0.name == OAuthKey.refreshToken.rawValue }) {
            section[.params]?.report("move `refresh_token` out of `params`, so that syncd can keep its replacement")
        }
        refuseUses(of: templates)
        return client
    }

    private func login(_ node: Node) -> Login? {
        guard request.depth < Self.loginLimit else { return node.refuse("logins nest at most \(Self.loginLimit) deep") }
        guard let section = Section<LoginKey>(node, "a mapping with `url`, and `body` or `form`") else { return nil }
        let reader = RequestReader(
            { LoginKey(rawValue: $0.rawValue).flatMap { section[$0] } }, parent: nil, directory: request.directory,
            within: request)
        var login = Login(request: reader.request(to: section.require(.url, "https://example.com/login")))
        if case .file = login.request.location { section[.url]?.report("a login needs an `http` or `https` URL") }
        login.token = section[.token]?.path()
        if login.token?.hasWildcard == true { section[.token]?.report("`token` is one value, so it takes no wildcard") }
        login.header = section[.header]?.headerName()
        if section[.token] == nil { section.forbid([.header], "needs the path of the `token` to send in it") }
        refuseUses(of: reader.templates)
        return login
    }

    private func refuseUses(of templates: TemplateReader) {
        for use in templates.uses where use.source != .now {
            use.node.report(
                "a token serves all requests, so the one that buys it takes only `{$now}` and `{$secret.…}`")
        }
    }
}
