import SyncdHTTPClient
import SyncdModel
import SyncdPosix

/// What an answer says of how soon to ask again. Its dates are measured against the server's own clock.
struct RateLimitHeaders {
    private let headers: HTTPHeaders
    private let now: Int64
    /// For each limit, the requests that are left and when there will be more.
    private var limits: [(remaining: Double, reset: String?)] = []

    init(_ headers: HTTPHeaders, now: Int64 = WallClock.now) {
        (self.headers, self.now) = (headers, now)
        for prefix in ["X-RateLimit-", "X-Rate-Limit-", "RateLimit-"] {
            guard let remaining = headers[prefix + "Remaining"].flatMap(Double.init) else { continue }
            limits.append((remaining, headers[prefix + "Reset"]))
        }
        for fields in headers.values("RateLimit").flatMap(Self.policies) {
            guard let remaining = (fields["r"] ?? fields["remaining"]).flatMap(Double.init) else { continue }
            limits.append((remaining, fields["t"] ?? fields["reset"]))
        }
        // Some servers say -1 for no limit.
        limits.removeAll { !($0.remaining >= 0) }
    }

    var remaining: Int? { limits.map { Int(min($0.remaining, 1e9)) }.min() }

    /// How long it is until requests are allowed again, if none is left.
    var reset: Duration? { limits.filter { $0.remaining == 0 }.compactMap { $0.reset.flatMap(wait) }.max() }

    /// It means something only in a refusal.
    var retryAfter: Duration? { headers["Retry-After"].flatMap { Self.duration(Double($0) ?? seconds(until: $0)) } }

    /// The IETF's drafts write `limit=9, remaining=0, reset=5`, and later `"name";r=0;t=5` for each policy.
    private static func policies(in value: String) -> [[String: String]] {
        let policies = value.contains(";") ? value.split(separator: ",") : [value[...]]
        return policies.map { policy in
            var fields: [String: String] = [:]
            for field in policy.lowercased().split(whereSeparator: { $0 == ";" || $0 == "," }) {
                let halves = field.split { $0 == "=" || $0.isWhitespace }
                if halves.count == 2 { fields[String(halves[0])] = String(halves[1]) }
            }
            return fields
        }
    }

    /// Servers send milliseconds since 1970, seconds since 1970, seconds from now, or a date.
    private func wait(untilReset text: String) -> Duration? {
        guard let reset = Double(text) else { return Self.duration(seconds(until: text)) }
        return Self.duration(reset > 1e12 ? reset / 1000 - serverNow : reset > 1e9 ? reset - serverNow : reset)
    }

    private func seconds(until date: String) -> Double? {
        let alone: HTTPHeaders = ["Date": date]
        let moment: Double? = alone.date("Date").map { Double($0) } ?? Timestamp.parse(date).map { Double($0) / 1e6 }
        return moment.map { $0 - serverNow }
    }

    private var serverNow: Double { headers.date("Date").map { Double($0) } ?? Double(now) / 1e6 }

    private static func duration(_ seconds: Double?) -> Duration? {
        guard let seconds, !seconds.isNaN else { return nil }
        return .seconds(min(max(seconds, 0), 1e9))
    }
}
