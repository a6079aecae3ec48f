import SyncdBytes
import SyncdModel

/// The numbers of some of an entity's fields.
struct FieldSet: Equatable {
    private var low: UInt64 = 0
    private var high: [UInt64] = []

    init() {}

    init(from reader: inout ByteReader) {
        low = reader.varint()
        for _ in 0..<min(reader.count(), reader.rest.count) { high.append(reader.varint()) }
    }

    func contains(_ field: Int) -> Bool {
        let word = field >> 6
        return (word == 0 ? low : word <= high.count ? high[word - 1] : 0) >> UInt64(field & 63) & 1 == 1
    }

    func isSubset(of other: FieldSet) -> Bool {
        low & ~other.low == 0 && high.count <= other.high.count && zip(high, other.high).allSatisfy { $0 & ~$1 == 0 }
    }

    @inline(__always) mutating func insert(_ field: Int) {
        guard field >= 64 else {
            low |= 1 << UInt64(field)
            return
        }
        while high.count < field >> 6 { high.append(0) }
        high[field >> 6 - 1] |= 1 << UInt64(field & 63)
    }

    func encode(into buffer: inout ByteBuffer) {
        buffer.appendVarint(low)
        buffer.appendCount(high.count)
        for word in high { buffer.appendVarint(word) }
    }
}

/// What one feed says of one row, but for its links.
struct Claim: Equatable {
    struct Flags: OptionSet {
        let rawValue: UInt8
        static let listed = Flags(rawValue: 1)
        /// It is listed, or nested in a sent record of a row that is in the cache.
        static let sent = Flags(rawValue: 2)
        /// Its fields and links count. A row that stays unsent goes on showing the claims that it last showed.
        static let shown = Flags(rawValue: 4)
        /// It came with an older `version` than the row's, and counts only when no newer one is sent (rule 8).
        static let stale = Flags(rawValue: 8)
        /// It is listed, or nested in a said claim of the same feed. Format 1 has it only as part of `sent`.
        static let said = Flags(rawValue: 16)
        /// Its feed has a part for this very row (rule 9). Never stored.
        static let onOwnParent = Flags(rawValue: 32)
        /// Its feed has since changed how it maps the `version`, so this one is neither older nor newer than any.
        static let versionForgotten = Flags(rawValue: 64)
        fileprivate static let hasValues = Flags(rawValue: 128)
    }

    let feed: Int
    var flags: Flags
    /// When its record last changed.
    var stamp: Int
    var given: FieldSet
    /// By attribute. Nil when the row is in the cache with these very values.
    var values: [Value]?

    var isSent: Bool { flags.contains(.sent) }
    var isSaid: Bool { flags.contains(.said) }
    var isListed: Bool { flags.contains(.listed) }

    var isShown: Bool {
        get { flags.contains(.shown) }
        set { flags = newValue ? flags.union(.shown) : flags.subtracting(.shown) }
    }

    func encode(into buffer: inout ByteBuffer) {
        buffer.appendCount(feed)
        buffer.append((values == nil ? flags : flags.union(.hasValues)).rawValue)
        buffer.appendCount(stamp)
        given.encode(into: &buffer)
        guard let values else { return }
        for index in values.indices where given.contains(index) { buffer.appendValue(values[index]) }
    }
}

extension Claim {
    init(from reader: inout ByteReader, attributeCount: Int) {
        feed = reader.count()
        flags = Flags(rawValue: reader.byte())
        if flags.contains(.sent) { flags.insert(.said) }
        stamp = reader.count()
        let given = FieldSet(from: &reader)
        self.given = given
        guard flags.remove(.hasValues) != nil else { return }
        values = (0..<attributeCount).map { given.contains($0) ? Value(reader.value()) : .null }
    }
}

struct ClaimID: Hashable {
    let node: Int
    let feed: Int
}

/// Why a row left the cache. The numbers are stored, and the names are served.
enum Cause: Int {
    case unlisted = 1
    case cascade, orphan, held, expired, deleted

    var name: String { ["unlisted", "cascade", "orphan", "held", "expired", "deleted"][rawValue - 1] }
}

/// A key that the store knows of: a row in the cache, a held or deleted one, or one that is only referred to.
/// The id of a row in the cache is its rowid.
struct Node: Equatable {
    struct State: OptionSet {
        let rawValue: Int
        /// A feed has stopped listing it, so it goes once no feed sends it (rule 9).
        static let wasListed = State(rawValue: 1)
        /// It has come nested under `cascade` or `orphans: delete` (rule 16).
        static let wasOwned = State(rawValue: 2)
        static let held = State(rawValue: 4)
        /// It has what it needs but has lost a contest, or needs a row that has. A denied row stays all the same.
        static let struck = State(rawValue: 8)
        /// It would have gone but for a `deny` rule.
        static let denied = State(rawValue: 16)
        /// A denied cascade would have taken it.
        static let spared = State(rawValue: 32)
        /// It would leave, or show other claims, if some other row were not denied.
        static let provisional = State(rawValue: 64)
        /// `_unshown` has values of it.
        static let unshown = State(rawValue: 128)

        static let waiting: State = [.held, .struck, .denied, .spared]
        static let restingOnDeny: State = [.denied, .spared, .provisional]
    }

    let id: Int
    let entity: Int
    var state: State
    var cause: Cause?
    /// Nil while the row is in the cache, whose table has the key.
    var key: [UInt8]?
    var claims: [Claim]
    /// Whether `_waiting` may have rows for it.
    var wasWaiting = false

    var isVisible: Bool { key == nil }

    func claimIndex(_ feed: Int) -> Int? { claims.firstIndex { $0.feed == feed } }

    func claim(_ feed: Int) -> Claim? { claimIndex(feed).map { claims[$0] } }

    /// Whether it is in the cache with nothing on it that depends on other rows.
    var isPlain: Bool { isVisible && state.isSubset(of: [.wasListed, .wasOwned]) }
}
