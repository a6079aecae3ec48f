/// How long a feed waits between refreshes.
enum Pacing {
    /// Waits are stretched or shortened by a factor in this range, so that a fleet does not ask in step.
    static let jitter = 0.95...1.05
    static let firstRetry = Duration.seconds(5)
    static let longestBackOff = Duration.seconds(300)
    /// Of a `Retry-After` or a rate limit's reset, so that one wrong header cannot end a feed.
    static let longestAskedPause = Duration.seconds(6 * 3600)

    static func randomJitter() -> Double { .random(in: jitter) }

    /// Counted from the start of a refresh. One that takes longer than `every` is still followed by a pause.
    static func afterSuccess(every: Duration, took: Duration, jitter: Double) -> Duration {
        max(every * jitter - took, every / 10)
    }

    /// Doubles with each failure. A slow schedule is retried early and returns to `every`, and a fast one slows down.
    static func afterFailures(_ count: Int, every: Duration, jitter: Double) -> Duration {
        let ceiling = max(every, min(every * 16, longestBackOff))
        return min(min(every, firstRetry) * (1 << min(max(count - 1, 0), 30)), ceiling) * jitter
    }
}
