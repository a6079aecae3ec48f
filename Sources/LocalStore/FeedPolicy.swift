import SyncdModel

/// What the store needs to know of a feed.
package struct FeedPolicy: Sendable, Equatable {
    package enum OnReject: String, Sendable, CaseIterable { case skip, clear, fail }

    package var name: String
    /// Stands for the request, the mapping and the entities that it fills. A new one voids the checkpoints.
    package var fingerprint: UInt64 = 0
    /// Every entity that it sends rows of, or states links to.
    package var entities: Set<Int> = []
    /// The entity of its `for_each`.
    package var parentEntity: Int?
    package var prunes = true
    /// `missing: keep`.
    package var keepsMissing = false
    package var onReject = OnReject.skip
    /// The fraction of its listed rows that it may lose at once.
    package var maxShrink = 0.5
    /// Nil for `never`.
    package var shrinkWait: Duration? = .seconds(6 * 3600)

    package init(name: String) { self.name = name }
}

extension Failure.Code {
    package static let store = Self(rawValue: "store")
    /// Nothing has been written yet.
    package static let noStore = Self(rawValue: "no_store")
    package static let diskFull = Self(rawValue: "disk_full")
    package static let shrinkGuard = Self(rawValue: "shrink_guard")
    /// Every record was rejected, or one was under `on_reject: fail`.
    package static let rejected = Self(rawValue: "rejected")
    /// A `deny` rule stopped a batch delete.
    package static let denied = Self(rawValue: "denied")
    /// The model has changed in a way that would lose data.
    package static let dataLoss = Self(rawValue: "data_loss")
    /// The store's model is not the one that the caller has.
    package static let modelChanged = Self(rawValue: "model_changed")
}
