import SyncdBytes
import SyncdHTTPClient
import SyncdModel

/// When a request is worth another try.
enum Retry {
    static let firstBackOff = Duration.milliseconds(500)
    static let longestBackOff = Duration.seconds(30)
    /// How long the next refresh waits after throttling that names no time. GitHub asks for this.
    static let unnamedPause = Duration.seconds(60)

    /// Doubles with each failed attempt. The jitter keeps a fleet from coming back in step.
    static func backOff(afterAttempt attempt: Int) -> Duration {
        min(firstBackOff * (1 << min(attempt - 1, 10)), longestBackOff) * Double.random(in: 0.75...1)
    }

    /// Proxies such as Cloudflare have statuses from 520 for an outage.
    static func isWorthwhile(status: Int) -> Bool {
        [408, 429, 500, 502, 503, 504].contains(status) || (520...529).contains(status)
    }

    /// GitHub throttles with 403 as well as 429, and may say so only in `words`, the start of the body.
    static func isThrottling(_ head: HTTPHead, words: String) -> Bool {
        guard head.status == 403 else { return head.status == 429 }
        let limits = RateLimitHeaders(head.headers)
        let letters = Array(words.lowercased().utf8.filter(\.isASCIILetter))
        return (limits.retryAfter ?? limits.reset) != nil
            || letters.withSlice { $0.contains(text: Array("ratelimit".utf8)) }
    }
}
