import SyncdBytes
import SyncdHashing
import SyncdSQLite

/// 88 bits that stand for an entity and a key. Among a billion keys, two share one with a chance of 1 in 600 million.
struct KeyHash: Hashable {
    let high: UInt64
    /// The 24 highest bits. The rest are zero, which leaves room for a node's id.
    let low: UInt64

    static let nodeMask: UInt64 = (1 << 40) - 1
}

extension KeyHash {
    init(_ key: ByteSlice, entityID: Int, seed: UInt64) {
        let wide = Digest.wide(key, seed: seed &+ UInt64(entityID) &* 0x9e37_79b9_7f4a_7c15)
        self.init(high: wide.high, low: wide.low & ~Self.nodeMask)
    }
}

/// A claim in 24 bytes: enough to tell that a record has not changed, and which rows a feed lists.
struct DigestSlot: Equatable {
    static let size = 24
    private static let flagMask: UInt64 = 3

    private let keyHigh: UInt64
    private var keyLowAndNode: UInt64
    private var hashAndFlags: UInt64 = 0

    init(key: KeyHash, node: Int) {
        keyHigh = key.high
        keyLowAndNode = key.low | UInt64(node)
    }

    init(_ bytes: ByteSlice, at offset: Int) {
        keyHigh = bytes.load(at: offset)
        keyLowAndNode = bytes.load(at: offset + 8)
        hashAndFlags = bytes.load(at: offset + 16)
    }

    /// What `hash` holds for a record with this body.
    static func hash(of body: ByteSlice, seed: UInt64) -> UInt64 { Digest.of(body, seed: seed) & ~flagMask }

    var key: KeyHash { KeyHash(high: keyHigh, low: keyLowAndNode & ~KeyHash.nodeMask) }

    var node: Int {
        get { Int(keyLowAndNode & KeyHash.nodeMask) }
        set { keyLowAndNode = keyLowAndNode & ~KeyHash.nodeMask | UInt64(newValue) }
    }

    /// Zero makes the next record count as changed.
    var hash: UInt64 {
        get { hashAndFlags & ~Self.flagMask }
        set { hashAndFlags = newValue | hashAndFlags & Self.flagMask }
    }

    var isListed: Bool {
        get { hashAndFlags & 1 != 0 }
        set { hashAndFlags = hashAndFlags & ~1 | (newValue ? 1 : 0) }
    }

    /// The last pass lacked it, but was unstable (rule 3).
    var isMissed: Bool {
        get { hashAndFlags & 2 != 0 }
        set { hashAndFlags = hashAndFlags & ~2 | (newValue ? 2 : 0) }
    }

    func encode(into buffer: inout ByteBuffer) {
        buffer.append(littleEndian: keyHigh)
        buffer.append(littleEndian: keyLowAndNode)
        buffer.append(littleEndian: hashAndFlags)
    }
}

/// `_digests`: a slot for each claim, in chunks of neighbouring nodes, so that a feed's are read and written in bulk.
final class DigestTable {
    private static let chunkBits = 5
    private static let feedShift = 40 - chunkBits
    private static let pendingLimit = 512

    private let connection: Connection
    /// Changed chunks by id, but for the open one.
    private var pending: [Int: [DigestSlot]] = [:]
    @exclusivity(unchecked) private var openID = -1
    @exclusivity(unchecked) private var open: [DigestSlot] = []

    init(_ connection: Connection) { self.connection = connection }

    func count(feed: Int) throws -> Int {
        let bytes = try range("sum(length(slots))", feed: feed).first { $0.int(0) }
        return (bytes ?? 0) / DigestSlot.size
    }

    func forEach(feed: Int, _ body: (DigestSlot) throws -> Void) throws {
        try flush()
        let rows = try range("slots", feed: feed)
        defer { rows.reset() }
        while try rows.nextRow() {
            let bytes = rows.bytes(0)
            for index in 0..<bytes.count / DigestSlot.size { try body(DigestSlot(bytes, at: index * DigestSlot.size)) }
        }
    }

    func slot(_ claim: ClaimID) throws -> DigestSlot? {
        let id = Self.chunkID(claim)
        return try (id == openID ? open : pending[id] ?? load(id)).first { $0.node == claim.node }
    }

    /// For a node that has no slot yet.
    func add(_ slot: DigestSlot, feed: Int) throws {
        try openChunk(Self.chunkID(ClaimID(node: slot.node, feed: feed)))
        open.append(slot)
    }

    func edit(_ claim: ClaimID, _ change: (inout DigestSlot?) -> Void) throws {
        try openChunk(Self.chunkID(claim))
        let index = open.firstIndex { $0.node == claim.node }
        var slot = index.map { open.remove(at: $0) }
        change(&slot)
        if let slot { open.insert(slot, at: index ?? open.count) }
    }

    /// Makes each of the feed's next records count as changed: under other options the same record may mean more.
    func voidHashes(feed: Int) throws {
        try flush()
        for id in try range("id", feed: feed).map({ $0.int(0) }) {
            try openChunk(id)
            for index in open.indices { open[index].hash = 0 }
        }
    }

    func flush() throws {
        if openID >= 0 { pending[openID] = open }
        (openID, open) = (-1, [])
        var buffer = ByteBuffer()
        for (id, slots) in pending.sorted(by: { $0.key < $1.key }) {
            guard !slots.isEmpty else {
                try connection.cached("DELETE FROM _digests WHERE id = ?").with(id).run()
                continue
            }
            buffer.removeAll()
            for slot in slots { slot.encode(into: &buffer) }
            let statement = try connection.cached("INSERT OR REPLACE INTO _digests VALUES (?, ?)").with(id)
            statement.bind(2, blob: buffer.slice)
            try statement.run()
        }
        pending = [:]
    }

    private func openChunk(_ id: Int) throws {
        guard id != openID else { return }
        if pending.count >= Self.pendingLimit { try flush() }
        if openID >= 0 { pending[openID] = open }
        open = try pending.removeValue(forKey: id) ?? load(id)
        open.reserveCapacity(1 << Self.chunkBits)
        openID = id
    }

    private func load(_ id: Int) throws -> [DigestSlot] {
        try connection.cached("SELECT slots FROM _digests WHERE id = ?").with(id).first { row in
            let bytes = row.bytes(0)
            return (0..<bytes.count / DigestSlot.size).map { DigestSlot(bytes, at: $0 * DigestSlot.size) }
        } ?? []
    }

    private func range(_ column: String, feed: Int) throws -> Statement {
        try connection.cached("SELECT \(column) FROM _digests WHERE id >= ? AND id < ?")
            .with(feed << Self.feedShift, (feed + 1) << Self.feedShift)
    }

    private static func chunkID(_ claim: ClaimID) -> Int { claim.feed << feedShift | claim.node >> chunkBits }
}
