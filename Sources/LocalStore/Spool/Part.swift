import SyncdModel

/// One pass over one list of a feed: one parent's, one value's, one window's, or the only one.
package struct Part: Sendable, Equatable {
    package enum Coverage: Sendable {
        /// What it does not list is no longer listed.
        case complete
        /// An incremental pass, a 304 or a failure: what it does not list stays listed.
        case partial
    }

    /// Encoded values: the parent's key or the listed value, then the window's start. Empty for a feed's only part.
    package var id: [UInt8]
    package var coverage: Coverage
    /// Whether its pages shifted (rule 3). The merge itself notices a key that is on two pages.
    package var isUnstable: Bool
    /// Committed with the rows, and handed back for the next pass.
    package var checkpoint: Checkpoint
    /// Replaces the checkpoint's cursor if the pages shifted.
    package var cursorIfUnstable: [UInt8]?
    package var state = PartState()
    /// Those that a 304 may stand for next time. Nil leaves the stored ones.
    package var pages: [TaggedPage]?

    package init(id: [UInt8] = [], coverage: Coverage, isUnstable: Bool = false, checkpoint: Checkpoint = .init()) {
        self.id = id
        self.coverage = coverage
        self.isUnstable = isUnstable
        self.checkpoint = checkpoint
    }
}

/// What decides when a part is due. A feed's only part always is, and leaves this as it starts.
package struct PartState: Sendable, Equatable {
    /// Stands for what was read from the parent.
    package var signature: UInt64 = 0
    /// The last instant that was asked for, in a window.
    package var until: Int64 = 0
    /// When its last fetch began. Nil while it is due for the way in which that ended.
    package var fetched: Int64?
    /// When it was last asked for, whatever came of it.
    package var tried: Int64 = 0
    package var hasFailed = false

    package init() {}
}

package struct StoredPart: Sendable, Equatable {
    /// Its id in the store.
    package let row: Int
    package let state: PartState
}

/// A page of a longer list that came with an entity tag.
package struct TaggedPage: Sendable, Equatable {
    package let number: Int
    /// All that it said besides its records. The store does not look inside.
    package let note: [UInt8]
    /// Where its records are in the spool, from the start of the part. Nil if the store has this page already.
    package let records: Range<Int>?

    package init(number: Int, note: [UInt8], records: Range<Int>?) {
        (self.number, self.note, self.records) = (number, note, records)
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
    /// A value for each of `FeedPolicy.parentLookups`.
    package var related: [Value] = []

    package init(key: [UInt8], values: [Value]) {
        self.key = key
        self.values = values
    }
}
