import SyncdModel

/// The rules, the slow and plain way: one function from all the facts to the whole cache.
enum Reference {
    enum Answer {
        /// Its facts are what the store has afterwards.
        case cache(Cache, denied: Set<Key>)
        /// These records lose a `unique` value. The second set only loses to rows that the first sends back to theirs.
        case rejected(Set<Key>, consequently: Set<Key>)
        /// A `deny` keeps a row of `syncd delete`.
        case refused
    }

    private struct Run {
        var cache: Cache
        var denied: Set<Key> = []
        var losers: Set<Key> = []
        var rejected: Answer?
    }

    /// `rejectable` are the rows that have a changed record in this refresh.
    static func resolve(_ stored: Facts, deleting deleted: Set<Key> = [], rejectable: Set<Key> = []) -> Answer {
        var facts = stored
        markSaid(in: &facts, without: deleted)
        var pointers = Pointers(stored)
        _ = pointers.point(in: &facts)
        while true {
            var run: Run
            repeat {
                var pinned: Set<Key> = []
                run = strike(facts, pinned: pinned, deleted: deleted, rejectable: rejectable)
                while case let more = run.cache.rowsToPin(besides: pinned), !more.isEmpty {
                    guard more.isDisjoint(with: deleted) else { return .refused }
                    pinned.formUnion(more)
                    run = strike(facts, pinned: pinned, deleted: deleted, rejectable: rejectable)
                }
            } while pointers.point(in: &facts, toAny: run.cache.present)
            if let rejected = run.rejected { return rejected }

            // What is remembered shrinks to what is still so, and the answer must hold without the rest.
            var (next, hasShrunk) = run.cache.remembered()
            if pointers.point(in: &next) { hasShrunk = true }
            facts = next
            guard hasShrunk else { return .cache(project(run, facts: facts), denied: run.denied) }
        }
    }

    /// Layer 1.
    private static func markSaid(in facts: inout Facts, without deleted: Set<Key>) {
        var said: [Int: Set<Key>] = [:]
        for feed in facts.design.feeds.indices {
            said[feed] = closure(of: facts.claims.keys.filter { facts[$0, feed]?.isListed == true }) {
                deleted.contains($0) ? [] : facts[$0, feed]?.nested ?? []
            }.subtracting(deleted)
        }
        facts.editClaims { key, claim in claim.isSaid = said[claim.feed]?.contains(key) == true }
    }

    /// Layers 3 to 5. It starts with every row there, and strikes for the first reason that applies to any.
    private static func strike(_ facts: Facts, pinned: Set<Key>, deleted: Set<Key>, rejectable: Set<Key>) -> Run {
        var run = Run(cache: Cache(facts, present: Set(facts.claims.keys)))
        while true {
            let cache = run.cache
            func strikes(_ found: Set<Key>) -> Bool {
                run.denied.formUnion(found.intersection(pinned))
                guard !found.isSubset(of: pinned) else { return false }
                run.cache = Cache(facts, present: cache.present.subtracting(found.subtracting(pinned)))
                return true
            }
            if strikes(cache.present.filter { deleted.contains($0) || !cache.belongs($0) })
                || strikes(cache.present.filter { !cache.canBeKept($0) }.union(cache.orphans(pinned: pinned)))
                || strikes(cache.present.filter(cache.hasLostOneToOne))
            {
                continue
            }
            let losers = cache.losersOfUniqueValues()
            run.losers.formUnion(losers)
            if run.rejected == nil, !losers.isDisjoint(with: rejectable) {
                let blamed = losers.intersection(rejectable)
                let more = closure(of: Array(blamed)) { cache.takers(ofValueOf: $0).filter(rejectable.contains) }
                run.rejected = .rejected(blamed, consequently: more.subtracting(blamed))
            }
            guard strikes(losers) else { return run }
        }
    }

    /// Layer 6: what is stored for the next transaction.
    private static func project(_ run: Run, facts: Facts) -> Cache {
        let (cache, present) = (run.cache, run.cache.present)
        var next = facts
        for key in facts.claims.keys where cache.isEnclosed(key, by: { _, end in end.ownsRows }) {
            next.wasOwned.insert(key)
        }
        next.editLinks { _, claim, _, link in link.hasEnded = link.hasEnded && !claim.isSent }
        next.editClaims { key, claim in
            let shown = present.contains(key) ? cache.shown(key) : facts.ranked(cache.sent(key))
            claim.wasShown = shown.contains { $0.feed == claim.feed }
        }
        for (key, claims) in next.claims {
            for claim in claims where !claim.isSaid && !claim.wasShown { next[key, claim.feed] = nil }
        }
        (next.wasPresent, next.had) = (present, [:])
        for key in present.subtracting(run.losers) { next.had[key] = cache.value(key, Slot.unique) }
        next.wasListed.formIntersection(present)
        next.wasOwned.formIntersection(present)
        return Cache(next, present: present)
    }
}

/// Layer 2, for references `by` a value.
private struct Pointers {
    private struct Alias: Hashable {
        let entity: Int
        let value: Value
    }

    private var before: Facts?
    private var tried: [Alias: Set<Key?>] = [:]

    init(_ stored: Facts) { before = stored }

    /// With `present`, a reference to an absent row moves on to one of those. Gives whether any has moved.
    mutating func point(in facts: inout Facts, toAny present: Set<Key>? = nil) -> Bool {
        let known = facts
        var current: [Alias: Key?] = [:]
        for (key, claims) in known.claims {
            for (index, links) in claims.flatMap(\.fields.links) {
                for link in links {
                    guard let value = link.alias else { continue }
                    let alias = Alias(entity: known.relationships(key)[index].target, value: value)
                    current[alias] = .some(link.target ?? current[alias] ?? nil)
                }
            }
        }
        if present == nil { tried = [:] }
        var chosen = current
        for (alias, target) in current {
            let key = choose(for: alias, current: target, in: known, present: present)
            chosen[alias] = .some(key)
            tried[alias, default: []].insert(key)
        }
        before = nil
        guard !chosen.isEmpty else { return false }
        facts.editLinks { key, _, index, link in
            guard let value = link.alias else { return }
            link.target = chosen[Alias(entity: known.relationships(key)[index].target, value: value)] ?? nil
        }
        return chosen != current
    }

    private func choose(for alias: Alias, current: Key?, in facts: Facts, present: Set<Key>?) -> Key? {
        func says(_ key: Key, in facts: Facts) -> Bool {
            facts.claims[key]?.contains { $0.isSaid && $0.fields.attributes[Slot.unique] != nil } == true
        }
        func rank(_ key: Key) -> (Int, Int, Int) {
            let stamp = facts.claims[key]?.map(\.stamp).max() ?? 0
            return (says(key, in: facts) ? 0 : 1, facts.wasPresent.contains(key) ? 0 : 1, stamp)
        }
        let candidates = facts.claims.filter { key, claims in
            guard key.entity == alias.entity else { return false }
            let said = facts.ranked(claims.filter(\.isSaid)).filter { $0.fields.attributes[Slot.unique] != nil }
            let kept = facts.wasPresent.contains(key) ? facts.ranked(claims.filter(\.wasShown), keepingStale: true) : []
            return facts.value(key, Slot.unique, among: said.isEmpty ? kept : said) == alias.value
        }.keys.sorted { rank($0) < rank($1) }
        var chosen = candidates.first
        if let current, let best = chosen, candidates.contains(current) {
            let isWithdrawn = before.map { says(current, in: $0) } == true && !says(current, in: facts)
            if !(isWithdrawn && says(best, in: facts)) { chosen = current }
        }
        guard let present, chosen.map(present.contains) != true else { return chosen }
        return candidates.first { present.contains($0) && tried[alias]?.contains($0) != true } ?? chosen
    }
}

/// `roots`, and all that `next` leads to from them.
func closure<Item: Hashable>(of roots: [Item], next: (Item) -> [Item]) -> Set<Item> {
    var (reached, stack) = (Set(roots), roots)
    while let item = stack.popLast() { stack += next(item).filter { reached.insert($0).inserted } }
    return reached
}

extension Relationship {
    var ownsRows: Bool { deleteRule == .cascade || deletesOrphans }
}
