import SyncdModel

package struct Counts: Sendable, Equatable, Codable {
    package var inserted = 0
    package var updated = 0
    package var deleted = 0

    package init(inserted: Int = 0, updated: Int = 0, deleted: Int = 0) {
        (self.inserted, self.updated, self.deleted) = (inserted, updated, deleted)
    }
}

/// What a merge did, with the spool's own rejections and problems included.
package struct MergeResult: Sendable, Equatable {
    /// By entity name, for those that changed.
    package var entities: [String: Counts] = [:]
    package var rejected = 0
    package var cleared = 0
    package var held = 0
    package var denied = 0
    /// The feed's parts whose last fetch failed, in this refresh or an earlier one.
    package var failedParts = 0
    package var problems: [Problem] = []
}

/// What a fetch starts from. Its merge checks that this still holds.
package struct FetchBasis: Sendable {
    package let feed: String
    /// Moves when a change of the feed or its entities, or a batch delete, outdates what is being fetched.
    package let generation: Int
    /// Tells the store from others, and from its backups.
    package let store: Int
    /// The store's version, up to which the fetch knows of changed parents.
    let version: Int
    /// The names of the model's entities, by the indexes that the fetch uses.
    let entities: [String]
}

/// What the store remembers of a feed. Moments are microseconds since 1970.
package struct FeedRecord: Sendable, Equatable {
    package var name: String
    /// How many rows it lists.
    package var rows = 0
    package var lastSuccess: Int64?
    package var lastAttempt: Int64?
    package var failuresInARow = 0
    /// Of the last attempt.
    package var error: Failure?
    /// As `Store.recordAttempt` was given it.
    package var lastReport: [UInt8]?
    /// Whether its mapping or model has changed, or a batch delete took its rows, since its last success.
    package var isOutdated = false
}

package struct Migration: Sendable, Equatable {
    /// Each change in words. Empty when the store already has the model.
    package var steps: [String] = []
    /// What would be lost, in words.
    package var losses: [String] = []
    /// The removed feeds whose rows stay.
    package var abandoningFeeds: [String] = []
}
