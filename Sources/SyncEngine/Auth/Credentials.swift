import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel

/// All that a requester knows of `auth` and secrets: it authorizes each attempt, and tells of a refusal.
struct Credentials: Sendable {
    /// What one attempt shows to the feed's own origin.
    struct Grant: Sendable {
        let secrets: SecretValues.Reading
        fileprivate var headers: HTTPHeaders = [:]
        fileprivate var authorization: HTTPAuthorization?
        fileprivate var token: Token?

        func authorize(_ request: inout HTTPRequest) {
            for field in headers.fields + (token?.headers.fields ?? []) { request.headers[field.name] = field.value }
            request.authorization = authorization
            request.cookies = token?.cookies ?? request.cookies
            guard case .aws(_, let service, _, _) = authorization, var url = HTTPURL(request.url) else { return }
            url.sortParameters()
            request.url = url.text
            // S3 insists on this header, and libcurl 7.88 does not add it.
            if service == "s3", request.headers["X-Amz-Content-Sha256"] == nil {
                request.headers["X-Amz-Content-Sha256"] = "UNSIGNED-PAYLOAD"
            }
        }

        /// Takes what the answer to an authorized request shows of new secrets.
        func note(_ head: HTTPHead, to request: HTTPRequest, redactor: Redactor) {
            if let sent = head.sentAuthorization { redactor.add(sent) }
            redactor.add(head.cookies)
            token?.update(cookies: head.cookies, from: request.cookies ?? [])
        }
    }

    let secrets: SecretValues
    private var authentication: Authentication?

    /// `redactor` learns of the secrets that are written out in the options.
    init(_ options: RequestOptions, secrets: SecretValues, redactor: Redactor) {
        (self.secrets, authentication) = (secrets, options.authentication)
        let settings: [Setting] = options.headers + options.query + (options.form ?? [])
        for setting in settings where Self.suggestsSecret(setting.name) {
            if case .plain(let value) = setting.content { redactor.add(value) }
        }
        Self.noteSecrets(in: options.body?.written, redactor: redactor)
        guard case .http(let template) = options.location, let url = HTTPURL(template.filled { _ in "" }) else {
            return
        }
        for (name, value) in url.parameters where Self.suggestsSecret(name) { redactor.add(value) }
        // A URL's user and password become `auth`, which can be kept from other origins.
        guard let (user, password) = url.login else { return }
        redactor.add(password.isEmpty ? user : password)
        if authentication == nil, !options.headers.contains(where: { $0.name.lowercased() == "authorization" }) {
            authentication = .basic(user: .plain(user), password: .plain(password))
        }
    }

    /// It blocks while a token is bought.
    func grant(for context: FetchContext) throws -> Grant {
        var grant = Grant(secrets: secrets.current)
        let read = grant.secrets
        switch authentication {
        case nil: break
        case .bearer(let token): grant.headers["Authorization"] = "Bearer \(read[.secret(token)])"
        case .basic(let user, let password): grant.authorization = .basic(user: read[user], password: read[password])
        case .digest(let user, let password): grant.authorization = .digest(user: read[user], password: read[password])
        case .aws(let signing):
            grant.headers["X-Amz-Security-Token"] = signing.sessionToken.map { read[.secret($0)] }
            grant.authorization = .aws(
                region: signing.region, service: signing.service, keyID: read[signing.keyID],
                secret: read[.secret(signing.secret)])
        case .oauth2(let client)?:
            grant.token = try context.token(for: .oauth2(client), secrets: read) { slot in
                try OAuthExchange(client: client, secrets: read, slot: slot, feed: context).run()
            }
        case .login(let login)?:
            grant.token = try context.token(for: .login(login), secrets: read) { _ in try login.run(for: context) }
        }
        return grant
    }

    /// Drops what a 401 has refused, and gives whether another attempt would have anything new to show.
    func noteRefusal(of grant: Grant) throws(Failure) -> Bool {
        grant.token?.spend()
        return try secrets.runCommandsAgain(after: grant.secrets) || grant.token != nil
    }

    /// Whether a header or parameter of this name is likely to hold a secret, even if it is written out.
    static func suggestsSecret(_ name: String) -> Bool {
        let letters = name.lowercased().filter { $0.isLetter }
        guard !isPosition(letters) else { return false }
        let endings = [
            "key", "token", "secret", "password", "passwd", "auth", "authorization", "authentication", "cookie",
            "signature", "credential", "credentials", "session", "sessionid", "jwt", "appid",
        ]
        return ["sig", "pass", "pwd"].contains(letters) || endings.contains(where: letters.hasSuffix)
    }

    /// Finds a password that is written out in a body.
    private static func noteSecrets(in value: JSONLiteral?, redactor: Redactor) {
        for member in value?.members ?? [] {
            if case .string(let text) = member.value, !text.contains("{$"), suggestsSecret(member.name) {
                redactor.add(text)
            }
            noteSecrets(in: member.value, redactor: redactor)
        }
    }

    /// Whether it is like `nextpagetoken` or `startkey`, and unlike `pageaccesstoken`.
    private static func isPosition(_ letters: String) -> Bool {
        let words = [
            "page", "paging", "pagination", "next", "continuation", "continue", "cursor", "sync", "sort", "starting",
            "start", "after",
        ]
        var rest = letters[...]
        while let word = words.first(where: rest.hasPrefix) { rest = rest.dropFirst(word.count) }
        return rest != letters && (rest == "token" || rest == "key")
    }
}

extension HTTPURL {
    /// The user and password before the host, decoded.
    package var login: (user: String, password: String)? {
        guard let userInfo else { return nil }
        let user = userInfo.prefix { $0 != ":" }
        return (Self.decode(String(user)), Self.decode(String(userInfo.dropFirst(user.count + 1))))
    }

    /// For messages: without the parts where secrets usually are.
    var shown: String { origin + (path.count > 200 ? path.prefix(200) + "…" : path) }
}
