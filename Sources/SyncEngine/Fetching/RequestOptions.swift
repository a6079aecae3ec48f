import SyncdJSONStream

/// What to request for a feed, and within which limits. File paths are absolute.
package struct RequestOptions: Sendable, Equatable {
    /// The content codings that syncd can undo.
    package static let compressions = ["gzip", "x-gzip", "deflate"]

    package enum Location: Sendable, Equatable {
        /// Under `for_each`, either may hold `{column}` placeholders.
        case http(String)
        case file(String)
    }

    package var location: Location
    package var method = "GET"
    package var headers: [Setting] = []
    package var query: [Setting] = []
    package var body: JSONLiteral?
    package var authentication: Authentication?
    package var tls = TLSFiles()
    /// The longest silence in a request.
    package var timeout: Duration = .seconds(60)
    package var retries = 3
    /// The least time between the starts of two requests (`rate`).
    package var spacing: Duration?
    package var emptyOn: Set<Int> = [204]
    package var maxBytes = 8 << 30
    package var maxPages = 100_000
    package var maxTime: Duration = .seconds(7200)

    package init(location: Location) { self.location = location }
}

/// A header or a query parameter.
package struct Setting: Sendable, Equatable {
    package enum Content: Sendable, Equatable {
        case plain(String)
        case secret(Secret)
    }

    package var name: String
    package var content: Content

    package init(name: String, content: Content) {
        self.name = name
        self.content = content
    }
}

/// Where to read a secret, anew at each refresh.
package enum Secret: Sendable, Equatable {
    case environment(String)
    case file(String)
    case credential(String)
}

package enum Authentication: Sendable, Equatable {
    case bearer(Secret)
    case basic(user: Setting.Content, password: Secret)
    case oauth2(tokenURL: String, clientID: Setting.Content, clientSecret: Secret, scope: String?)
}

package struct TLSFiles: Sendable, Equatable {
    package var authority: String?
    package var certificate: String?
    package var key: String?

    package init() {}
}
