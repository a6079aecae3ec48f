import SyncdCCurl

/// Credentials that libcurl makes the `Authorization` header of.
package enum HTTPAuthorization: Sendable, Equatable {
    case basic(user: String, password: String)
    case digest(user: String, password: String)
    /// Signature Version 4. The query is signed as it is given, so call `HTTPURL.sortParameters` first.
    case aws(region: String, service: String, keyID: String, secret: String)
}

/// A cookie with its domain, path and lifetime.
package struct HTTPCookie: Sendable, Equatable {
    /// As libcurl lists it: seven fields with tabs between them.
    let line: String

    package var value: String { String(line.split(separator: "\t", omittingEmptySubsequences: false).last ?? "") }
}

extension CurlHandle {
    func set(authorization: HTTPAuthorization?) {
        let login: (user: String, password: String)
        switch authorization {
        case nil: return
        case .basic(let user, let password):
            login = (user, password)
            noteSentHeaders()
        case .digest(let user, let password):
            login = (user, password)
            set(CURLOPT_HTTPAUTH, SYNCD_CURLAUTH_DIGEST)
            reception.expectsChallenge = true
        case .aws(let region, let service, let keyID, let secret):
            login = (keyID, secret)
            set(CURLOPT_AWS_SIGV4, "aws:amz:\(region):\(service)")
        }
        set(CURLOPT_USERNAME, login.user)
        set(CURLOPT_PASSWORD, login.password)
    }

    func set(cookies: [HTTPCookie]?) {
        // Any line turns the cookie engine on, even an empty one.
        for line in cookies.map({ [""] + $0.map(\.line) }) ?? [] { set(CURLOPT_COOKIELIST, line) }
    }
}
