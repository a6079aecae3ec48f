/// All that a merge keeps in memory for each key: 32 bytes, found by the key's hash.
struct EntryTable {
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

    var entries: [Entry] = []
    /// Open addressing. Each holds an entry's index plus one, or 0.
    private var buckets: [UInt32]

    init(expecting count: Int) {
        // Room that is never written to takes no memory, whereas growing would hold two copies at once.
        entries.reserveCapacity(count + count / 4)
        buckets = Array(repeating: 0, count: count + count / 2 + 16)
    }

    /// The index of the key's entry, which is made if there is none.
    @inline(__always) mutating func index(of key: KeyHash) -> Int {
        let bucket = bucket(for: key)
        if buckets[bucket] != 0 { return Int(buckets[bucket]) - 1 }
        entries.append(Entry(DigestSlot(key: key, node: 0)))
        buckets[bucket] = UInt32(entries.count)
        if entries.count > buckets.count - buckets.count / 5 { grow() }
        return entries.count - 1
    }

    /// Feeds mostly keep their order, and a look at the next entry spares two misses in the processor's cache.
    @inline(__always) mutating func index(of key: KeyHash, expectedAt guess: Int) -> Int {
        guess < entries.count && entries[guess].slot.key == key ? guess : index(of: key)
    }

    func existingIndex(of key: KeyHash) -> Int? {
        let found = buckets[bucket(for: key)]
        return found == 0 ? nil : Int(found) - 1
    }

    @inline(__always) private func bucket(for key: KeyHash) -> Int {
        var bucket = Int(key.high.multipliedFullWidth(by: UInt64(buckets.count)).high)
        while buckets[bucket] != 0, entries[Int(buckets[bucket]) - 1].slot.key != key {
            bucket = bucket + 1 == buckets.count ? 0 : bucket + 1
        }
        return bucket
    }

    private mutating func grow() {
        buckets = Array(repeating: 0, count: buckets.count * 2)
        for index in entries.indices {
            let bucket = bucket(for: entries[index].slot.key)
            buckets[bucket] = UInt32(index + 1)
        }
    }
}
