import SyncdModel

/// Which mapped paths have matched something. The mappers of one refresh add theirs up.
package struct PathUsage: Sendable, Equatable {
    struct Field: Sendable, Equatable {
        var hasMatched = false
        /// Set once a record has lacked the path.
        var warning: String?
    }

    /// How the keys of one load's records have fared.
    struct Keys: OptionSet, Sendable {
        let rawValue: UInt8
        static let found = Keys(rawValue: 1)
        static let missed = Keys(rawValue: 2)
        /// A tombstone lacked what `where` reads, so it may be any load's.
        static let strayTombstone = Keys(rawValue: 4)
        /// On a page that was data to another load, this one had records and none with a key.
        static let missedOnAPage = Keys(rawValue: 8)
    }

    /// In the same order for every mapper of a feed.
    var fields: [Field] = []
    /// By load.
    var keys: [Keys] = []

    package init() {}

    package mutating func merge(_ other: PathUsage) {
        if other.keys.isEmpty { return }
        guard !keys.isEmpty else {
            self = other
            return
        }
        for (index, field) in zip(fields.indices, other.fields) {
            fields[index].hasMatched = fields[index].hasMatched || field.hasMatched
            fields[index].warning = fields[index].warning ?? field.warning
        }
        keys = zip(keys, other.keys).map { $0.union($1) }
    }

    /// The loads that had records, and none with a key.
    var keylessLoads: [Int] {
        keys.indices.filter {
            keys[$0].intersection([.found, .missed]) == .missed || keys[$0].contains(.missedOnAPage)
        }
    }

    /// One for each path that was looked for and never found.
    package var warnings: [String] {
        let stray = "a tombstone was passed over, because it lacks the member by which `where` tells the loads apart"
        return fields.filter { !$0.hasMatched }.compactMap(\.warning).withoutRepeats()
            + (keys.contains { $0.contains(.strayTombstone) } ? [stray] : [])
    }
}
