package struct HTTPRequest: Sendable, Equatable {
    package var method: String
    /// Absolute. On a Unix socket the host means nothing, as in `http://localhost/_status`.
    package var url: String
    package var headers: HTTPHeaders
    package var body: [UInt8]?
    /// The longest silence, connecting included. Nil waits for ever.
    package var timeout: Duration?
    package var tls = TLSSettings()
    package var authorization: HTTPAuthorization?
    /// The cookies to choose from by the URL. Unless it is nil, the response's head has them as they are afterwards.
    package var cookies: [HTTPCookie]?

    package init(
        method: String = "GET", url: String, headers: HTTPHeaders = [:], body: [UInt8]? = nil,
        timeout: Duration? = .seconds(60)
    ) {
        self.method = method
        self.url = url
        self.headers = headers
        self.body = body
        self.timeout = timeout
    }
}

/// Paths of PEM files.
package struct TLSSettings: Sendable, Equatable {
    /// Trusted instead of the system's authorities.
    package var authority: String?
    /// Trusts the system's authorities beside `authority`.
    package var alsoTrustsSystem = false
    package var certificate: String?
    package var key: String?

    package init(authority: String? = nil, certificate: String? = nil, key: String? = nil) {
        self.authority = authority
        self.certificate = certificate
        self.key = key
    }
}

/// The status and headers of a response.
package struct HTTPHead: Sendable, Equatable {
    package var status: Int
    package var headers: HTTPHeaders
    /// See `HTTPRequest.cookies`.
    package var cookies: [HTTPCookie] = []
    /// The `Authorization` header that libcurl made of a `basic` one. It is a secret that the server may echo.
    package var sentAuthorization: String?

    package init(status: Int, headers: HTTPHeaders = [:]) {
        self.status = status
        self.headers = headers
    }

    package var isSuccess: Bool { (200..<300).contains(status) }
}

/// A response that was read into memory.
package struct HTTPResponse: Sendable, Equatable {
    package var head: HTTPHead
    package var body: [UInt8]

    package init(head: HTTPHead, body: [UInt8]) { (self.head, self.body) = (head, body) }

    package var status: Int { head.status }
    package var headers: HTTPHeaders { head.headers }
    package var text: String { String(decoding: body, as: UTF8.self) }
}
