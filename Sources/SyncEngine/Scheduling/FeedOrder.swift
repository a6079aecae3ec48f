extension [Feed] {
    /// In the order of the configuration, except that a `for_each` comes after the feeds that fill its parent.
    /// Where feeds fill each other's parents, one that only nests the parent or links to it gives way.
    var parentsFirst: [Feed] {
        var fillers = Providers(self, entities: \.policy.entities, needs: \.parentEntities)
        var listers = Providers(self, entities: \.listedEntities) { $0.forEach.map { [$0.entity] } ?? [] }
        var rest = [Int](indices)
        var ordered: [Feed] = []
        while !rest.isEmpty {
            let place = rest.firstIndex(where: fillers.isFree) ?? rest.firstIndex(where: listers.isFree)
            let next = rest.remove(at: place ?? 0)
            fillers.remove(next)
            listers.remove(next)
            ordered.append(self[next])
        }
        return ordered
    }
}

/// How many of the feeds that are not placed yet provide each entity. Feeds are known by their index.
private struct Providers {
    private let provided: [Set<Int>]
    private let needs: [Set<Int>]
    private var counts: [Int: Int] = [:]

    init(_ feeds: [Feed], entities: (Feed) -> Set<Int>, needs: (Feed) -> Set<Int>) {
        provided = feeds.map(entities)
        self.needs = feeds.map(needs)
        for entity in provided.joined() { counts[entity, default: 0] += 1 }
    }

    /// Whether no other feed is left that provides what it needs.
    func isFree(_ feed: Int) -> Bool {
        needs[feed].allSatisfy { counts[$0, default: 0] == (provided[feed].contains($0) ? 1 : 0) }
    }

    mutating func remove(_ feed: Int) {
        for entity in provided[feed] { counts[entity, default: 0] -= 1 }
    }
}

extension Feed {
    func fillsParent(of child: Feed) -> Bool {
        child.forEach != nil && name != child.name && !policy.entities.isDisjoint(with: child.parentEntities)
    }

    /// The entity of its `for_each`, and those that its request follows to-ones to from there.
    fileprivate var parentEntities: Set<Int> {
        forEach.map { Set(policy.parentLookups.flatMap(\.entities)).union([$0.entity]) } ?? []
    }

    fileprivate var listedEntities: Set<Int> {
        policy.entities.intersection(mapping.loads.map { mapping.maps[$0.map].entity })
    }
}
