import SyncdLocalStore
import SyncdModel

/// A checked feed: what to request, and how to turn the answers into records.
package struct Feed: Sendable, Equatable {
    package var policy: FeedPolicy
    package var request: RequestOptions
    package var mapping: Mapping
    package var every: Duration = .seconds(300)
    package var pagination = Pagination()
    package var incremental: Incremental?
    package var forEach: ForEach?

    package init(policy: FeedPolicy, request: RequestOptions, mapping: Mapping) {
        self.policy = policy
        self.request = request
        self.mapping = mapping
    }

    package var name: String { policy.name }
}

package struct Incremental: Sendable, Equatable {
    /// Read in each listed record.
    package var cursor: Path
    package var parameter: Parameter
    package var lookback: Duration = .zero
    package var fullEvery: Duration = .seconds(86400)

    package init(cursor: Path, parameter: Parameter) {
        self.cursor = cursor
        self.parameter = parameter
    }
}

package struct ForEach: Sendable, Equatable {
    /// Keeps the parents whose column, an index into `Model.columns(of:)`, has one of the values, or none of them.
    package struct Condition: Sendable, Equatable {
        package var column: Int
        package var values: [Value]
        package var isNegated: Bool

        package init(column: Int, values: [Value], isNegated: Bool) {
            self.column = column
            self.values = values
            self.isNegated = isNegated
        }
    }

    package var entity: Int
    package var conditions: [Condition] = []
    /// The URLs of the feeds that fill the entity. A template that is only a link must have the origin of one.
    package var parentURLs: [String] = []

    package init(entity: Int) { self.entity = entity }
}
