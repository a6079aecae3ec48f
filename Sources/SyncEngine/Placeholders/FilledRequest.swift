import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel

/// A request with a value for each placeholder, escaped for its place, and sorted by who may see it.
struct FilledRequest {
    typealias Field = (name: String, value: String)

    enum Body {
        case json(JSONLiteral)
        case form([Field])
    }

    var method: String
    var url: HTTPURL
    var body: Body?
    /// For any origin.
    private(set) var openHeaders: HTTPHeaders = [:]
    /// For the origin of `url` alone.
    private(set) var ownHeaders: HTTPHeaders = [:]
    /// Added to each URL of that origin that lacks them.
    private(set) var ownQuery: [Field] = []
    let isBodySecret: Bool
    /// The headers that can differ from one request to the next.
    private var varyingHeaders = ""

    init(_ options: RequestOptions, url: HTTPURL, bindings: Bindings) throws(Failure) {
        (method, self.url) = (options.method, url)
        self.url.userInfo = nil
        isBodySecret =
            options.body?.placeholders.contains { $0.secret != nil } == true
            || options.form?.contains { $0.content.holdsSecret || Credentials.suggestsSecret($0.name) } == true
        for setting in options.query { self.url.setParameter(setting.name, to: nil) }
        for setting in options.query {
            guard let value = try bindings.text(of: setting.content.template) else { continue }
            if setting.content.holdsSecret {
                ownQuery.append((setting.name, value))
            } else {
                self.url.addParameter(setting.name, value)
            }
        }
        for setting in options.headers { try add(header: setting, bindings) }
        if let template = options.body { body = try bindings.json(of: template).map(Body.json) }
        if let form = options.form {
            var fields: [Field] = []
            for setting in form {
                if let value = try bindings.text(of: setting.content.template) { fields.append((setting.name, value)) }
            }
            body = .form(fields)
        }
    }

    private mutating func add(header: Setting, _ bindings: Bindings) throws(Failure) {
        let template = header.content.template
        guard let texts = try bindings.texts(of: template) else { return }
        for placeholder in template.placeholders where !HTTPHeaders.isValid(value: texts[placeholder] ?? "") {
            throw placeholder.refusal("would put a line break or a control character in the header \(header.name)")
        }
        let value = template.filled { texts[$0] ?? "" }
        if case .template = header.content { varyingHeaders += "\n\(header.name): \(value)" }
        // `Host` is no secret, but it is wrong for any other origin.
        if header.content.holdsSecret || Credentials.suggestsSecret(header.name) || header.name.lowercased() == "host" {
            ownHeaders.add(header.name, value)
        } else {
            openHeaders.add(header.name, value)
        }
    }

    mutating func set(_ parameter: Parameter, to value: JSONLiteral) {
        let text = value.scalarText ?? value.description
        switch (parameter, body) {
        case (.unnamed, _): break
        case (.query(let name), _): url.setParameter(name, to: text)
        case (.body(let names), .form(let fields)?):
            body = .form(fields.filter { [$0.name] != names } + names.map { ($0, text) })
        case (.body(let names), .json(let old)?): body = .json(Self.setting(names[...], to: value, in: old))
        case (.body(let names), nil): body = .json(Self.setting(names[...], to: value, in: nil))
        }
    }

    /// Equal for equal requests. Stores keep digests of it.
    var identity: String { identity(at: url) }

    /// The same, once a redirect has led to `url`.
    func identity(at url: HTTPURL) -> String { url.text + " " + (body?.text ?? "") + varyingHeaders }

    private static func setting(
        _ names: ArraySlice<String>, to value: JSONLiteral, in old: JSONLiteral?
    ) -> JSONLiteral {
        guard let name = names.first else { return value }
        var members: [JSONLiteral.Member] = []
        if case .object(let existing) = old { members = existing }
        if let index = members.firstIndex(where: { $0.name == name }) {
            members[index].value = setting(names.dropFirst(), to: value, in: members[index].value)
        } else {
            members.append(.init(name: name, value: setting(names.dropFirst(), to: value, in: nil)))
        }
        return .object(members)
    }
}

extension FilledRequest.Body {
    var text: String {
        switch self {
        case .json(let literal): literal.description
        case .form(let fields):
            fields.map { "\(HTTPURL.encode($0.name.utf8))=\(HTTPURL.encode($0.value.utf8))" }.joined(separator: "&")
        }
    }

    var contentType: String { if case .json = self { "application/json" } else { "application/x-www-form-urlencoded" } }
}
