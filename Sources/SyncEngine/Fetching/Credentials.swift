import SyncdHTTPClient
import SyncdModel

/// A feed's headers and query with its secrets read, sorted by who may see them.
struct Credentials: Sendable {
    /// For any origin.
    var openHeaders: HTTPHeaders = [:]
    /// For the feed's own origin.
    var secretHeaders: HTTPHeaders = [:]
    var secretQuery: [(name: String, value: String)] = []
    var client: TokenSource.Client?

    init() {}

    /// Reads each secret, and tells `redactor` of it.
    init(_ options: RequestOptions, reader: SecretReader, redactor: Redactor) throws(Failure) {
        func secret(_ source: Secret) throws(Failure) -> String {
            let value = try reader.read(source)
            redactor.add(value)
            return value
        }
        func text(_ content: Setting.Content) throws(Failure) -> String {
            switch content {
            case .plain(let value): value
            case .secret(let source): try secret(source)
            }
        }
        for header in options.headers {
            let value = try text(header.content)
            if header.content == .plain(value), !Self.suggestsSecret(header.name) {
                // `Host` is no secret, but it is wrong for any other origin.
                if header.name.lowercased() == "host" {
                    secretHeaders.add(header.name, value)
                } else {
                    openHeaders.add(header.name, value)
                }
            } else {
                redactor.add(value)
                secretHeaders.add(header.name, value)
            }
        }
        for parameter in options.query {
            switch parameter.content {
            case .secret(let source): secretQuery.append((parameter.name, try secret(source)))
            case .plain(let value): if Self.suggestsSecret(parameter.name) { redactor.add(value) }
            }
        }
        if case .http(let text) = options.location, let url = HTTPURL(text) { adoptSecrets(of: url, redactor) }
        switch options.authentication {
        case nil: break
        case .bearer(let token): secretHeaders["Authorization"] = "Bearer \(try secret(token))"
        case .basic(let user, let password):
            secretHeaders["Authorization"] = Self.basic(try text(user), try secret(password), redactor)
        case .oauth2(let url, let id, let clientSecret, let scope):
            // RFC 6749, 2.3.1: each half is form-encoded first.
            let halves = [try text(id), try secret(clientSecret)].map { HTTPURL.encode($0.utf8) }
            client = TokenSource.Client(
                url: url, authorization: Self.basic(halves[0], halves[1], redactor), scope: scope)
        }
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

    /// A URL's user and password become a header, which can be kept from other origins.
    private mutating func adoptSecrets(of url: HTTPURL, _ redactor: Redactor) {
        for (name, value) in url.parameters where Self.suggestsSecret(name) { redactor.add(value) }
        guard let (user, password) = url.login else { return }
        redactor.add(password.isEmpty ? user : password)
        if secretHeaders["Authorization"] == nil {
            secretHeaders["Authorization"] = Self.basic(user, password, redactor)
        }
    }

    static func basic(_ user: String, _ password: String) -> String {
        let digits = Array("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
        let bytes = Array("\(user):\(password)".utf8)
        var base64 = ""
        for start in stride(from: 0, to: bytes.count, by: 3) {
            let group = bytes[start...].prefix(3)
            let bits = group.reduce(0) { $0 << 8 | Int($1) } << (8 * (3 - group.count))
            for place in 0..<4 { base64.append(place > group.count ? "=" : digits[bits >> (18 - 6 * place) & 63]) }
        }
        return "Basic " + base64
    }

    private static func basic(_ user: String, _ password: String, _ redactor: Redactor) -> String {
        let value = basic(user, password)
        redactor.add(value)
        return value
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
