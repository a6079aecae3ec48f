extension [Feed] {
    /// In the order of the configuration, except that a `for_each` comes after the feeds that fill its parent.
    /// Where feeds fill each other's parents, one that only nests the parent or links to it gives way.
    var parentsFirst: [Feed] {
        var fillers = Providers(self, entities: \.policy.entities)
        var listers = Providers(self) { $0.listedEntities.intersection($0.policy.entities) }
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
    private let parents: [Int?]
    private var counts: [Int: Int] = [:]

    init(_ feeds: [Feed], entities: (Feed) -> Set<Int>) {
        provided = feeds.map(entities)
        parents = feeds.map { $0.forEach?.entity }
        for entity in provided.joined() { counts[entity, default: 0] += 1 }
    }

    /// Whether no other feed is left that provides its parent.
    func isFree(_ feed: Int) -> Bool {
        guard let parent = parents[feed] else { return true }
        return counts[parent, default: 0] == (provided[feed].contains(parent) ? 1 : 0)
    }

    mutating func remove(_ feed: Int) {
        for entity in provided[feed] { counts[entity, default: 0] -= 1 }
    }
}

extension Feed {
    func fillsParent(of child: Feed) -> Bool {
        child.forEach.map { policy.entities.contains($0.entity) } == true && name != child.name
    }

    fileprivate var listedEntities: Set<Int> { Set(mapping.loads.map { mapping.maps[$0.map].entity }) }
}
