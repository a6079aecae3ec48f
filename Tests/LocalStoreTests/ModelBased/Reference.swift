import LocalStore
import Model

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

    let model: Model
    private(set) var snapshots: [Int: [Key: Said]] = [:]
    private(set) var cache = View()
    /// Rows that go once no feed sends them: by rule 9, and by rule 16.
    private var wasListed: Set<Key> = []
    private var wasOwned: Set<Key> = []
    private var clock = 0

    init(model: Model) {
        self.model = model
        cache.model = model
    }

    func held(by feed: Int) -> Int {
        sent(through: cache.present).count { $0.value[feed] != nil && !cache.present.contains($0.key) }
    }

    mutating func refresh(_ feed: Int, _ records: [Record], isComplete: Bool) {
        clock += 1
        let old = snapshots[feed] ?? [:]
        var new: [Key: Said] = [:]
        for record in records { take(record, into: &new) }
        var listed = isComplete ? [] : Set(old.filter(\.value.isListed).keys)
        for record in records {
            switch record.kind {
            case .record: listed.insert(record.key)
            case .tombstone: listed.remove(record.key)
            case .rejected: if old[record.key]?.isListed == true { listed.insert(record.key) }
            }
        }
        for (key, said) in new { new[key] = stamp(said, after: old[key] ?? cache.shown[key]?[feed], key: key) }
        var snapshot: [Key: Said] = [:]
        var queue = Array(listed)
        while let key = queue.popLast() {
            guard snapshot[key] == nil, var said = new[key] ?? old[key] else { continue }
            said.isListed = listed.contains(key)
            snapshot[key] = said
            queue += said.nested
        }
        snapshots[feed] = snapshot
        wasListed.formUnion(
            old.filter { $0.value.isListed && !listed.contains($0.key) }.keys.filter(cache.present.contains))
        settle()
    }

    private func take(_ record: Record, into snapshot: inout [Key: Said]) {
        guard record.kind == .record else { return }
        var links: [Int: [Link]] = [:]
        for (index, targets) in record.links {
            let entity = model.entities[record.key.entity].relationships[index].target
            links[index] = targets.map { target in
                switch target {
                case .reference(let id): return Link(target: Key(entity: entity, id: id), isNested: false)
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
        let sent = sent(through: present)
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
            guard let inverse = model.entities[key.entity].relationships[index].inverse else { continue }
            said.links[index] = links.filter { link in
                let wasEnclosed = cache.shown[link.target]?[feed]?.links[inverse]?.contains(
                    Link(target: key, isNested: true))
                return wasEnclosed != true || parent(link.target)?.links[inverse]?.contains { $0.target == key } == true
            }
        }
        return said
    }

    private mutating func settle() {
        for (key, said) in snapshots.values.joined() {
            for (index, links) in said.links {
                let relationship = model.entities[key.entity].relationships[index]
                guard relationship.deleteRule == .cascade || relationship.deletesOrphans else { continue }
                wasOwned.formUnion(links.filter(\.isNested).map(\.target))
            }
        }
        var pinned: Set<Key> = []
        var result = survivors(pinned: pinned)
        while case let more = toPin(result, pinned: pinned), !more.isEmpty {
            pinned.formUnion(more)
            result = survivors(pinned: pinned)
        }
        result.shown = result.shown.filter { result.present.contains($0.key) }
        var hasEnded = false
        for (key, claims) in result.shown where !result.sent.contains(key) {
            for (feed, said) in claims {
                let kept = unsent(said, key: key, feed: feed) { result.shown[$0]?[feed] }
                result.shown[key]?[feed] = kept
                hasEnded = hasEnded || kept.links != said.links
            }
        }
        cache = result
        wasListed.formIntersection(cache.present)
        wasOwned.formIntersection(cache.present)
        if hasEnded { settle() }
    }

    /// Starts with every row there, and strikes out until nothing moves.
    private func survivors(pinned: Set<Key>) -> View {
        var present = cache.present.union(snapshots.values.flatMap(\.keys))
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
