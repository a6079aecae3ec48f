import SyncdModel

/// Which mapped paths have matched something. The mappers of one refresh add theirs up.
package struct PathUsage: Sendable, Equatable {
    struct Field: Sendable, Equatable {
        var hasMatched = false
        /// Set once a record has lacked the path.
        var warning: String?
    }

    /// In the same order for every mapper of a feed.
    var fields: [Field] = []

    package init() {}

    package mutating func merge(_ other: PathUsage) {
        guard !fields.isEmpty else {
            self = other
            return
        }
        for (index, field) in zip(fields.indices, other.fields) {
            fields[index].hasMatched = fields[index].hasMatched || field.hasMatched
            fields[index].warning = fields[index].warning ?? field.warning
        }
    }

    /// One for each path that was looked for and never found.
    package var warnings: [String] { fields.filter { !$0.hasMatched }.compactMap(\.warning).withoutRepeats() }
}
