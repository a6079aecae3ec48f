import SyncdCCurl
import SyncdPosix

/// Where libcurl looks for the system's authorities. With both at once it parses the bundle for each connection, which
/// takes 40 ms.
enum SystemAuthorities {
    case directory, bundle

    var other: SystemAuthorities { self == .directory ? .bundle : .directory }
}

extension CurlHandle {
    /// `sockaddr_un` holds no more.
    private static let socketPathLimit = 107
    /// Longer than the usual time between two refreshes.
    private static let idleSeconds = 900

    func configure(_ request: HTTPRequest, authorities: SystemAuthorities) throws(HTTPError) {
        if let field = request.headers.fields.first(where: { !$0.isSendable }) {
            throw HTTPError(.invalid, "the header \(field.name.debugDescription) has a character that cannot be sent")
        }
        guard !request.url.utf8.contains(0), request.method.utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7f }) else {
            throw HTTPError(.invalid, "the URL or method has a character that cannot be sent")
        }
        set(CURLOPT_URL, request.url)
        set(CURLOPT_PROTOCOLS_STR, "http,https")
        set(CURLOPT_NOSIGNAL, 1)
        // Else a cancelled request waits for its name lookup to end.
        set(CURLOPT_QUICK_EXIT, 1)
        set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1)
        set(CURLOPT_TCP_KEEPALIVE, 1)
        set(CURLOPT_MAXAGE_CONN, Self.idleSeconds)
        // Else requests that start together open a connection each, before any knows that the server speaks HTTP/2.
        set(CURLOPT_PIPEWAIT, request.isSecure ? 1 : 0)
        // libcurl gives each address a share of this time, so the next is tried before the silence is too long.
        if let timeout = request.timeout { set(CURLOPT_CONNECTTIMEOUT_MS, Int(timeout.microseconds / 1000 + 1)) }
        set(CURLOPT_BUFFERSIZE, 1 << 17)
        configureHeaders(of: request)
        if request.body != nil || ["POST", "PUT", "PATCH"].contains(request.method) { set(body: request.body ?? []) }
        if request.method == "HEAD" { set(CURLOPT_NOBODY, 1) }
        set(CURLOPT_CUSTOMREQUEST, request.method)
        set(authorization: request.authorization)
        set(cookies: request.cookies)
        configure(request.tls, authorities: authorities)
    }

    private func configureHeaders(of request: HTTPRequest) {
        var headers = request.headers
        var unwanted = ["Expect", "Content-Type"].filter { headers[$0] == nil }
        if case .aws = request.authorization {
            // libcurl 7.88 would sign these, though it sends neither.
            unwanted = []
            // It also sorts this one before `Accept`, unlike AWS. As an option, it is sent without being signed.
            set(CURLOPT_ACCEPT_ENCODING, headers["Accept-Encoding"])
            set(CURLOPT_HTTP_CONTENT_DECODING, 0)
            headers["Accept-Encoding"] = nil
        }
        // "Name:" takes away a header of libcurl's own, and "Name;" sends an empty one.
        let lines = headers.fields.map { $0.value.isEmpty ? "\($0.name);" : "\($0.name): \($0.value)" }
        set(headerLines: lines + unwanted.map { "\($0):" })
    }

    /// Gives a file that must stay open during the transfer.
    func configure(_ route: HTTPSession.Route, for request: HTTPRequest) throws(HTTPError) -> File? {
        switch route {
        case .network(let environment):
            // As in curl, `HTTP_PROXY` counts only in lower case, because a CGI request can set the other.
            let own = request.isSecure ? ["https_proxy", "HTTPS_PROXY"] : ["http_proxy"]
            let first = { (names: [String]) in names.compactMap { environment[$0] }.first { !$0.isEmpty } ?? "" }
            set(CURLOPT_PROXY, first(own + ["all_proxy", "ALL_PROXY"]))
            set(CURLOPT_NOPROXY, first(["no_proxy", "NO_PROXY"]))
            return nil
        case .unixSocket(let path):
            set(CURLOPT_PROXY, "")
            guard path.utf8.count > Self.socketPathLimit else {
                set(CURLOPT_UNIX_SOCKET_PATH, path)
                return nil
            }
            do {
                let socket = try File(path: path, flags: SYNCD_O_PATH)
                set(CURLOPT_UNIX_SOCKET_PATH, "/proc/self/fd/\(socket.descriptor)")
                return socket
            } catch {
                throw HTTPError(.cannotConnect(errno: error.code), error.description)
            }
        }
    }

    private func configure(_ tls: TLSSettings, authorities: SystemAuthorities) {
        if let authority = tls.authority, !tls.alsoTrustsSystem || authorities == .directory {
            set(CURLOPT_CAINFO, authority)
            // Else a file that has been replaced would not be read again for a day.
            set(CURLOPT_CA_CACHE_TIMEOUT, 0)
            if !tls.alsoTrustsSystem { set(CURLOPT_CAPATH, nil) }
        } else if hasAuthorityDirectory {
            set(authorities == .directory ? CURLOPT_CAINFO : CURLOPT_CAPATH, nil)
        }
        set(CURLOPT_SSLCERT, tls.certificate)
        set(CURLOPT_SSLKEY, tls.key)
        // Else OpenSSL asks the terminal for the password of an encrypted key.
        set(CURLOPT_KEYPASSWD, "")
    }
}

extension HTTPRequest {
    fileprivate var isSecure: Bool { url.prefix(6).lowercased() == "https:" }
}
