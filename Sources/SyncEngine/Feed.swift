import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// A checked feed: what to request, and how to turn the answers into records.
package struct Feed: Sendable, Equatable {
    /// As many requests as a browser makes to one host.
    static let usualConcurrency = 6

    package var policy: FeedPolicy
    package var request: RequestOptions
    package var mapping: Mapping
    package var every: Duration = .seconds(300)
    package var pagination = Pagination()
    package var incremental: Incremental?
    package var forEach: ForEach?
    /// `values` in `for_each`, in the place of an entity.
    package var values: [ListedValue]?
    package var windows: Windows?
    /// `on_error: keep`.
    package var keepsFailedParts = false
    /// How long the pages of an interrupted refresh are kept.
    package var resume: Duration?
    /// Nil unless it is stated.
    package var concurrency: Int?
    package var responses: [ResponseRule] = []

    package init(policy: FeedPolicy, request: RequestOptions, mapping: Mapping) {
        self.policy = policy
        self.request = request
        self.mapping = mapping
    }

    package var name: String { policy.name }

    var hasParts: Bool { hasParents || windows != nil }

    /// Whether `$parent` at the top is a row or a listed value, and not the document.
    var hasParents: Bool { forEach != nil || values != nil }

    /// Whether both make the same requests, and the same records of the answers.
    func fetchesAlike(_ other: Feed) -> Bool {
        request == other.request && policy.fingerprint == other.policy.fingerprint
    }
}

package struct Incremental: Sendable, Equatable {
    /// Read in each listed record.
    package var cursor: Path
    package var parameter: Parameter
    package var lookback: Duration = .zero
    package var fullEvery: Duration = .seconds(86400)
    /// How the request spells the cursor, if not as the records do.
    package var format: TimeWriter?
    /// The cursor of a full pass.
    package var initial: JSONLiteral?
    package var isNewestFirst = false

    package init(cursor: Path, parameter: Parameter) {
        self.cursor = cursor
        self.parameter = parameter
    }

    /// Whether `initial` can be written in a format. `reading` is how the map reads the cursor.
    package func isInitialATime(reading: ValueReading?) -> Bool {
        initial?.scalarText.flatMap { Lookback.moment(of: $0, reading: reading) } != nil
    }
}

package struct ForEach: Sendable, Equatable {
    /// Keeps the parents whose column, an index into `Model.columns(of:)`, has one of the values, or none of them.
    package struct Condition: Sendable, Equatable {
        package var column: Int
        package var values: [Value]
        package var isNegated: Bool
        /// Text that the column has in it. It counts as one more of the values.
        package var contained: String?

        package init(column: Int, values: [Value], isNegated: Bool, contained: String? = nil) {
            self.column = column
            self.values = values
            self.isNegated = isNegated
            self.contained = contained
        }

        func holds(for value: Value) -> Bool {
            guard let contained, case .text(let bytes) = value else { return values.contains(value) != isNegated }
            return bytes.withSlice { $0.contains(text: Array(contained.utf8)) } != isNegated
        }
    }

    package var entity: Int
    package var conditions: [Condition] = []
    /// The URLs of the feeds that fill the entity. A link that `url` starts with must have the origin of one.
    package var parentURLs: [String] = []
    /// If not, `FeedPolicy.watched` says what makes a known parent due.
    package var refetchesAlways = true
    /// How old a part may grow otherwise.
    package var fullEvery: Duration?

    package init(entity: Int) { self.entity = entity }
}
