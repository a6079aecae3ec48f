import SyncdModel

/// What to request for a feed, and within which limits. File paths are absolute.
package struct RequestOptions: Sendable, Equatable {
    /// The content codings that syncd can undo.
    package static let compressions = ["gzip", "x-gzip", "deflate", "br", "zstd"]

    package enum Location: Sendable, Equatable {
        case http(Template)
        case file(Template)

        package var template: Template {
            switch self {
            case .http(let template), .file(let template): template
            }
        }
    }

    package var location: Location
    package var method = "GET"
    package var headers: [Setting] = []
    package var query: [Setting] = []
    package var body: JSONTemplate?
    /// Sent instead of `body`.
    package var form: [Setting]?
    /// The zone that the patterns of placeholders are written in.
    package var zone: Zone?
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

    package var placeholders: [Placeholder] { location.template.placeholders + placeholdersBesideURL }

    var placeholdersBesideURL: [Placeholder] {
        let settings: [Setting] = headers + query + (form ?? [])
        return settings.flatMap(\.content.template.placeholders) + (body?.placeholders ?? [])
    }

    /// All that its requests need, those that buy a token included.
    package var secrets: [Secret] { placeholders.compactMap(\.secret) + (authentication?.secrets ?? []) }
}

/// A header, a query parameter or a field of a form.
package struct Setting: Sendable, Equatable {
    package enum Content: Sendable, Equatable {
        case plain(String)
        case secret(Secret)
        /// It has at least one placeholder.
        case template(Template)

        var template: Template {
            switch self {
            case .plain(let text): Template(text)
            case .template(let template): template
            case .secret(let secret):
                Template(pieces: [.placeholder(Placeholder(.secret(secret), written: "a secret"))])
            }
        }

        var secrets: [Secret] { template.placeholders.compactMap(\.secret) }

        package var holdsSecret: Bool { !secrets.isEmpty }
    }

    package var name: String
    package var content: Content

    package init(name: String, content: Content) {
        self.name = name
        self.content = content
    }
}

package struct TLSFiles: Sendable, Equatable {
    package var authority: String?
    package var certificate: String?
    package var key: String?

    package init() {}
}
