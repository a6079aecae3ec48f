import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// How one refresh of one feed ended.
package struct FeedReport: Sendable, Equatable {
    package enum Status: String, Sendable { case updated, unchanged, failed }

    package struct Parts: Sendable, Equatable, Decodable {
        package var total = 0
        /// Those that succeeded.
        package var fetched = 0
        package var failed = 0
    }

    package var name: String
    package var pages = 0
    package var bytes = 0
    package var seconds = 0.0
    /// For a feed with `for_each` or `windows`.
    package var parts: Parts?
    /// By name, for those that changed.
    package var entities: [String: Counts] = [:]
    package var rejected = 0
    /// Records stored with a bad attribute cleared.
    package var cleared = 0
    package var held = 0
    package var denied = 0
    package var problems: [Problem] = []
    /// What looks like a slip in the configuration, though the refresh went through.
    package var warnings: [String] = []
    package var error: Failure?
    /// How long the server asked to be left alone. It is for the scheduler, and not in the JSON.
    package var askedPause = Duration.zero
    /// The parts that have failed, in this refresh or an earlier one, and not succeeded since. Not in the JSON.
    package var failedParts = 0
    /// Whether it looked for new parents and found none, which is not worth telling anyone. Not in the JSON.
    package var isVoid = false

    package init(name: String, error: Failure? = nil) {
        self.name = name
        self.error = error
    }

    package var status: Status { error != nil ? .failed : entities.isEmpty ? .unchanged : .updated }

    /// Whether the cache differs from what the server said, although the refresh was committed.
    package var isPartial: Bool { rejected > 0 || cleared > 0 || denied > 0 || parts?.failed ?? 0 > 0 }

    /// Why the feed is failing after this refresh.
    package var lastingError: Failure? {
        guard error == nil, failedParts > 0 else { return error }
        var failure = Failure.partsFailed(failedParts)
        if let first = problems.first(where: { $0.code == failure.code.rawValue }) {
            (failure.message, failure.hint) = ("\(failure.message); \(first.message)", nil)
        }
        return failure
    }

    mutating func take(time: Duration) { seconds = Double(time.microseconds / 1000) / 1000 }

    /// Adds what a merge did. With `recurse` there is one for each round.
    mutating func take(_ result: MergeResult) {
        for (name, counts) in result.entities where counts != Counts() {
            let earlier = entities[name] ?? Counts()
            entities[name] = Counts(
                inserted: earlier.inserted + counts.inserted, updated: earlier.updated + counts.updated,
                deleted: earlier.deleted + counts.deleted)
        }
        (rejected, cleared, failedParts) = (rejected + result.rejected, cleared + result.cleared, result.failedParts)
        take(standing: result)
    }

    /// A warning of drift takes the place of the one that only says that the same path matches nothing.
    mutating func add(lasting: [String]) {
        func subject(_ warning: String) -> [Substring] { Array(warning.split(separator: "`", maxSplits: 2).prefix(2)) }
        warnings = lasting + warnings.filter { !lasting.map(subject).contains(subject($0)) }
    }

    /// Replaces what it says of held and denied rows.
    mutating func take(standing: MergeResult) {
        (held, denied) = (standing.held, standing.denied)
        let others = problems.filter { $0.code != "held" && $0.code != "denied" }
        problems = Array((others + standing.problems).prefix(Problem.reportLimit))
    }
}

/// The answer of `refresh --json` and `POST /_refresh`.
package struct RefreshReport: Sendable, Equatable, Decodable {
    package var feeds: [FeedReport]
    /// As `DiffRecorder` gives them, where they were asked for. `json` leaves them out.
    package var diffs: [String: [UInt8]]?

    package init(feeds: [FeedReport]) { self.feeds = feeds }

    package var json: JSONLiteral { .members(["feeds": .array(feeds.map(\.json))]) }
}

extension FeedReport: Decodable {
    private enum CodingKeys: CodingKey {
        case name, pages, bytes, seconds, parts, entities, rejected, cleared, held, denied, problems, warnings, error
    }

    package init(from decoder: any Decoder) throws {
        let members = try decoder.container(keyedBy: CodingKeys.self)
        name = try members.decode(String.self, forKey: .name)
        pages = try members.decode(Int.self, forKey: .pages)
        bytes = try members.decode(Int.self, forKey: .bytes)
        seconds = try members.decode(Double.self, forKey: .seconds)
        parts = try members.decodeIfPresent(Parts.self, forKey: .parts)
        entities = try members.decode([String: Counts].self, forKey: .entities)
        rejected = try members.decode(Int.self, forKey: .rejected)
        cleared = try members.decodeIfPresent(Int.self, forKey: .cleared) ?? 0
        held = try members.decode(Int.self, forKey: .held)
        denied = try members.decode(Int.self, forKey: .denied)
        problems = try members.decode([Problem].self, forKey: .problems)
        warnings = try members.decodeIfPresent([String].self, forKey: .warnings) ?? []
        error = try members.decodeIfPresent(Failure.self, forKey: .error)
    }

    package var json: JSONLiteral {
        let problems = problems.map(JSONLiteral.problem)
        let parts = parts.map {
            JSONLiteral.members([
                "total": .integer($0.total), "fetched": .integer($0.fetched), "failed": .integer($0.failed),
            ])
        }
        return .members([
            "name": .string(name), "status": .string(status.rawValue), "pages": .integer(pages),
            "bytes": .integer(bytes), "seconds": .number("\(seconds)"), "parts": parts,
            "entities": .counts(entities),
            "rejected": .integer(rejected), "cleared": cleared > 0 ? .integer(cleared) : nil, "held": .integer(held),
            "denied": .integer(denied), "problems": .array(problems),
            "warnings": warnings.isEmpty ? nil : .array(warnings.map(JSONLiteral.string)), "error": .failure(error),
        ])
    }
}
