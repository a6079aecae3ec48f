/// All that a merge keeps for each key: 32 bytes, found by the key's hash.
struct EntryTable: ~Copyable {
    struct Flags: OptionSet {
        let rawValue: UInt16
        /// The feed has a stored claim, which `Entry.slot` describes.
        static let claimed = Flags(rawValue: 1)
        /// It has a record in this refresh, at `Entry.offset`.
        static let seen = Flags(rawValue: 2)
        static let listed = Flags(rawValue: 4)
        /// Its last mention at the top level was a tombstone.
        static let tombstoned = Flags(rawValue: 8)
        static let rejected = Flags(rawValue: 16)
        static let rejectedWhileListed = Flags(rawValue: 32)
        /// Its claim may have changed.
        static let staged = Flags(rawValue: 64)
        /// Its body has to be composed, as from records that differ from each other.
        static let repeated = Flags(rawValue: 128)
        /// Its node was made for it in this refresh.
        static let fresh = Flags(rawValue: 256)
        /// The store has been searched for its node.
        static let searched = Flags(rawValue: 512)
    }

    struct Entry {
        /// The node is 0 until it is known. Once there is a record, the hash is that of the latest.
        var slot: DigestSlot
        private var offsetAndFlags: UInt64 = 0

        init(_ slot: DigestSlot) { self.slot = slot }

        var offset: Int {
            get { Int(offsetAndFlags >> 16) }
            set { offsetAndFlags = UInt64(newValue) << 16 | offsetAndFlags & 0xffff }
        }

        var flags: Flags {
            get { Flags(rawValue: UInt16(truncatingIfNeeded: offsetAndFlags)) }
            set { offsetAndFlags = offsetAndFlags & ~0xffff | UInt64(newValue.rawValue) }
        }
    }

    var entries: SpillArray<Entry>
    /// Open addressing. Each holds 0, or an entry's index plus one and, in the bits that this leaves, some of its key.
    /// Those spare a look at the entry, which in a large table may be on disk.
    private var buckets: [UInt32] = []
    private var indexMask: UInt32 = 0
    /// How many of the entries are in `buckets`. A feed that keeps its order needs none there.
    private var indexed = 0
    private let expected: Int

    init(in entries: consuming SpillArray<Entry>, expecting count: Int) {
        self.entries = entries
        expected = count
    }

    /// Adds a key that the table does not have, and gives its index.
    mutating func append(distinct key: KeyHash) throws -> Int {
        try entries.append(Entry(DigestSlot(key: key, node: 0)))
        return entries.count - 1
    }

    /// The index of the key's entry, which is made if there is none.
    @inline(__always) mutating func index(of key: KeyHash) throws -> Int {
        let bucket = try bucket(for: key)
        if buckets[bucket] != 0 { return Int(buckets[bucket] & indexMask) - 1 }
        indexed += 1
        buckets[bucket] = tag(of: key) | UInt32(indexed)
        return try append(distinct: key)
    }

    /// Feeds mostly keep their order, so the next entry is tried first.
    @inline(__always) mutating func index(of key: KeyHash, expectedAt guess: Int) throws -> Int {
        try guess < entries.count && entries[guess].slot.key == key ? guess : index(of: key)
    }

    mutating func existingIndex(of key: KeyHash) throws -> Int? {
        let bucket = try bucket(for: key)
        return buckets[bucket] == 0 ? nil : Int(buckets[bucket] & indexMask) - 1
    }

    /// The key's bucket, or else the empty one that it would take.
    @inline(__always) private mutating func bucket(for key: KeyHash) throws -> Int {
        if indexed < entries.count || isCrowded { try catchUp() }
        var bucket = home(of: key)
        while buckets[bucket] != 0 {
            let found = buckets[bucket]
            if found & ~indexMask == tag(of: key), try entries[Int(found & indexMask) - 1].slot.key == key { break }
            bucket = next(after: bucket)
        }
        return bucket
    }

    private var isCrowded: Bool { entries.count >= buckets.count - buckets.count / 5 }

    private mutating func catchUp() throws {
        if isCrowded {
            let count = max(expected + expected / 2, entries.count * (buckets.isEmpty ? 3 : 4) / 2) + 16
            buckets = []
            buckets = Array(repeating: 0, count: count)
            indexMask = .max >> UInt32(clamping: count).leadingZeroBitCount
            indexed = 0
        }
        while indexed < entries.count {
            let key = try entries[indexed].slot.key
            var bucket = home(of: key)
            while buckets[bucket] != 0 { bucket = next(after: bucket) }
            indexed += 1
            buckets[bucket] = tag(of: key) | UInt32(indexed)
        }
    }

    private func home(of key: KeyHash) -> Int { Int(key.high.multipliedFullWidth(by: UInt64(buckets.count)).high) }

    private func next(after bucket: Int) -> Int { bucket + 1 == buckets.count ? 0 : bucket + 1 }

    private func tag(of key: KeyHash) -> UInt32 { UInt32(truncatingIfNeeded: key.high) & ~indexMask }
}
