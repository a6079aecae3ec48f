import SyncdLocalStore
import SyncdModel

/// The rules, the slow and plain way: after each step, everything is worked out again from what the feeds say.
struct Reference {
    struct Link: Equatable {
        let target: Key
        var isNested: Bool
    }

    /// All that one feed says of one row.
    struct Said {
        var isListed = false
        var attributes: [Int: Value] = [:]
        var links: [Int: [Link]] = [:]
        var changed = 0
        /// When each link was first stated, by relationship.
        var since: [Int: [Key: Int]] = [:]

        var nested: [Key] { links.values.joined().filter(\.isNested).map(\.target) }
    }

    /// What counts for each row, by feed.
    typealias Shown = [Key: [Int: Said]]

    private var design: Design
    private(set) var snapshots: [Int: [Key: Said]] = [:]
    /// The rows in each list that a feed last asked for.
    private var listings: [Int: [Int: Set<Key>]] = [:]
    private(set) var cache = View()
    /// Rows that go once no feed sends them: by rule 9, and by rule 16.
    private var wasListed: Set<Key> = []
    private var wasOwned: Set<Key> = []
    private var clock = 0

    private var model: Model { design.model }

    /// False where feeds contradict each other so that a row belongs in the cache only if it is not there.
    /// The rules then give no one answer.
    var isDecided: Bool {
        cache.sent.subtracting(cache.present).allSatisfy { key in
            let view = view(of: cache.present.union([key]))
            return view.lacksSomething(key, deniable: []) || view.hasLostOneToOne(key, deniable: [])
        }
    }

    init(_ design: Design) {
        self.design = design
        cache.model = design.model
    }

    mutating func adopt(_ design: Design) { (self.design, cache.model) = (design, design.model) }

    /// A `for_each` runs for the parents that other feeds send (rule 9).
    func lists(of feed: Int) -> [Int] {
        guard let parent = design.feeds[feed].parent else { return [0] }
        return sent(through: cache.present).filter { key, claims in
            key.entity == parent && cache.present.contains(key) && claims.keys.contains { $0 != feed }
        }.map(\.key.id).sorted()
    }

    func held(by feed: Int) -> Int {
        sent(through: cache.present).count { key, claims in
            claims[feed] != nil && !cache.present.contains(key) && claims.keys.contains { !isParent(key, of: $0) }
        }
    }

    mutating func refresh(_ refresh: Refresh) {
        let (feed, records) = (refresh.feed, refresh.records)
        clock += 1
        let old = snapshots[feed] ?? [:]
        var new: [Key: Said] = [:]
        for record in records { take(record, into: &new) }
        let former = listings[feed] ?? [:]
        var lists = Dictionary(
            uniqueKeysWithValues: lists(of: feed).map { ($0, refresh.isComplete ? [] : former[$0] ?? []) })
        for record in records {
            switch record.kind {
            case .record: lists[record.list]?.insert(record.key)
            case .tombstone: lists[record.list]?.remove(record.key)
            case .rejected:
                if former[record.list]?.contains(record.key) == true { lists[record.list]?.insert(record.key) }
            }
        }
        let listed = Set(lists.values.joined())
        for (key, said) in new { new[key] = stamp(said, after: old[key] ?? cache.shown[key]?[feed], key: key) }
        snapshots[feed] = Self.snapshot(listing: listed, from: old.merging(new) { $1 })
        let unlisted = Set(former.values.joined()).subtracting(listed).filter { !isParent($0, of: feed) }
        listings[feed] = lists
        wasListed.formUnion(unlisted.filter { cache.present.contains($0) && !isParent($0, of: feed) })
        settle()
    }

    /// Rule 18. Gives false, and changes nothing, if it is denied.
    mutating func delete(_ keys: Set<Key>) -> Bool {
        var doomed = keys.intersection(cache.present)
        while case let more = Set(doomed.flatMap { cache.related($0, under: .cascade) }), !more.isSubset(of: doomed) {
            doomed.formUnion(more)
        }
        var after = self
        after.snapshots = snapshots.mapValues { old in
            let rest = old.filter { !doomed.contains($0.key) }
            return Self.snapshot(listing: Set(rest.filter(\.value.isListed).keys), from: rest)
        }
        after.listings = listings.mapValues { $0.mapValues { $0.subtracting(doomed) } }
        guard after.settle(without: doomed) else { return false }
        self = after
        return true
    }

    /// The listed records, and those nested in them.
    private static func snapshot(listing listed: Set<Key>, from records: [Key: Said]) -> [Key: Said] {
        var snapshot: [Key: Said] = [:]
        var queue = Array(listed)
        while let key = queue.popLast() {
            guard snapshot[key] == nil, var said = records[key] else { continue }
            said.isListed = listed.contains(key)
            snapshot[key] = said
            queue += said.nested
        }
        return snapshot
    }

    /// A feed's own records keep none of its parents alive (rule 9).
    private func isParent(_ key: Key, of feed: Int) -> Bool {
        design.feeds[feed].parent == key.entity && listings[feed]?[key.id] != nil
    }

    private func take(_ record: Record, into snapshot: inout [Key: Said]) {
        guard record.kind == .record else { return }
        var links: [Int: [Link]] = [:]
        for (index, targets) in record.links {
            let entity = model.entities[record.key.entity].relationships[index].target
            links[index] = targets.map { target in
                switch target {
                case .reference(let id), .by(let id, _):
                    return Link(target: Key(entity: entity, id: id), isNested: false)
                case .nested(let child):
                    take(child, into: &snapshot)
                    return Link(target: child.key, isNested: true)
                }
            }
        }
        snapshot[record.key, default: Said()].attributes.merge(record.attributes) { $1 }
        snapshot[record.key, default: Said()].links.merge(links) { earlier, later in
            later.map {
                Link(
                    target: $0.target,
                    isNested: $0.isNested || earlier.contains(Link(target: $0.target, isNested: true)))
            }
        }
    }

    private func stamp(_ said: Said, after old: Said?, key: Key) -> Said {
        func canonical(_ said: Said) -> [Int: [Link]] {
            Dictionary(
                uniqueKeysWithValues: said.links.map { index, links in
                    let isOrdered = model.entities[key.entity].relationships[index].isOrdered
                    return (index, isOrdered ? links : links.sorted { $0.target < $1.target })
                })
        }
        var said = said
        said.changed =
            old.flatMap { $0.attributes == said.attributes && canonical($0) == canonical(said) ? $0.changed : nil }
            ?? clock
        for (index, links) in said.links {
            for link in links {
                said.since[index, default: [:]][link.target] = old?.since[index]?[link.target] ?? clock
            }
        }
        return said
    }

    private func sent(through present: Set<Key>) -> Shown {
        var sent: Shown = [:]
        for (feed, snapshot) in snapshots {
            var queue = Array(snapshot.filter(\.value.isListed).keys)
            while let key = queue.popLast() {
                guard sent[key]?[feed] == nil, let said = snapshot[key] else { continue }
                sent[key, default: [:]][feed] = said
                if present.contains(key) { queue += said.nested }
            }
        }
        return sent
    }

    private func view(of present: Set<Key>) -> View {
        let sent = sent(through: present).filter { key, claims in claims.keys.contains { !isParent(key, of: $0) } }
        var shown = sent
        for (key, claims) in cache.shown where sent[key] == nil {
            for (feed, said) in claims {
                shown[key, default: [:]][feed] = unsent(snapshots[feed]?[key] ?? said, key: key, feed: feed) {
                    snapshots[feed]?[$0] ?? cache.shown[$0]?[feed]
                }
            }
        }
        return View(model: model, present: present, shown: shown, sent: Set(sent.keys))
    }

    /// An unsent row keeps what it had, but for its way back to a parent that has dropped it.
    private func unsent(_ said: Said, key: Key, feed: Int, parent: (Key) -> Said?) -> Said {
        var said = said
        for (index, links) in said.links {
            guard let inverse = model.entities[key.entity].relationships[index].inverse,
                model.keyTarget(of: key, index) == nil
            else { continue }
            said.links[index] = links.filter { link in
                let encloser = cache.shown[link.target]?[feed] ?? snapshots[feed]?[link.target]
                let wasEnclosed = encloser?.links[inverse]?.contains(Link(target: key, isNested: true))
                return wasEnclosed != true || parent(link.target)?.links[inverse]?.contains { $0.target == key } == true
            }
        }
        return said
    }

    /// Gives false if a `deny` would keep a row that is `doomed`.
    @discardableResult
    private mutating func settle(without doomed: Set<Key> = []) -> Bool {
        for (key, said) in snapshots.values.joined() {
            for (index, links) in said.links {
                let relationship = model.entities[key.entity].relationships[index]
                guard relationship.deleteRule == .cascade || relationship.deletesOrphans else { continue }
                wasOwned.formUnion(links.filter(\.isNested).map(\.target))
            }
        }
        var pinned: Set<Key> = []
        var result = survivors(pinned: pinned, without: doomed)
        while case let more = toPin(result, pinned: pinned), !more.isEmpty {
            guard more.isDisjoint(with: doomed) else { return false }
            pinned.formUnion(more)
            result = survivors(pinned: pinned, without: doomed)
        }
        result.shown = result.shown.filter { result.present.contains($0.key) }
        var hasEnded = false
        for (key, claims) in result.shown where !result.sent.contains(key) {
            for (feed, said) in claims {
                let kept = unsent(said, key: key, feed: feed) { result.shown[$0]?[feed] }
                result.shown[key]?[feed] = kept
                hasEnded = hasEnded || kept.links != said.links && kept.links != cache.shown[key]?[feed]?.links
            }
        }
        cache = result
        wasListed.formIntersection(cache.present)
        wasOwned.formIntersection(cache.present)
        return !hasEnded || settle()
    }

    /// Starts with every row there, and strikes out until nothing moves.
    private func survivors(pinned: Set<Key>, without doomed: Set<Key>) -> View {
        var present = cache.present.union(snapshots.values.flatMap(\.keys)).subtracting(doomed)
        while true {
            let view = view(of: present)
            let all = view.including(cache.present)
            let gone = cache.present.subtracting(present)
            let cascaded = Set(gone.flatMap { all.related($0, under: .cascade) })
            var kept = present.filter { !view.sent.contains($0) && (!wasOwned.contains($0) || pinned.contains($0)) }
            while case let more = Set(kept.flatMap { view.shown[$0]?.values.flatMap(\.nested) ?? [] })
                .intersection(present).subtracting(view.sent).subtracting(kept), !more.isEmpty
            {
                kept.formUnion(more)
            }
            let unsent = present.subtracting(view.sent).subtracting(pinned)
            let reasons: [() -> Set<Key>] = [
                { unsent.filter { !cache.present.contains($0) || wasListed.contains($0) || cascaded.contains($0) } },
                { unsent.subtracting(kept) },
                { present.subtracting(pinned).filter { view.lacksSomething($0, deniable: cache.present) } },
                { present.subtracting(pinned).filter { view.hasLostOneToOne($0, deniable: cache.present) } },
            ]
            guard let struck = reasons.lazy.map({ $0() }).first(where: { !$0.isEmpty }) else { return view }
            present.subtract(struck)
        }
    }

    private func toPin(_ view: View, pinned: Set<Key>) -> Set<Key> {
        let all = view.including(cache.present)
        return cache.present.subtracting(view.present).filter { key in
            all.related(key, under: .deny).contains(where: view.present.contains)
                || all.related(key, under: .cascade).contains { pinned.contains($0) && !view.sent.contains($0) }
                || pinned.contains { all.needed(by: $0).contains(key) }
        }
    }
}
