import SyncdBytes
import SyncdModel

/// The first pass over a spool. It writes nothing, and finds which keys were sent and which may have changed.
final class Intake {
    /// What one part said at its top level.
    struct Listing {
        /// Whether its pages shifted while they were read (rule 3).
        var isUnstable: Bool
        /// Whether one of its records was rejected.
        var hasRejected = false
        /// The entries that it listed, in order. Only a feed with parts keeps them.
        var mentions: [(entry: UInt32, kind: Spool.RecordKind)] = []
    }

    /// Keeps an entry's index within 32 bits, with room for the keys that are only referred to.
    static let recordLimit = 1 << 30
    /// 8 MiB, for a quarter of a million keys.
    private static let entryPages = 512
    private static let stagedPages = 128

    @exclusivity(unchecked) var table: EntryTable
    /// The entries whose claims may have changed, in the order in which that showed.
    @exclusivity(unchecked) var staged: SpillArray<UInt32>
    /// The hash of the stored claim, for each staged entry that has one, in the same order.
    @exclusivity(unchecked) var storedHashes: SpillArray<UInt64>
    /// The records after an entry's first that differ from the one before, sorted by entry.
    private(set) var repeats: [(entry: UInt32, offset: Int)] = []
    /// By entry, the offset of the last record that followed a tombstone. Those listed before it say nothing.
    private(set) var rebirths: [Int: Int] = [:]
    /// The attributes to store as null, by entry.
    private(set) var clearings: [Int: Set<Int>] = [:]
    /// One for each of the spool's parts.
    private(set) var listings: [Listing] = []
    /// Whether a listed row can stay listed without being mentioned.
    private(set) var keepsUnmentioned = false
    private(set) var hasRejected = false
    @exclusivity(unchecked) private(set) var acceptedAtTop = 0

    let standIns: StandIns?

    private let graph: Graph
    private let feed: Int
    private let keepsMentions: Bool
    /// Whether `table` has every claim of the feed. If not, each key is looked up as it comes.
    private let isPreloaded: Bool
    /// By entity, where a key that has no node in `table` may still have one.
    @exclusivity(unchecked) private var searches: [(rows: Bool, absent: Bool)?]
    /// The last page that listed each entry, counted from 1.
    @exclusivity(unchecked) private var lastPages: [UInt32] = []

    init(
        _ spool: Spool, feed: FeedTable.Row, policy: FeedPolicy, graph: Graph, rejections: Rejections,
        standIns: StandIns?
    ) throws {
        guard spool.recordCount <= Self.recordLimit else {
            throw Failure(.store, "the refresh has more than \(Self.recordLimit) records, which is the limit")
        }
        self.graph = graph
        self.feed = feed.id
        self.standIns = standIns
        keepsMentions = policy.hasParts
        searches = Array(repeating: nil, count: graph.shape.entities.count)
        let isWhole = policy.prunes && !keepsMentions && spool.parts.contains { $0.part.coverage == .complete }
        isPreloaded = isWhole || spool.recordCount > feed.listed / 16
        let stored = isPreloaded ? try graph.digests.count(feed: feed.id) : 0
        func makeArray<Element>(pages: Int) -> SpillArray<Element> {
            SpillArray(
                directory: spool.directory,
                limits: graph.alwaysLoadsInBulk ? .init(pageBits: 1, pages: 2) : .init(pages: pages))
        }
        table = EntryTable(in: makeArray(pages: Self.entryPages), expecting: max(stored, spool.recordCount))
        staged = makeArray(pages: Self.stagedPages)
        storedHashes = makeArray(pages: Self.stagedPages)
        if isPreloaded {
            try graph.digests.forEach(feed: feed.id) { try adopt($0, at: table.append(distinct: $0.key)) }
        }
        try scan(spool, rejections: rejections)
        repeats.sort { $0 < $1 }
        lastPages = []
        for (key, clearing) in rejections.clearings {
            guard let index = try table.existingIndex(of: key) else { continue }
            clearings[index] = clearing.attributes
            try table.entries.update(at: index) { $0.flags.insert(.repeated) }
        }
        keepsUnmentioned =
            !policy.prunes || !spool.keptParts.isEmpty || listings.contains(where: \.isUnstable)
            || spool.parts.contains { $0.part.coverage == .partial }
    }

    /// The node that the store has for an entry's key, or 0.
    func node(of index: Int, entity: Int, key: ByteSlice) throws -> Int {
        let entry = try table.entries[index]
        guard entry.slot.node == 0, !entry.flags.contains(.searched) else { return entry.slot.node }
        try table.entries.update(at: index) { $0.flags.insert(.searched) }
        let search = try search(in: entity)
        guard search.rows || search.absent else { return 0 }
        let found =
            try search.rows ? graph.find(entity: entity, key: key) : graph.nodes.findAbsent(entity: entity, key: key)
        guard let node = found else { return 0 }
        try table.entries.update(at: index) { $0.slot.node = node }
        if !isPreloaded, let slot = try graph.digests.slot(ClaimID(node: node, feed: feed)) {
            try adopt(slot, at: index)
        }
        return node
    }

    /// Takes in the keys of all the entity's rows, so that `node(of:entity:key:)` needs no index of them.
    func learnRows(of entity: Int) throws {
        guard try search(in: entity).rows else { return }
        try graph.rows(entity).forEachKey { id, key in
            let index = try table.index(of: graph.keyHash(key, entity: entity))
            try table.entries.update(at: index) { $0.slot.node = id }
        }
        searches[entity]?.rows = false
    }

    /// Every node that this refresh makes is in `table`, so what held at its start is enough.
    private func search(in entity: Int) throws -> (rows: Bool, absent: Bool) {
        if let known = searches[entity] { return known }
        let found = try (rows: !graph.rows(entity).isEmpty, absent: graph.nodes.hasAbsent(entity: entity))
        searches[entity] = found
        return found
    }

    private func adopt(_ slot: DigestSlot, at index: Int) throws {
        try table.entries.update(at: index) { entry in
            entry.slot = slot
            entry.flags.insert(.claimed)
        }
    }

    private func scan(_ spool: Spool, rejections: Rejections) throws {
        var reader = RecordReader(spool, standIns: standIns)
        let pageStarts = spool.pageStarts
        let hasPages = pageStarts.count > 1
        var skipped = rejections.skipped[...]
        let (seed, hasRejections) = (graph.state.seed, !rejections.reasons.isEmpty)
        var (offset, page, furthest) = (0, 0, -1)
        listings.reserveCapacity(spool.parts.count)
        for (part, end) in spool.parts {
            var listing = Listing(isUnstable: part.isUnstable)
            let firstPage = page + 1
            while offset < end {
                if hasRejections, skipped.first?.lowerBound == offset {
                    offset = skipped.removeFirst().upperBound
                    continue
                }
                while page < pageStarts.count, pageStarts[page] <= offset { page += 1 }
                let record = try reader.record(at: offset)
                let key = graph.keyHash(record.key, entity: record.entity)
                let index = try table.index(of: key, expectedAt: furthest + 1)
                if record.depth == 0 || index > furthest { furthest = index }
                if !isPreloaded { _ = try node(of: index, entity: record.entity, key: record.key) }
                let kind =
                    hasRejections && record.kind == .record && rejections.reasons[key] != nil ? .rejected : record.kind
                if kind == .rejected { listing.hasRejected = true }
                let hash = kind == .record ? DigestSlot.hash(of: record.body, seed: seed) : 0
                try take(kind, at: offset, index: index, hash: hash, isListed: record.depth == 0)
                if record.depth == 0 {
                    if keepsMentions { listing.mentions.append((UInt32(index), kind)) }
                    if hasPages, kind != .tombstone, !record.isInSideList,
                        isListedAgain(index, on: page, since: firstPage)
                    {
                        listing.isUnstable = true
                    }
                }
                if index & 0xfff == 0 { try graph.checkCancellation() }
                offset = record.end
            }
            listings.append(listing)
        }
    }

    @inline(__always) private func take(
        _ kind: Spool.RecordKind, at offset: Int, index: Int, hash: UInt64, isListed: Bool
    ) throws {
        var entry = try table.entries[index]
        if isListed, kind != .rejected { acceptedAtTop += 1 }
        guard kind == .record else {
            if kind == .rejected { hasRejected = true }
            entry.flags.formUnion(
                kind == .tombstone ? .tombstoned : isListed ? [.rejected, .rejectedWhileListed] : .rejected)
            return try table.entries.set(entry, at: index)
        }
        let isReborn = isListed && entry.flags.isSuperset(of: [.seen, .tombstoned])
        if isReborn { rebirths[index] = offset }
        let differs = hash != entry.slot.hash || entry.flags.isDisjoint(with: [.claimed, .seen]) || isReborn
        if !entry.flags.contains(.seen) {
            entry.offset = offset
        } else if differs {
            entry.flags.insert(.repeated)
            repeats.append((UInt32(index), offset))
        }
        if differs || isListed && !entry.slot.isListed, entry.flags.insert(.staged).inserted {
            try staged.append(UInt32(index))
            if entry.flags.contains(.claimed) { try storedHashes.append(entry.slot.hash) }
        }
        entry.slot.hash = hash
        entry.flags.insert(.seen)
        if isListed { entry.flags = entry.flags.union(.listed).subtracting(.tombstoned) }
        try table.entries.set(entry, at: index)
    }

    private func isListedAgain(_ index: Int, on page: Int, since firstPage: Int) -> Bool {
        if lastPages.count <= index { lastPages += repeatElement(0, count: table.entries.count - lastPages.count) }
        let last = Int(lastPages[index])
        lastPages[index] = UInt32(truncatingIfNeeded: page)
        return last >= firstPage && last != page
    }
}
