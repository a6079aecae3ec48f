import SyncdLocalStore
import SyncdModel

/// Writes down what the feeds say, and asks `Reference` for the cache after each step.
struct Ledger {
    private(set) var cache: Cache
    private var denied: Set<Key> = []
    private var clock = 0

    private var facts: Facts { cache.facts }

    init(_ design: Design) { cache = Cache(Facts(design: design), present: []) }

    /// A feed that is fetched anew has all its records read again.
    mutating func adopt(_ design: Design, fetchesAnew: Bool) {
        var next = facts
        next.design = design
        if fetchesAnew { next.editClaims { _, claim in claim.record = nil } }
        cache = Cache(next, present: cache.present)
    }

    /// A `for_each` runs for the parents that other feeds send, and with `recurse` for its own too (rule 9).
    func lists(of feed: Int) -> [Int] {
        let definition = facts.design.feeds[feed]
        guard let parent = definition.parent else { return [0] }
        return cache.present.filter { key in
            key.entity == parent && cache.sent(key).contains { $0.feed != feed || definition.recurses }
        }.map(\.id).sorted()
    }

    /// How many of the feed's rows are held, and how many denied.
    func standing(of feed: Int) -> [Int] {
        let held = facts.claims.keys.count {
            !cache.present.contains($0) && cache.isSent($0) && facts[$0, feed]?.isSent == true
        }
        return [held, denied.count { facts[$0, feed]?.wasShown == true }]
    }

    /// Gives how many keys had their records rejected, or cleared. Nil, with no change, if every record is rejected.
    mutating func refresh(_ refresh: Refresh, lists: [Int]) -> (rejected: Set<Key>, cleared: Set<Key>)? {
        var (rejected, cleared) = (Set<Key>(), Set<Key>())
        let clears = facts.design.feeds[refresh.feed].onReject == .clear
        while true {
            let records = refresh.records.map { $0.without(rejected, clearing: cleared) }
            if !rejected.isEmpty, records.allSatisfy({ $0.kind == .rejected }) { return nil }
            let (next, changed) = apply(records, of: refresh, asked: lists)
            switch Reference.resolve(next, rejectable: changed) {
            case .cache(let found, let kept):
                (cache, denied, clock) = (found, kept, clock + 1000)
                return (rejected, cleared)
            case .rejected(let losers, let more):
                // A row can lose with its own value cleared, where another feed's newer record gives one.
                rejected.formUnion(clears ? losers.intersection(cleared) : losers.union(more))
                if clears { cleared.formUnion(losers) }
            case .refused: return nil
            }
        }
    }

    /// Rule 18. Gives false, and changes nothing, if it is denied.
    mutating func delete(_ keys: Set<Key>) -> Bool {
        let deleted = closure(of: Array(keys.intersection(cache.present))) { cache.related($0, under: .cascade) }
        var next = facts
        next.lists = facts.lists.mapValues { $0.mapValues { $0.subtracting(deleted) } }
        guard case .cache(let found, let kept) = Reference.resolve(next, deleting: deleted) else { return false }
        (cache, denied) = (found, kept)
        return true
    }

    /// Gives the facts with the feed's records in them, and the rows whose claims that has changed.
    private func apply(_ records: [Record], of refresh: Refresh, asked: [Int]) -> (Facts, changed: Set<Key>) {
        let (feed, former) = (refresh.feed, facts.lists[refresh.feed] ?? [:])
        var next = facts
        var lists = Dictionary(
            uniqueKeysWithValues: asked.map { ($0, refresh.isComplete ? [] : former[$0] ?? []) })
        var said: [(key: Key, fields: Facts.Fields)] = []
        for record in records {
            record.compose(into: &said, model: facts.model)
            if record.kind == .tombstone {
                lists[record.list]?.remove(record.key)
            } else if record.kind == .record || former[record.list]?.contains(record.key) == true {
                lists[record.list]?.insert(record.key)
            }
        }
        let listed = Set(lists.values.joined())
        let repeated = Set(said.map(\.key) + records.filter { $0.kind == .tombstone }.map(\.key))
        /// Rule 7: an earlier record that this refresh does not repeat may be what gave the other fields.
        func isSaidElsewhere(_ key: Key) -> Bool {
            guard !refresh.isComplete || records.contains(where: { $0.kind == .rejected }) else { return false }
            let mentions = records.filter { $0.key == key }.map(\.kind)
            return mentions.contains(.rejected)
                || !refresh.isComplete && mentions.isEmpty && facts[key, feed]?.isListed == true
                || cache.isEnclosed(key) { found, _ in found.claim.feed == feed && !repeated.contains(found.source) }
        }
        for (place, (key, fields)) in said.enumerated() {
            let old = facts[key, feed]
            if old?.record == fields, old?.isListed == true || !listed.contains(key) { continue }
            var whole = fields
            if let old, old.isSent, isSaidElsewhere(key) {
                whole.attributes.merge(old.fields.attributes) { new, _ in new }
                whole.links.merge(old.fields.links) { new, _ in new }
            }
            next[key, feed] = claim(whole, on: key, feed: feed, stamp: clock + place + 1)
        }
        next.lists[feed] = lists
        for (key, _) in said { noteUnnested(by: key, feed: feed, in: &next) }
        for key in Set(former.values.joined()).subtracting(listed).intersection(cache.present)
        where !facts.isOwnParent(key, of: feed) && !next.isOwnParent(key, of: feed) {
            next.wasListed.insert(key)
        }
        next.editClaims { key, claim in if claim.feed == feed { claim.isListed = listed.contains(key) } }
        return (next, Set(said.map(\.key).filter { next[$0, feed]?.stamp ?? 0 > clock }))
    }

    /// A record that is older than the row changes no field, but what is nested in it is sent (rule 8).
    private func claim(_ record: Facts.Fields, on key: Key, feed: Int, stamp: Int) -> Facts.Claim {
        let old = facts[key, feed]
        var claim = old ?? Facts.Claim(feed: feed)
        func version(_ fields: Facts.Fields) -> Int { fields.attributes[Slot.version]?.number ?? 0 }
        let isOlder = facts.claims[key]?.contains { $0.wasShown && version($0.fields) > version(record) } == true
        var fields = record
        claim.record = record
        if isOlder, claim.wasShown {
            if version(claim.fields) < version(record) { claim.record = nil }
            fields = claim.fields
            for index in Set(fields.links.keys).union(record.links.keys) {
                var links = (fields.links[index] ?? []).filter { !$0.isSuperseded }
                for link in record.links[index] ?? [] where link.isNested {
                    if let place = links.firstIndex(where: link.names) {
                        links[place].isNested = true
                    } else {
                        links.append(Facts.Link(target: link.target, isNested: true, isSuperseded: true))
                    }
                }
                if fields.links[index] != nil || !links.isEmpty { fields.links[index] = links }
            }
        } else {
            claim.isStale = isOlder
        }
        for (index, links) in fields.links {
            let carried = links.map { link in
                var link = link
                let before = old?.fields.links[index]?.first(where: link.names)
                (link.target, link.since) = (before?.target ?? link.target, before?.since ?? stamp)
                link.hasEnded = before?.hasEnded == true && before?.isSuperseded == link.isSuperseded
                return link
            }
            func name(_ link: Facts.Link) -> Int { link.alias?.number.map { -$0 } ?? link.target?.id ?? 0 }
            let isOrdered = facts.relationships(key)[index].isOrdered
            fields.links[index] = isOrdered ? carried : carried.sorted { name($0) < name($1) }
        }
        if !(isOlder && claim.wasShown), old?.fields != fields || old?.isStale != claim.isStale { claim.stamp = stamp }
        claim.fields = fields
        return claim
    }

    /// A row that a record no longer has nested remembers its rule, and loses its way back if the link is gone too.
    private func noteUnnested(by key: Key, feed: Int, in next: inout Facts) {
        for (index, links) in facts[key, feed]?.fields.links ?? [:] {
            let end = facts.relationships(key)[index]
            for link in links where link.isNested {
                let now = next[key, feed]?.fields.links[index]?.first(where: link.names)
                guard now?.isNested != true, let child = link.target, cache.present.contains(child) else { continue }
                if end.ownsRows { next.wasOwned.insert(child) }
                guard now == nil, let back = end.inverse, !cache.isKey(child, back),
                    let place = next[child, feed]?.fields.links[back]?.firstIndex(where: { $0.target == key })
                else { continue }
                next[child, feed]?.fields.links[back]?[place].hasEnded = true
            }
        }
    }
}

extension Record {
    /// With the store's own rejections made.
    fileprivate func without(_ rejected: Set<Key>, clearing cleared: Set<Key>) -> Record {
        guard kind == .record, !rejected.isEmpty || !cleared.isEmpty else { return self }
        var record = self
        if rejected.contains(key) { record.kind = .rejected }
        if cleared.contains(key) { record.attributes[Slot.unique] = .null }
        record.links = links.mapValues { targets in
            targets.map {
                if case .nested(let child) = $0 { .nested(child.without(rejected, clearing: cleared)) } else { $0 }
            }
        }
        return record
    }

    /// Adds its fields after those of the records nested in it. Of several records for a key, the later wins (rule 5).
    fileprivate func compose(into said: inout [(key: Key, fields: Facts.Fields)], model: Model) {
        guard kind == .record else { return }
        var fields = Facts.Fields(attributes: attributes)
        for (index, targets) in links.sorted(by: { $0.key < $1.key }) {
            let entity = model.entities[key.entity].relationships[index].target
            var links: [Facts.Link] = []
            for target in targets {
                switch target {
                case .reference(let id): links.append(Facts.Link(target: Key(entity: entity, id: id)))
                case .by(_, let value):
                    if !links.contains(where: { $0.alias == value }) { links.append(Facts.Link(alias: value)) }
                case .nested(let child):
                    child.compose(into: &said, model: model)
                    links.append(Facts.Link(target: child.key, isNested: true))
                }
            }
            fields.links[index] = links
        }
        guard let place = said.firstIndex(where: { $0.key == key }) else { return said.append((key, fields)) }
        said[place].fields.attributes.merge(fields.attributes) { $1 }
        said[place].fields.links.merge(fields.links) { earlier, later in
            later.map { link in earlier.first { $0.isNested && $0.names(link) } ?? link }
        }
    }
}
