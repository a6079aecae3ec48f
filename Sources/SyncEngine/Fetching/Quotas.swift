import SyncdHTTPClient
import SyncdPosix

/// The rate limits that are used up. A server counts the requests of all feeds that show it the same credentials.
package final class Quotas: Sendable {
    struct Key: Sendable, Equatable {
        private let origin: String
        private let login: String?
        private let authentication: Authentication?
        private let certificate: String?
        private let secrets: Set<Secret>
        /// The secrets that are written out.
        private let written: Set<String>

        /// A `url` that starts with a parent's link has the origin of the parent's feed.
        init?(_ feed: Feed) {
            let options = feed.request
            guard case .http(let template) = options.location,
                let url = HTTPURL(
                    template.leading == nil ? template.filled { _ in "" } : feed.forEach?.parentURLs.first ?? "")
            else { return nil }
            (origin, login, authentication) = (url.origin, url.userInfo, options.authentication)
            (certificate, secrets) = (options.tls.certificate, Set(options.secrets))
            var fields = url.parameters
            for setting in options.headers + options.query {
                if case .plain(let value) = setting.content { fields.append((setting.name, value)) }
            }
            written = Set(fields.filter { Credentials.suggestsSecret($0.name) }.map(\.value))
        }
    }

    /// One refresh's part in them.
    struct Share: Sendable {
        let quotas: Quotas
        let key: Key
        /// The uptime before which it does not care what was used up.
        let since: Duration?

        var wait: Duration { quotas.wait(for: key, since: since) }

        func noteUsedUp(for duration: Duration) {
            let now = ThisProcess.uptime
            quotas.pauses.withLock { pauses in
                pauses.removeAll { $0.key == key || $0.end <= now }
                pauses.append((key, now, now + min(duration, Pacing.longestAskedPause)))
            }
        }

        /// The server has taken a request and has more to give.
        func noteRenewed(since sent: Duration) {
            quotas.pauses.withLock { $0.removeAll { $0.noted < sent && $0.key == key } }
        }
    }

    private let pauses = Monitor<[(key: Key, noted: Duration, end: Duration)]>([])

    package init() {}

    var isEmpty: Bool { pauses.withLock { $0.isEmpty } }

    func wait(for key: Key, since: Duration? = nil) -> Duration {
        let end = pauses.withLock { $0.first { $0.noted >= since ?? .zero && $0.key == key }?.end }
        return end.map { max($0 - ThisProcess.uptime, .zero) } ?? .zero
    }
}
