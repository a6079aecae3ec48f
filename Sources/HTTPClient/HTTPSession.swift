import Glibc
import SyncdBytes
import SyncdCCurl
import SyncdPosix

/// Makes one request at a time, blocking, and keeps its connections for the next. It follows no redirect and
/// decompresses nothing. One thread uses it at a time, and that should not be a thread of the task pool.
package final class HTTPSession {
    package enum Route: Sendable {
        /// `environment` holds the proxy variables, if any.
        case network(environment: [String: String])
        case unixSocket(path: String)
    }

    /// `sockaddr_un` holds no more.
    private static let socketPathLimit = 107

    private let route: Route
    private let handle: CurlHandle

    package init(_ route: Route) throws(HTTPError) {
        self.route = route
        handle = try CurlHandle()
    }

    /// Calls `onHead` once, then `onBody` with each piece as it arrives. Throws an `HTTPError`, or what they throw.
    @discardableResult
    package func stream(
        _ request: HTTPRequest, cancellation: Cancellation? = nil, onHead: (HTTPHead) throws -> Void = { _ in },
        onBody: (ByteSlice) throws -> Void
    ) throws -> HTTPHead {
        handle.reset()
        try configure(request)
        let socket = try configureRoute(for: request)
        handle.start()
        defer { withExtendedLifetime(socket) { handle.stop() } }
        let cancellation = cancellation ?? Cancellation()
        return try cancellation.during {
            try receive(request, cancellation: cancellation, onHead: onHead, onBody: onBody)
        } onCancel: { [handle] in
            handle.wake()
        }
    }

    /// Reads the whole response into memory.
    package func send(
        _ request: HTTPRequest, limit: Int = .max, cancellation: Cancellation? = nil
    ) throws(HTTPError) -> HTTPResponse {
        var body: [UInt8] = []
        do {
            let head = try stream(
                request, cancellation: cancellation,
                onBody: { piece in
                    guard piece.count <= limit - body.count else {
                        throw HTTPError(.invalid, "the response is larger than \(limit) bytes")
                    }
                    body.append(contentsOf: piece.unsafeBytes)
                })
            return HTTPResponse(head: head, body: body)
        } catch {
            throw error as? HTTPError ?? HTTPError(.invalid, "\(error)")
        }
    }

    private func receive(
        _ request: HTTPRequest, cancellation: Cancellation, onHead: (HTTPHead) throws -> Void,
        onBody: (ByteSlice) throws -> Void
    ) throws -> HTTPHead {
        let (reception, timeout) = (handle.reception, request.timeout)
        var head: HTTPHead?
        var lastActivity = ContinuousClock.now
        while !cancellation.isCancelled {
            let outcome = handle.advance()
            if head == nil, var complete = reception.head {
                if request.cookies != nil { complete.cookies = handle.cookies }
                head = complete
                try onHead(complete)
            }
            if head != nil, !reception.body.isEmpty { try onBody(reception.body.slice) }
            reception.body.removeAll()
            guard reception.headBytes <= Reception.headLimit else {
                throw HTTPError(.invalid, "the response's headers are larger than \(Reception.headLimit) bytes")
            }
            if let outcome {
                try outcome.get()
                // libcurl calls this a success.
                guard let head else { throw HTTPError(.interrupted, "the connection closed within the headers") }
                return head
            }
            // Taken after the callbacks, whose time is not the server's silence.
            if reception.wasActive { lastActivity = .now }
            reception.wasActive = false
            let left = timeout.map { $0 - lastActivity.duration(to: .now) } ?? .seconds(3600)
            if let timeout, left <= .zero {
                let seconds = Double(timeout.microseconds) / 1e6
                throw HTTPError(.timedOut, "timed out: the server was silent for \(seconds) seconds")
            }
            handle.wait(atMost: left)
        }
        throw HTTPError(.cancelled, "the request was cancelled")
    }

    private func configure(_ request: HTTPRequest) throws(HTTPError) {
        if let field = request.headers.fields.first(where: { !$0.isSendable }) {
            throw HTTPError(.invalid, "the header \(field.name.debugDescription) has a character that cannot be sent")
        }
        guard !request.url.utf8.contains(0), request.method.utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7f }) else {
            throw HTTPError(.invalid, "the URL or method has a character that cannot be sent")
        }
        handle.set(CURLOPT_URL, request.url)
        handle.set(CURLOPT_PROTOCOLS_STR, "http,https")
        handle.set(CURLOPT_NOSIGNAL, 1)
        // Else a cancelled request waits for its name lookup to end.
        handle.set(CURLOPT_QUICK_EXIT, 1)
        handle.set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1)
        handle.set(CURLOPT_TCP_KEEPALIVE, 1)
        handle.set(CURLOPT_BUFFERSIZE, 1 << 17)
        // "Name:" takes away a header of libcurl's own, and "Name;" sends an empty one.
        let lines = request.headers.fields.map { $0.value.isEmpty ? "\($0.name);" : "\($0.name): \($0.value)" }
        var unwanted = ["Expect", "Content-Type"].filter { request.headers[$0] == nil }
        // libcurl 7.88 would sign these as headers, though it sends neither.
        if case .aws = request.authorization { unwanted = [] }
        handle.set(headerLines: lines + unwanted.map { "\($0):" })
        if request.body != nil || ["POST", "PUT", "PATCH"].contains(request.method) {
            handle.set(body: request.body ?? [])
        }
        if request.method == "HEAD" { handle.set(CURLOPT_NOBODY, 1) }
        handle.set(CURLOPT_CUSTOMREQUEST, request.method)
        handle.set(authorization: request.authorization)
        handle.set(cookies: request.cookies)
        configure(request.tls)
    }

    private func configure(_ tls: TLSSettings) {
        if let authority = tls.authority {
            handle.set(CURLOPT_CAINFO, authority)
            if !tls.alsoTrustsSystem { handle.set(CURLOPT_CAPATH, nil) }
        } else if handle.hasAuthorityDirectory {
            // The directory loads on demand, while the bundle costs 40 ms for each connection.
            handle.set(CURLOPT_CAINFO, nil)
        }
        handle.set(CURLOPT_SSLCERT, tls.certificate)
        handle.set(CURLOPT_SSLKEY, tls.key)
        // Else OpenSSL asks the terminal for the password of an encrypted key.
        handle.set(CURLOPT_KEYPASSWD, "")
    }

    /// Gives a file that must stay open during the transfer.
    private func configureRoute(for request: HTTPRequest) throws(HTTPError) -> File? {
        switch route {
        case .network(let environment):
            // As in curl, `HTTP_PROXY` counts only in lower case, because a CGI request can set the other.
            let own = request.url.prefix(6).lowercased() == "https:" ? ["https_proxy", "HTTPS_PROXY"] : ["http_proxy"]
            let first = { (names: [String]) in names.compactMap { environment[$0] }.first { !$0.isEmpty } ?? "" }
            handle.set(CURLOPT_PROXY, first(own + ["all_proxy", "ALL_PROXY"]))
            handle.set(CURLOPT_NOPROXY, first(["no_proxy", "NO_PROXY"]))
            return nil
        case .unixSocket(let path):
            handle.set(CURLOPT_PROXY, "")
            guard path.utf8.count > Self.socketPathLimit else {
                handle.set(CURLOPT_UNIX_SOCKET_PATH, path)
                return nil
            }
            do {
                let socket = try File(path: path, flags: SYNCD_O_PATH)
                handle.set(CURLOPT_UNIX_SOCKET_PATH, "/proc/self/fd/\(socket.descriptor)")
                return socket
            } catch {
                throw HTTPError(.cannotConnect(errno: error.code), error.description)
            }
        }
    }
}
