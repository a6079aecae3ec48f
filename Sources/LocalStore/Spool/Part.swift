import SyncdModel

/// One pass over one list: a plain feed's, or that of one parent of a `for_each`.
package struct Part: Sendable, Equatable {
    package enum Coverage: Sendable {
        /// What it does not list is no longer listed.
        case complete
        /// An incremental pass, or a 304 with no records: what it does not list stays listed.
        case partial
    }

    /// `Parent.key`, or empty for a plain feed.
    package var id: [UInt8]
    package var coverage: Coverage
    /// Whether its pages shifted (rule 3). The merge itself notices a key that is on two pages.
    package var isUnstable: Bool
    /// Committed with the rows, and handed back for the next pass.
    package var checkpoint: Checkpoint
    /// Replaces the checkpoint's cursor if the pages shifted.
    package var cursorIfUnstable: [UInt8]?

    package init(id: [UInt8] = [], coverage: Coverage, isUnstable: Bool = false, checkpoint: Checkpoint = .init()) {
        self.id = id
        self.coverage = coverage
        self.isUnstable = isUnstable
        self.checkpoint = checkpoint
    }
}

/// What the next pass needs to know of this one. The store does not look inside, and may void either half.
package struct Checkpoint: Sendable, Equatable {
    package var validators: [UInt8]
    package var cursor: [UInt8]

    package init(validators: [UInt8] = [], cursor: [UInt8] = []) {
        self.validators = validators
        self.cursor = cursor
    }
}

/// A cached row that a `for_each` feed asks about.
package struct Parent: Sendable, Equatable {
    /// Its encoded key.
    package var key: [UInt8]
    /// A value for each of `Model.columns(of:)`.
    package var values: [Value]

    package init(key: [UInt8], values: [Value]) {
        self.key = key
        self.values = values
    }
}
