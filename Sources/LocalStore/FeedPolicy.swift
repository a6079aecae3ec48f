import SyncdModel

/// What the store needs to know of a feed.
package struct FeedPolicy: Sendable, Equatable {
    package enum OnReject: String, Sendable, CaseIterable { case skip, clear, fail }

    /// The changes of a parent that make its parts due.
    package enum Watched: Sendable, Equatable {
        case row
        case columns([String])
    }

    package var name: String
    /// Stands for the request, the mapping and the entities that it fills. A new one voids the checkpoints.
    package var fingerprint: UInt64 = 0
    /// Every entity that it sends rows of, or states links to.
    package var entities: Set<Int> = []
    /// The entity of its `for_each`.
    package var parentEntity: Int?
    /// Whether listed values or windows split it into parts.
    package var isSplit = false
    /// Whether the rows that it sends are its parents too.
    package var recurses = false
    package var watched: Watched?
    /// What its requests read through the parent's to-ones.
    package var parentLookups: [ParentLookup] = []
    /// Whether it gives a to-one in a key `by` a unique value.
    package var hasKeysByValue = false
    /// For each entity that it gives a `version`, a digest of how it maps that.
    package var versionMaps: [Int: UInt64] = [:]
    package var prunes = true
    /// `missing: keep`.
    package var keepsMissing = false
    package var onReject = OnReject.skip
    /// The fraction of its listed rows that it may lose at once.
    package var maxShrink = 0.5
    /// Nil for `never`.
    package var shrinkWait: Duration? = .seconds(6 * 3600)

    package init(name: String) { self.name = name }

    /// Whether it can have any other number of parts than one.
    package var hasParts: Bool { parentEntity != nil || isSplit }
}

extension Failure.Code {
    package static let store = Self(rawValue: "store")
    /// Nothing has been written yet.
    package static let noStore = Self(rawValue: "no_store")
    package static let diskFull = Self(rawValue: "disk_full")
    package static let shrinkGuard = Self(rawValue: "shrink_guard")
    /// Every record was rejected, or one was under `on_reject: fail`.
    package static let rejected = Self(rawValue: "rejected")
    /// The other parts of a feed are stored, but not this one (`on_error: keep`).
    package static let partFailed = Self(rawValue: "part_failed")
    /// A `deny` rule stopped a batch delete.
    package static let denied = Self(rawValue: "denied")
    /// The model has changed in a way that would lose data.
    package static let dataLoss = Self(rawValue: "data_loss")
    /// The store's model is not the one that the caller has.
    package static let modelChanged = Self(rawValue: "model_changed")
}

extension Failure {
    /// Why a feed is failing although its refresh was stored.
    package static func partsFailed(_ count: Int) -> Failure {
        Failure(
            .partFailed, "\(counted(count, "part")) could not be fetched",
            hint: "`syncd refresh` tries them again, and gives the cause for each.")
    }
}
