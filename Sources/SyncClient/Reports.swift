import FoundationEssentials

/// What one refresh of one feed did.
public struct RefreshReport: Sendable, Equatable, Decodable {
    public enum Status: String, Sendable, Decodable { case updated, unchanged, failed }

    public struct Counts: Sendable, Equatable, Decodable {
        public let inserted: Int
        public let updated: Int
        public let deleted: Int
    }

    /// The feed's name.
    public let name: String
    public let status: Status
    /// Why it failed.
    public let error: FeedProblem?
    /// By entity name. One that did not change may be left out.
    public let entities: [String: Counts]
    /// Records that could not be stored.
    public let rejected: Int
    /// Rows that wait for something that they require.
    public let held: Int
    /// Rows that a `deny` rule keeps.
    public let denied: Int
    /// The first 100 things that went wrong without failing the refresh.
    public let problems: [FeedProblem]
    public let pages: Int
    public let bytes: Int
    public let seconds: Double
}

/// Something that went wrong in a refresh. Programs match on `code`, and people read `message`.
public struct FeedProblem: Sendable, Equatable, Decodable {
    public let code: String
    public let message: String
    /// The place in the feed's JSON, where there is one.
    public let path: String?
}

/// How fresh one feed is.
public struct FeedStatus: Sendable, Equatable, Decodable {
    /// A feed is `stale` after twice its interval without a success.
    public enum State: String, Sendable, Decodable { case never, fresh, stale, failing }

    public let name: String
    public let state: State
    /// How many rows the feed lists.
    public let rows: Int
    public let lastSuccess: Date?
    public let lastAttempt: Date?
    public let nextAttempt: Date?
    /// Why the last attempt failed.
    public let error: FeedProblem?
    public let lastReport: RefreshReport?

    private enum CodingKeys: String, CodingKey {
        case name, state, rows, error
        case lastSuccess = "last_success"
        case lastAttempt = "last_attempt"
        case nextAttempt = "next_attempt"
        case lastReport = "last_report"
    }
}
