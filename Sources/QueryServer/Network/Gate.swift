import SyncdJSONStream
import SyncdPosix

/// What stands between a TCP client and the routes. The file's mode guards the Unix socket, but anyone may reach a
/// port, and so may any web page that is open on the machine.
package final class Gate: Sendable {
    package struct Rules: Sendable {
        package var token: String?
        /// Whose pages may read the answers.
        package var origins: [String]

        package init(token: String?, origins: [String] = []) { (self.token, self.origins) = (token, origins) }
    }

    private static let challenge = Header("WWW-Authenticate", "Bearer")
    private static let exposedHeaders = "Age, Content-Range, ETag, Preference-Applied, Retry-After, Syncd-Version"

    package let rules: Monitor<Rules>
    private let isLoopback: Bool

    package init(_ rules: Rules, isLoopback: Bool) { (self.rules, self.isLoopback) = (Monitor(rules), isLoopback) }

    func respond(to request: Request, from routes: (Request) -> Response) -> Response {
        let rules = rules.withLock { $0 }
        let origin = request.headers["Origin"].flatMap { rules.origins.contains($0) ? $0 : nil }
        var response: Response
        if rules.token == nil, isLoopback, let host = request.headers["Host"], !Self.namesLoopback(host) {
            response =
                RequestError(
                    .init(status: 403, code: "42501"), "the host \(excerpt(host)) is not this machine's loopback",
                    hint: "Ask for localhost, or give `listen` a token."
                ).response
        } else if request.method == "OPTIONS", origin != nil {
            response = Self.preflight(request)
        } else if request.method != "GET", request.method != "HEAD" {
            response =
                RequestError(
                    .method, "\(excerpt(request.method)) is not allowed over TCP", hint: "Read with GET or HEAD."
                ).response
            response.headers.append(Header("Allow", "GET, HEAD"))
        } else if let token = rules.token, !Self.bears(token, request) {
            response = Self.answerStranger(request, from: routes)
        } else {
            response = routes(request)
        }
        response.headers.append(Header("X-Content-Type-Options", "nosniff"))
        if !rules.origins.isEmpty { response.headers.append(Header("Vary", "Origin")) }
        if let origin {
            response.headers.append(Header("Access-Control-Allow-Origin", origin))
            response.headers.append(Header("Access-Control-Expose-Headers", Self.exposedHeaders))
        }
        return response
    }

    /// A page whose own DNS name has been pointed at this machine still sends that name.
    private static func namesLoopback(_ host: String) -> Bool { TCPAddress(host, defaultPort: 80)?.isLoopback == true }

    private static func preflight(_ request: Request) -> Response {
        let wanted = request.headers["Access-Control-Request-Headers"].flatMap { $0.isEmpty ? nil : $0 }
        let headers = [
            Header("Access-Control-Allow-Methods", "GET, HEAD"),
            Header("Access-Control-Allow-Headers", wanted ?? "Authorization"), Header("Access-Control-Max-Age", "600"),
        ]
        return Response(status: 204, headers: headers, body: .whole([]))
    }

    /// It takes as long wherever the first wrong byte is.
    private static func bears(_ token: String, _ request: Request) -> Bool {
        let words = request.headers["Authorization"]?.utf8.split(separator: 0x20, maxSplits: 1) ?? []
        guard words.count == 2, String(decoding: words[0], as: UTF8.self).lowercased() == "bearer" else { return false }
        let given = words[1].drop { $0 == 0x20 }
        var difference: UInt8 = given.count == token.utf8.count ? 0 : 1
        for (left, right) in zip(given, token.utf8) { difference |= left ^ right }
        return difference == 0
    }

    private static func answerStranger(_ request: Request, from routes: (Request) -> Response) -> Response {
        var response: Response
        if request.path == "/_health" {
            // The feeds' statuses quote data.
            let isHealthy = routes(Request(target: "/_health")).status == 200
            let body = JSONLiteral.members(["healthy": .boolean(isHealthy)]).bytes
            response = Response(status: isHealthy ? 200 : 503, body: body)
            response.headers.append(Header("Cache-Control", "no-store"))
        } else {
            let message = request.headers["Authorization"] == nil ? "this needs the token" : "that is not the token"
            let refusal = RequestError(
                .init(status: 401, code: "28000"), message, hint: "Send it as `Authorization: Bearer TOKEN`.")
            response = WebPage.respond(to: request) ?? refusal.response
        }
        // On the page's own files, this is how the page learns that it has to ask for the token.
        response.headers.append(challenge)
        return response
    }
}
