import SyncdHTTPClient
import SyncdPosix

/// When a request is worth another try.
enum Retry {
    static let firstBackOff = Duration.milliseconds(500)
    static let longestBackOff = Duration.seconds(30)

    /// Doubles with each failed attempt. The jitter keeps a fleet from coming back in step.
    static func backOff(afterAttempt attempt: Int) -> Duration {
        min(firstBackOff * (1 << min(attempt - 1, 10)), longestBackOff) * Double.random(in: 0.75...1)
    }

    /// GitHub throttles with 403 as well as 429, and proxies such as Cloudflare have statuses from 520 for an outage.
    static func isWorthwhile(_ head: HTTPHead) -> Bool {
        [408, 429, 500, 502, 503, 504].contains(head.status) || (520...529).contains(head.status)
            || (head.status == 403 && askedWait(head) != nil)
    }

    /// How long the server wants to be left alone. Its dates are measured against its own clock.
    static func askedWait(_ head: HTTPHead, isRefusal: Bool = false, now: Int64 = WallClock.now) -> Duration? {
        let headers = head.headers
        let serverNow = headers.date("Date").map(Double.init) ?? Double(now) / 1e6
        if isRefusal || head.status >= 400, let text = headers["Retry-After"] {
            let seconds = Double(text) ?? headers.date("Retry-After").map { Double($0) - serverNow }
            if let wait = duration(seconds) { return wait }
        }
        for prefix in ["X-RateLimit-", "X-Rate-Limit-", "RateLimit-"] {
            guard headers[prefix + "Remaining"].flatMap(Double.init) == 0,
                let reset = headers[prefix + "Reset"].flatMap(Double.init)
            else { continue }
            // Servers send milliseconds since 1970, seconds since 1970, or seconds from now.
            return duration(reset > 1e12 ? reset / 1000 - serverNow : reset > 1e9 ? reset - serverNow : reset)
        }
        return nil
    }

    private static func duration(_ seconds: Double?) -> Duration? {
        guard let seconds, !seconds.isNaN else { return nil }
        return .seconds(min(max(seconds, 0), 1e9))
    }
}
