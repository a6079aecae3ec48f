import SyncdModel

/// All that a store has: what each feed has said of each row, and the little that it remembers of the cache.
struct Facts {
    struct Link: Equatable {
        /// Nil for a reference `by` a value that no row has.
        var target: Key?
        var alias: Value?
        var isNested = false
        /// Nested in a record that lost to a newer `version`. It is no link.
        var isSuperseded = false
        var hasEnded = false
        var since = 0

        func names(_ other: Link) -> Bool { alias == other.alias && (alias != nil || target == other.target) }
    }

    /// The fields of a record.
    struct Fields: Equatable {
        var attributes: [Int: Value] = [:]
        /// By relationship.
        var links: [Int: [Link]] = [:]
    }

    /// What one feed says of one row.
    struct Claim {
        let feed: Int
        var fields = Fields()
        var stamp = 0
        var isListed = false
        /// It came with an older `version` than the row's.
        var isStale = false
        /// What the row keeps if it stays unsent.
        var wasShown = false
        /// The feed's last record, unless that has to be read again.
        var record: Fields?
        // The answers of layers 1 and 3.
        var isSaid = false
        var isSent = false

        var nested: [Key] { fields.links.values.joined().compactMap { $0.isNested ? $0.target : nil } }
    }

    var design: Design
    /// In the order of their feeds.
    var claims: [Key: [Claim]] = [:]
    /// By feed, the rows in each list that it last asked for. The lists of a `for_each` go by their parents' numbers.
    var lists: [Int: [Int: Set<Key>]] = [:]
    var wasPresent: Set<Key> = []
    /// Rows that go once no feed sends them: by rule 9, and by rule 16.
    var wasListed: Set<Key> = []
    var wasOwned: Set<Key> = []
    /// The `unique` value that each row had a right to.
    var had: [Key: Value] = [:]

    var model: Model { design.model }

    subscript(key: Key, feed: Int) -> Claim? {
        get { claims[key]?.first { $0.feed == feed } }
        set {
            let others = (claims[key] ?? []).filter { $0.feed != feed }
            let all = (others + (newValue.map { [$0] } ?? [])).sorted { $0.feed < $1.feed }
            claims[key] = all.isEmpty ? nil : all
        }
    }

    func relationships(_ key: Key) -> [Relationship] { model.entities[key.entity].relationships }

    func inverse(of end: Relationship) -> Relationship? {
        end.inverse.map { model.entities[end.target].relationships[$0] }
    }

    mutating func editClaims(_ change: (Key, inout Claim) -> Void) {
        for (key, all) in claims {
            claims[key] = all.map { claim in
                var claim = claim
                change(key, &claim)
                return claim
            }
        }
    }

    mutating func editLinks(_ change: (Key, Claim, Int, inout Link) -> Void) {
        editClaims { key, claim in
            for (index, links) in claim.fields.links {
                var links = links
                for place in links.indices { change(key, claim, index, &links[place]) }
                claim.fields.links[index] = links
            }
        }
    }

    /// The claims that are among `all` and did not come older than another of them, the winner last (rule 8).
    func ranked(_ all: [Claim], keepingStale: Bool = false) -> [Claim] {
        guard all.count > 1 else { return all }
        func version(_ claim: Claim) -> Int { claim.fields.attributes[Slot.version]?.number ?? 0 }
        return all.filter { claim in keepingStale || !claim.isStale || !all.contains { version($0) > version(claim) } }
            .sorted { (version($0), $0.stamp) < (version($1), $1.stamp) }
    }

    func value(_ key: Key, _ attribute: Int, among ranked: [Claim]) -> Value {
        ranked.last { $0.fields.attributes[attribute] != nil }?.fields.attributes[attribute]
            ?? model.entities[key.entity].attributes[attribute].defaultValue
    }

    /// Without `recurse`, a feed's own records keep none of its parents alive (rule 9).
    func isOwnParent(_ key: Key, of feed: Int) -> Bool {
        design.feeds[feed].parent == key.entity && !design.feeds[feed].recurses && lists[feed]?[key.id] != nil
    }
}
