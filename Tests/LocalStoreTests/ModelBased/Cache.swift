import SyncdModel

/// The fields and links that the facts give when these rows are present.
struct Cache {
    /// One link of one claim.
    struct Statement {
        let source: Key
        let claim: Facts.Claim
        let index: Int
        let link: Facts.Link
    }

    private(set) var facts: Facts
    let present: Set<Key>
    private var shownClaims: [Key: [Facts.Claim]] = [:]
    private var incoming: [Key: [Statement]] = [:]
    /// Whether a row that is leaving still counts as there.
    private var includesLeaving = false

    /// Works out which claims are sent: listed, or nested in a sent claim of a present row.
    init(_ given: Facts, present: Set<Key>) {
        (facts, self.present) = (given, present)
        var sent = given.design.feeds.map { _ in Set<Key>() }
        var count: Int
        repeat {
            count = sent.joined().count(where: { _ in true })
            for (feed, definition) in given.design.feeds.enumerated() {
                var lists = given.lists[feed] ?? [:]
                if definition.recurses, let entity = definition.parent {
                    lists = lists.filter { list, _ in
                        let parent = Key(entity: entity, id: list)
                        return present.contains(parent) && sent.contains { $0.contains(parent) }
                    }
                }
                sent[feed] = closure(of: Array(lists.values.joined())) {
                    present.contains($0) && given[$0, feed]?.isSaid == true ? given[$0, feed]?.nested ?? [] : []
                }.filter { given[$0, feed]?.isSaid == true }
            }
        } while given.design.feeds.contains(where: \.recurses) && sent.joined().count(where: { _ in true }) > count
        facts.editClaims { key, claim in claim.isSent = sent[claim.feed].contains(key) }
        for (key, claims) in facts.claims {
            let kept = facts.wasPresent.contains(key) ? claims.filter(\.wasShown) : []
            shownClaims[key] = isSent(key) ? facts.ranked(self.sent(key)) : facts.ranked(kept, keepingStale: true)
            for claim in claims {
                for (index, links) in claim.fields.links {
                    for link in links {
                        guard let target = link.target else { continue }
                        incoming[target, default: []].append(
                            Statement(source: key, claim: claim, index: index, link: link))
                    }
                }
            }
        }
    }

    var withLeaving: Cache {
        var cache = self
        cache.includesLeaving = true
        return cache
    }

    func sent(_ key: Key) -> [Facts.Claim] { facts.claims[key]?.filter(\.isSent) ?? [] }

    func isSent(_ key: Key) -> Bool { sent(key).contains { !facts.isOwnParent(key, of: $0.feed) } }

    /// The winner comes last.
    func shown(_ key: Key) -> [Facts.Claim] { shownClaims[key] ?? [] }

    func isShown(_ claim: Facts.Claim, of key: Key) -> Bool { shown(key).contains { $0.feed == claim.feed } }

    func value(_ key: Key, _ attribute: Int) -> Value { facts.value(key, attribute, among: shown(key)) }

    func isThere(_ key: Key?) -> Bool {
        key.map { present.contains($0) || includesLeaving && facts.wasPresent.contains($0) } ?? false
    }

    /// Every statement about the row, whether or not it counts.
    func statements(about key: Key) -> [Statement] { incoming[key] ?? [] }

    func isEnclosed(_ key: Key, by counts: (Statement, Relationship) -> Bool) -> Bool {
        statements(about: key).contains { $0.link.isNested && counts($0, facts.relationships($0.source)[$0.index]) }
    }

    /// What the row states and shows, the winner last.
    func links(_ key: Key, _ index: Int) -> [Facts.Link] { shown(key).flatMap { links(of: $0, index) } }

    /// What rows that are there state and show from the other side.
    func staters(of key: Key, _ index: Int) -> [Statement] {
        let end = facts.relationships(key)[index]
        return statements(about: key).filter {
            $0.source.entity == end.target && $0.index == end.inverse && isThere($0.source)
                && isShown($0.claim, of: $0.source) && counts($0.link, of: $0.claim)
        }
    }

    /// An ordered list in its order, and any other by key (rules 12 and 13).
    func related(_ key: Key, _ index: Int) -> [Key] {
        let own = facts.relationships(key)[index]
        guard own.isToMany else { return partner(key, index).map { [$0] } ?? [] }
        let stated = shown(key).sorted { $0.feed < $1.feed }.flatMap { links(of: $0, index) }.compactMap(\.target)
        let others = staters(of: key, index).map(\.source)
        var seen: Set<Key> = []
        return (own.isOrdered ? stated + others.sorted() : (stated + others).sorted()).filter { other in
            guard isThere(other), seen.insert(other).inserted else { return false }
            guard let inverse = own.inverse, facts.inverse(of: own)?.isToMany == false else { return true }
            return partner(other, inverse) == key
        }
    }

    func related(_ key: Key, under rule: DeleteRule) -> [Key] {
        facts.relationships(key).enumerated().filter { $1.deleteRule == rule }.flatMap { related(key, $0.offset) }
    }

    func partner(_ key: Key, _ index: Int) -> Key? {
        let end = facts.relationships(key)[index]
        if let back = end.inverse, facts.inverse(of: end)?.isToMany == false, !isKey(key, index) {
            return latest(key, index).flatMap { isThere($0) && latest($0, back) == key ? $0 : nil }
        }
        if let named = links(key, index).last { return isThere(named.target) ? named.target : nil }
        return staters(of: key, index).max {
            ($0.claim.isSent ? 1 : 0, $0.link.since) < ($1.claim.isSent ? 1 : 0, $1.link.since)
        }?.source
    }

    func isKey(_ key: Key, _ index: Int) -> Bool { facts.model.entities[key.entity].key.contains(.relationship(index)) }

    private func latest(_ key: Key, _ index: Int) -> Key? {
        let end = facts.relationships(key)[index]
        let back = end.inverse ?? 0
        let named = links(key, index).last
        var all: [(other: Key?, since: Int)] = []
        if !isKey(Key(entity: end.target, id: 0), back) {
            all = links(key, index).filter {
                $0.target == named?.target && ($0.target != nil || $0.alias == named?.alias)
            }
            .map { ($0.target, $0.since) }
        }
        for stater in staters(of: key, index) where !isKey(key, index) && links(stater.source, back).last?.target == key
        {
            all.append((stater.source, stater.link.since))
        }
        return all.max { $0.since < $1.since }?.other
    }

    private func links(of claim: Facts.Claim, _ index: Int) -> [Facts.Link] {
        claim.fields.links[index]?.filter { counts($0, of: claim) } ?? []
    }

    private func counts(_ link: Facts.Link, of claim: Facts.Claim) -> Bool {
        !link.isSuperseded && (claim.isSent || !link.hasEnded)
    }
}
