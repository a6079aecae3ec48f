extension [Feed] {
    /// In the order of the configuration, except that a `for_each` comes after the feeds that fill its parent.
    /// Where feeds fill each other's parents, one that only nests the parent or links to it gives way.
    var parentsFirst: [Feed] {
        var rest = self
        var ordered: [Feed] = []
        func firstThatWaits(forNo isParent: (Feed, Feed) -> Bool) -> Int? {
            rest.firstIndex { child in child.forEach == nil || !rest.contains { isParent($0, child) } }
        }
        while !rest.isEmpty {
            let next =
                firstThatWaits { $0.fillsParent(of: $1) }
                ?? firstThatWaits { $0.fillsParent(of: $1) && $0.listsParent(of: $1) }
            ordered.append(rest.remove(at: next ?? 0))
        }
        return ordered
    }
}

extension Feed {
    func fillsParent(of child: Feed) -> Bool {
        child.forEach.map { policy.entities.contains($0.entity) } == true && name != child.name
    }

    fileprivate func listsParent(of child: Feed) -> Bool {
        mapping.loads.contains { mapping.maps[$0.map].entity == child.forEach?.entity }
    }
}
