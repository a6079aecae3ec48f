import SyncdModel

/// The reasons for which `Reference` strikes or pins a row.
extension Cache {
    /// Layers 2 and 3. More rows present never make it false.
    func belongs(_ key: Key) -> Bool {
        let claims = facts.claims[key] ?? []
        if !isSent(key) {
            guard facts.wasPresent.contains(key), !facts.wasListed.contains(key),
                !claims.contains(where: { $0.isListed && !$0.isSent }),
                !isOwned(key) || isEnclosed(key, by: { statement, _ in present.contains(statement.source) })
            else { return false }
        }
        func counts(_ claim: Facts.Claim, of key: Key) -> Bool {
            claim.isSent || claim.wasShown && facts.wasPresent.contains(key)
        }
        func links(_ claims: [Facts.Claim], _ index: Int) -> [Facts.Link] {
            claims.flatMap { $0.fields.links[index] ?? [] }.filter { !$0.isSuperseded }
        }
        let (own, said) = (claims.filter { counts($0, of: key) }, facts.ranked(claims.filter(\.isSaid)))
        return hasRequiredAttributes(key, among: own)
            && needs(key).allSatisfy { index, end, view in
                if let need = links(said, index).last { return view.isThere(need.target) }
                return !end.isRequired || !links(own, index).isEmpty
                    || statements(about: key).contains {
                        $0.source.entity == end.target && $0.index == end.inverse && view.isThere($0.source)
                            && !$0.link.isSuperseded && counts($0.claim, of: $0.source)
                    }
            }
    }

    /// Layer 5: no cascade takes the row, and what it shows has all that it needs.
    func canBeKept(_ key: Key) -> Bool {
        (isSent(key) || cascaders(of: key).isEmpty) && hasRequiredAttributes(key, among: shown(key))
            && needs(key).allSatisfy { index, end, view in
                if let named = links(key, index).last { return view.isThere(named.target) }
                return !end.isRequired || !view.staters(of: key, index).isEmpty
            }
    }

    /// Rule 16: the unsent rows that came under `cascade` or `orphans: delete`, and are nested in none that stays.
    func orphans(pinned: Set<Key>) -> Set<Key> {
        let unsent = present.filter { !isSent($0) }
        let kept = closure(of: unsent.filter { !isOwned($0) || pinned.contains($0) }.sorted()) {
            shown($0).flatMap(\.nested).filter(unsent.contains)
        }
        let nested = Set(unsent.flatMap { shown($0).flatMap(\.nested) })
        return unsent.subtracting(kept).union(unsent.intersection(pinned).filter(isOwned).subtracting(nested))
    }

    /// Layer 4.
    func hasLostOneToOne(_ key: Key) -> Bool {
        needs(key).contains { index, end, view in
            end.isRequired && facts.inverse(of: end)?.isToMany == false && view.partner(key, index) == nil
        }
    }

    /// Layer 4: a value goes to the row that had it, and otherwise to the record that changed first.
    func losersOfUniqueValues() -> Set<Key> {
        func rank(_ key: Key) -> (Int, Int) {
            (facts.had[key] == value(key, Slot.unique) ? 0 : 1, shown(key).map(\.stamp).max() ?? 0)
        }
        return present.filter { key in holders(of: value(key, Slot.unique), like: key).contains { rank($0) < rank(key) }
        }
    }

    /// The rows that have newly taken the value which this one would go back to.
    func takers(ofValueOf key: Key) -> [Key] {
        facts.had[key].map { value in holders(of: value, like: key).filter { facts.had[$0] != value } } ?? []
    }

    /// Rule 17: the leaving rows that a `deny` keeps, and those whose going would take a kept row along.
    func rowsToPin(besides pinned: Set<Key>) -> Set<Key> {
        let (all, leaving) = (withLeaving, facts.wasPresent.subtracting(present))
        let denied = leaving.filter { all.related($0, under: .deny).contains(where: present.contains) }
        return closure(of: Array(denied.union(pinned))) { key in
            let needed = needs(key).filter { $0.end.isRequired || !links(key, $0.index).isEmpty }
            var causes = needed.compactMap { all.partner(key, $0.index) }
            if !isSent(key) { causes += cascaders(of: key) }
            causes += leaving.filter { all.related($0, under: .deny).contains(key) }
            return causes.filter(leaving.contains)
        }.subtracting(pinned)
    }

    /// The facts with no more remembered than is still so, and whether that is less than before.
    func remembered() -> (Facts, hasShrunk: Bool) {
        var next = facts
        next.wasPresent.formIntersection(present)
        next.had = facts.had.filter { present.contains($0.key) && value($0.key, Slot.unique) == $0.value }
        var hasShrunk = next.wasPresent != facts.wasPresent || next.had != facts.had
        next.editClaims { key, claim in if present.contains(key) { claim.wasShown = isShown(claim, of: key) } }
        // An unsent row's way back ends when the parent that has it nested leaves, or no longer shows that record.
        next.editLinks { key, claim, index, link in
            guard !link.hasEnded, !claim.isSent, claim.wasShown, present.contains(key), !isKey(key, index) else {
                return
            }
            let (parent, back) = (link.target, facts.relationships(key)[index].inverse)
            link.hasEnded = isEnclosed(key) { found, _ in
                found.source == parent && found.index == back && found.claim.feed == claim.feed
                    && !(present.contains(found.source) && isShown(found.claim, of: found.source))
            }
            if link.hasEnded { hasShrunk = true }
        }
        return (next, hasShrunk)
    }

    /// The to-ones that can hold the row, each with the cache in which to look for its target. A row that this one is
    /// about to deny counts as there.
    private func needs(_ key: Key) -> [(index: Int, end: Relationship, view: Cache)] {
        facts.relationships(key).enumerated().compactMap { index, end in
            let rule = facts.inverse(of: end)?.deleteRule
            guard !end.isToMany, end.isRequired || isKey(key, index) || rule == .cascade else { return nil }
            return (index, end, rule == .deny ? withLeaving : self)
        }
    }

    private func hasRequiredAttributes(_ key: Key, among claims: [Facts.Claim]) -> Bool {
        !facts.model.entities[key.entity].attributes[Slot.maybeRequired].isRequired
            || claims.contains { $0.fields.attributes[Slot.maybeRequired] != nil }
    }

    private func cascaders(of key: Key) -> [Key] {
        facts.wasPresent.filter { !present.contains($0) && withLeaving.related($0, under: .cascade).contains(key) }
            .sorted()
    }

    private func isOwned(_ key: Key) -> Bool { facts.wasOwned.contains(key) || isEnclosed(key) { $1.ownsRows } }

    private func holders(of value: Value, like key: Key) -> [Key] {
        guard value != .null, !facts.model.entities[key.entity].unique.isEmpty else { return [] }
        return present.filter { $0 != key && $0.entity == key.entity && self.value($0, Slot.unique) == value }.sorted()
    }
}
