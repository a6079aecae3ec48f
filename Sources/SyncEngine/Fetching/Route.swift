import SyncdHTTPClient
import SyncdModel

/// One attempt at a request, on its way through redirects. It keeps secrets to their origin, and does no I/O.
struct Route {
    private var request: FilledRequest
    private let origin: String
    private let grant: Credentials.Grant
    private let context: FetchContext
    /// What a login has set so far, often with the redirect to its welcome page.
    private var cookies: [HTTPCookie]?

    init(_ request: FilledRequest, grant: Credentials.Grant, context: FetchContext) {
        (self.request, self.grant, self.context) = (request, grant, context)
        origin = request.url.origin
        cookies = context.keepsCookies ? [] : nil
    }

    var url: HTTPURL { request.url }

    var isAtOwnOrigin: Bool { url.origin == origin }

    func outgoing(conditions: HTTPHeaders) -> HTTPRequest {
        let files = context.options.tls
        var (url, headers, tls) = (url, request.openHeaders, TLSSettings(authority: files.authority))
        if isAtOwnOrigin {
            let present = url.parameters.map(\.name)
            for (name, value) in request.ownQuery where !present.contains(name) { url.addParameter(name, value) }
            for field in request.ownHeaders.fields { headers.add(field.name, field.value) }
            (tls.certificate, tls.key) = (files.certificate, files.key)
        }
        tls.alsoTrustsSystem = !isAtOwnOrigin || context.isForToken
        var defaults: HTTPHeaders = [
            "User-Agent": "syncd", "Accept": "application/json, */*;q=0.8", "Accept-Encoding": "gzip",
        ]
        defaults["Content-Type"] = request.body?.contentType
        for field in defaults.fields + conditions.fields where headers[field.name] == nil {
            headers.add(field.name, field.value)
        }
        var outgoing = HTTPRequest(
            method: request.method, url: url.text, headers: headers, body: request.body.map { Array($0.text.utf8) },
            timeout: context.options.timeout)
        outgoing.tls = tls
        guard isAtOwnOrigin else { return outgoing }
        outgoing.cookies = cookies
        grant.authorize(&outgoing)
        return outgoing
    }

    /// Gives whether the answer redirects, and then `outgoing` is the next request. `head` gets the login's cookies.
    mutating func advance(after head: inout HTTPHead, to sent: HTTPRequest) throws(Failure) -> Bool {
        if isAtOwnOrigin {
            grant.note(head, to: sent, redactor: context.redactor)
            if cookies != nil { cookies = head.cookies }
        }
        head.cookies = cookies ?? []
        guard [301, 302, 303, 307, 308].contains(head.status), let location = head.headers["Location"] else {
            return false
        }
        guard var target = url.resolving(location) else {
            throw Failure(.redirect, "\(url.shown) redirects to what is not an http or https URL")
        }
        target.userInfo = nil
        request.url = target.origin == origin ? target : try withoutSecrets(target)
        if head.status == 303 || (head.status < 303 && request.method == "POST") {
            (request.method, request.body) = ("GET", nil)
        }
        if !isAtOwnOrigin, request.body != nil, request.isBodySecret || context.isForToken {
            throw Failure(
                .redirect, "a redirect to another origin, \(url.origin), would repeat a body that holds a secret",
                hint: "If the server has moved there, change the URL.")
        }
        return true
    }

    /// A redirect often repeats the query that it was asked with.
    private func withoutSecrets(_ target: HTTPURL) throws(Failure) -> HTTPURL {
        var url = target
        url.removeParameters { parameter in
            request.ownQuery.contains { $0 == parameter } || context.redactor.findsSecret(in: parameter.value)
        }
        guard !context.redactor.findsSecret(in: url.path + "?" + (url.query ?? "")) else {
            throw Failure(.redirect, "a redirect to another origin, \(url.origin), has a secret in its URL")
        }
        return url
    }
}
