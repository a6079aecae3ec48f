import Glibc
import SyncEngine
import SyncdBytes
import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// What the user pointed at, as a request and as the lines that configure it. Its secrets move to variables.
struct SampleSource {
    /// Words in the names of headers that say what to answer, and not who asks. Any other header may be a secret.
    private static let openHeaderWords: Set = [
        "accept", "agent", "content", "prefer", "cache", "referer", "origin", "version", "format", "language", "locale",
        "region", "timezone", "tenant", "requested",
    ]
    /// A browser's "copy as cURL" brings these along, and syncd sets them itself.
    private static let transportHeaders: Set = ["accept-encoding", "content-length", "transfer-encoding"]
    private static let emptyPathWords: Set = [
        "api", "index", "json", "feed", "data", "list", "all", "search", "stdin", "dev", "fd", "query", "latest",
    ]

    /// What the records might be called, going by the path.
    let name: String
    private(set) var options = RequestOptions(location: .file(""))
    /// The secrets, by the variable that the configuration reads each from.
    private(set) var secrets: [(variable: String, value: String, meaning: String)] = []
    private(set) var url: HTTPURL?
    /// Of the file, where there is no URL.
    private(set) var path = ""

    private var variables = NamePool()

    init(_ text: String, headers: [String], takenVariables: [String]) throws(Failure) {
        for name in takenVariables { _ = variables.reserve(name) }
        let scheme = text.prefix { $0 != ":" }.lowercased()
        let hasScheme = text.dropFirst(scheme.count).hasPrefix("://")
        guard hasScheme, scheme != "file" else {
            guard headers.isEmpty else {
                throw Failure(.badSource, "a file takes no --header", hint: MissingScheme.hint)
            }
            let named = hasScheme ? HTTPURL.decode(String(text.dropFirst(7).drop { $0 != "/" })) : text
            path = try Self.absolute(named == "-" ? "/dev/stdin" : named)
            name = Self.name(inPath: FileSystem.name(of: path))
            options.location = .file(Template(path))
            return
        }
        guard var url = HTTPURL(text) else { throw Failure(.badSource, "that is not a valid http or https URL") }
        name = Self.name(inPath: HTTPURL.decode(url.path))
        options.retries = 1
        for field in try Self.parse(headers).fields { add(header: field.name, field.value) }
        if let (user, password) = url.login, options.authentication == nil { add(user: user, password: password) }
        url.userInfo = nil
        for (name, value) in url.parameters where Self.isSecret(name, value) {
            options.query.append(Setting(name: name, content: .secret(hide(value, as: name, "the parameter \(name)"))))
        }
        for setting in options.query { url.setParameter(setting.name, to: nil) }
        // Braces would be taken for a placeholder.
        options.location = .http(Template(HTTPURL.encode(url.text.utf8) { !"{}".utf8.contains($0) }))
        self.url = url
    }

    var entries: [YAMLText.Entry] {
        var entries: [YAMLText.Entry] =
            switch options.location {
            case .http(let text): [.init("url", text.description)]
            case .file(let path):
                [
                    .init(
                        "url", path.description,
                        comment: path.description.hasPrefix("/dev/")
                            ? "The sample came from a pipe. Name the feed here." : nil)
                ]
            }
        switch options.authentication {
        case .bearer(let token): entries.append(.init("auth", .flow([.init("bearer", Self.text(.secret(token)))])))
        case .basic(let user, let password):
            var login: [YAMLText.Entry] = [.init("user", Self.text(user))]
            if password.holdsSecret { login.append(.init("password", Self.text(password))) }
            entries.append(.init("auth", .flow([.init("basic", .flow(login))])))
        default: break
        }
        for (name, settings) in [("headers", options.headers), ("query", options.query)] where !settings.isEmpty {
            let lines = settings.map(\.name).withoutRepeats().map { name in
                let values = settings.filter { $0.name == name }.map { Self.text($0.content) }
                return YAMLText.Entry(name, values.count == 1 ? values[0] : .list(values))
            }
            entries.append(.init(name, .block(lines)))
        }
        return entries
    }

    /// Of those with one name, the last counts.
    private static func parse(_ lines: [String]) throws(Failure) -> HTTPHeaders {
        var headers: HTTPHeaders = [:]
        for line in lines {
            let name = String(line.prefix { $0 != ":" })
            let value = String(line.dropFirst(name.count + 1)).withSlice(\.trimmed.string)
            // The line is not quoted, since a malformed one may be all secret.
            guard name != line, HTTPHeaders.isValid(name: name), HTTPHeaders.isValid(value: value) else {
                throw Failure(.badSource, "a --header is not of the form 'NAME: VALUE'")
            }
            if !transportHeaders.contains(name.lowercased()) { headers[name] = value }
        }
        return headers
    }

    private mutating func add(header name: String, _ value: String) {
        if name.lowercased() == "authorization", value.lowercased().hasPrefix("bearer ") {
            let token = String(value.dropFirst(7).drop { $0 == " " })
            options.authentication = .bearer(hide(token, as: "token", "the bearer token, without the word Bearer"))
        } else if value.isEmpty || Self.isOpen(header: name, value) {
            options.headers.append(Setting(name: name, content: .plain(value)))
        } else {
            options.headers.append(Setting(name: name, content: .secret(hide(value, as: name, "the header \(name)"))))
        }
    }

    private mutating func add(user: String, password: String) {
        guard !options.headers.contains(where: { $0.name.folded == "authorization" }) else { return }
        guard !password.isEmpty else {
            let key = hide(user, as: "user", "the URL's user")
            options.authentication = .basic(user: .secret(key), password: .plain(""))
            return
        }
        // Some services take a token as the user, with a stand-in for the password.
        let isToken = user.count >= 16 && !user.contains("@") || password.count == 1 || password == "x-oauth-basic"
        let isWritable = !user.utf8.contains { $0 == UInt8(ascii: ":") || $0.isASCIIControl }
        options.authentication = .basic(
            user: isToken || !isWritable ? .secret(hide(user, as: "user", "the URL's user")) : .plain(user),
            password: .secret(hide(password, as: "password", "the URL's password")))
    }

    private mutating func hide(_ value: String, as label: String, _ meaning: String) -> Secret {
        let variable = variables.claim(["\(name)_\(label)"]).uppercased()
        secrets.append((variable, value, meaning))
        return .environment(variable)
    }

    private static func text(_ content: Setting.Content) -> YAMLText {
        switch content {
        case .plain(let text): .text(text)
        case .template(let template): .text(template.description)
        case .secret(.command(let words, _)): .flow([.init("command", .list(words.map(YAMLText.text)))])
        case .secret(.environment(let name)): .flow([.init("env", name)])
        case .secret(.file(let path)): .flow([.init("file", path)])
        case .secret(.credential(let name)): .flow([.init("credential", name)])
        }
    }

    private static func isOpen(header name: String, _ value: String) -> Bool {
        // A `Referer` is a URL, which may have secrets of its own.
        let holdsSecret = HTTPURL(value).map { $0.userInfo != nil || $0.parameters.contains(where: isSecret) } ?? false
        return name.nameWords.contains(where: openHeaderWords.contains) && !isSecret(name, value) && !holdsSecret
    }

    /// By its name, or because its value is a long run of letters and digits that is not said to be an id.
    private static func isSecret(_ name: String, _ value: String) -> Bool {
        let isRandom = value.utf8.split { !$0.isASCIILetter && !$0.isASCIIDigit }.contains { run in
            run.count >= 20 && run.contains(where: \.isASCIIDigit) && run.contains(where: \.isASCIILetter)
        }
        return !value.isEmpty && (Probe.suggestsSecret(name) || (isRandom && !name.folded.hasSuffix("id")))
    }

    /// The configuration may be saved anywhere, and its relative paths start from there.
    private static func absolute(_ path: String) throws(Failure) -> String {
        guard (try? FileSystem.status(of: path)) != nil else { throw MissingScheme.failure(for: path) }
        return path.hasPrefix("/dev/")
            ? path : FileSystem.resolved(FileSystem.directory(of: path)) + "/" + FileSystem.name(of: path)
    }

    private static func name(inPath path: String) -> String {
        let stems = path.split(separator: "/").map { String($0.prefix { $0 != "." }) }
        let telling = stems.last { stem in
            stem.count > 2 && stem.utf8.first?.isASCIILetter == true && stem.count(where: \.isNumber) < 2
                && !emptyPathWords.contains(stem.lowercased())
        }
        return telling.map { NamePool.valid($0.lowercased()) } ?? "items"
    }
}
