import SyncdCCurl

/// Why no complete response came. A status such as 500 is a response, and not one of these.
package struct HTTPError: Error, Sendable, Equatable, CustomStringConvertible {
    package enum Kind: Sendable, Equatable {
        case cancelled
        /// Nothing was sent. `errno` is 0 where the system gave none.
        case cannotConnect(errno: Int32)
        case cannotResolve
        /// The silence lasted longer than the request allows.
        case timedOut
        /// The connection broke, or the response was cut short.
        case interrupted
        /// A certificate or key was refused or could not be read, on either side.
        case certificate
        /// The request cannot be made, or the answer is not HTTP or is too large.
        case invalid
    }

    package let kind: Kind
    package let description: String

    static let headTooLarge = HTTPError(
        .invalid, "the response's headers are larger than \(Reception.headLimit >> 10) KiB")

    package init(_ kind: Kind, _ description: String) {
        self.kind = kind
        self.description = description
    }

    /// Whether the same request might succeed in a moment.
    package var isTransient: Bool {
        switch kind {
        case .cannotConnect, .cannotResolve, .timedOut, .interrupted: true
        case .cancelled, .certificate, .invalid: false
        }
    }

    init(_ code: CURLcode, errno: Int32, detail: String) {
        let text = detail.isEmpty ? String(cString: curl_easy_strerror(code)) : detail
        switch code {
        // libcurl quotes the whole URL of such a proxy, password included.
        case _ where text.hasPrefix("Unsupported proxy"):
            self.init(.invalid, "the proxy that http_proxy, https_proxy or all_proxy names is not a valid proxy URL")
        case _ where text.hasPrefix("Too large response headers"): self = .headTooLarge
        // libcurl says this of any buffer that reaches its bound.
        case CURLE_OUT_OF_MEMORY:
            self.init(
                .invalid,
                "a line of the response's headers passes 100 KiB, the request's head passes 1 MiB, or memory has run out"
            )
        case CURLE_COULDNT_CONNECT: self.init(.cannotConnect(errno: errno), text)
        case CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY: self.init(.cannotResolve, text)
        case CURLE_OPERATION_TIMEDOUT: self.init(.timedOut, text)
        case CURLE_RECV_ERROR where Self.namesCertificateAlert(text),
            CURLE_SSL_CONNECT_ERROR where Self.namesCertificateAlert(text):
            self.init(.certificate, text)
        case CURLE_HTTP2, CURLE_HTTP2_STREAM, CURLE_PARTIAL_FILE, CURLE_SSL_CONNECT_ERROR, CURLE_GOT_NOTHING,
            CURLE_SEND_ERROR, CURLE_RECV_ERROR, CURLE_SEND_FAIL_REWIND:
            self.init(.interrupted, text)
        case CURLE_SSL_CERTPROBLEM, CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE, CURLE_SSL_CLIENTCERT:
            self.init(.certificate, text)
        default: self.init(.invalid, text)
        }
    }

    /// A server that refuses the client's certificate looks like a broken connection, but for OpenSSL's words.
    private static func namesCertificateAlert(_ text: String) -> Bool {
        let words = text.split(separator: " ").drop { $0 != "alert" }
        return words.contains { $0.hasPrefix("certificate") || $0 == "ca" || $0 == "ca," }
    }
}
