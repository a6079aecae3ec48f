/// Changing a statement of a link, and queueing all that depends on it.
extension Graph {
    func add(_ link: Link, at end: End) throws {
        try willChange(link, at: end)
        try links(end).write(link)
    }

    func remove(_ link: Link, at end: End) throws {
        try willChange(link, at: end)
        try links(end).delete(link)
        if link.isNested { pending.brokenNestings.append((end, link)) }
        if try !journal.isVisible(link.target) { disused.add(link.target) }
        if let alias = link.alias { disused.add(alias) }
    }

    /// Replaces what one feed states for one relationship of a row, writing only the difference.
    /// Gives whether there was any.
    func replaceLinks(of node: Node, at end: End, feed: Int, with stated: [Link]) throws -> Bool {
        var old: [Int: Link] = [:]
        for link in try links(end).from(node.id) where link.feed == feed { old[link.alias ?? link.target] = link }
        var added: [Link] = []
        for var link in stated {
            guard let before = old.removeValue(forKey: link.alias ?? link.target) else {
                added.append(link)
                continue
            }
            (link.target, link.since) = (before.target, before.since)
            guard link != before else { continue }
            added.append(link)
            if before.isNested, !link.isNested { pending.brokenNestings.append((end, before)) }
        }
        for link in old.values.sorted(by: { $0.target < $1.target }) { try remove(link, at: end) }
        for link in added {
            try add(link, at: end)
            if link.isNested, link.target < firstFreshNode {
                pending.revivals.append(ClaimID(node: link.target, feed: feed))
            }
            if let alias = link.alias { uniqueChanges.aliases.add(alias) }
        }
        let differs = !added.isEmpty || !old.isEmpty
        if differs, end.keepsDeletedKey { linkChanges.restated.insert(RowEnd(node.id, end)) }
        return differs
    }

    /// Makes each statement's `hidden` follow its claim.
    func syncLinks(of node: Node) throws {
        for end in shape.entities[node.entity].ends where node.claims.contains(where: { $0.given.contains(end.field) })
        {
            for before in try links(end).from(node.id) {
                let claim = node.claim(before.feed)
                var link = before
                if claim?.isSent == true { link.flags.remove(.ended) }
                if link.isShown(by: claim) { link.flags.remove(.hidden) } else { link.flags.insert(.hidden) }
                if link != before {
                    try add(link, at: end)
                    if link.isNested, link.isHidden, !before.isHidden { pending.brokenNestings.append((end, link)) }
                } else if let inverse = shape.inverse(of: end), !inverse.isToMany {
                    // Among parents that name one child, a sent one wins.
                    linkChanges.toOnes.add(RowEnd(link.target, inverse))
                }
            }
        }
    }

    /// The nested links of one claim.
    func nested(in node: Node, feed: Int) throws -> [Int] {
        guard let claim = node.claim(feed) else { return [] }
        return try shape.entities[node.entity].ends.filter { claim.given.contains($0.field) }.flatMap { end in
            try links(end).from(node.id).filter { $0.isNested && $0.feed == feed }.map(\.target)
        }
    }

    /// The nested links, of any feed, that lead to a node.
    func enclosures(of id: Int, entity: Int) throws -> [(end: End, link: Link)] {
        try shape.entities[entity].incoming.flatMap { end in try links(end).to(id).filter(\.isNested).map { (end, $0) }
        }
    }

    /// Queues what depends on a row that has just entered, or is about to leave.
    func willChangePresence(of node: Node, isEntering: Bool) throws {
        let entity = shape.entities[node.entity]
        for end in entity.ends {
            if isEntering, !end.isToMany { linkChanges.toOnes.add(RowEnd(node.id, end)) }
            if end.isOneToOne { pending.contested.add(RowEnd(node.id, end)) }
            guard node.claims.contains(where: { $0.given.contains(end.field) }) else { continue }
            for link in try links(end).from(node.id) where !link.isHidden && leaving[link.target] == nil {
                if end.isPairwise { try notePair(link, at: end) }
                if !isEntering, link.isNested { pending.brokenNestings.append((end, link)) }
                try touchTarget(of: link, at: end)
            }
        }
        for end in entity.incoming {
            if isEntering, end.keepsDeletedKey {
                let columns = shape.entities[end.entity].columns(of: .relationship(end.index))
                let naming = try rows(end.entity).find(keyValues(of: node), in: columns)
                linkChanges.toOnes.add(contentsOf: naming.map { RowEnd($0, end) })
            }
            for link in try links(end).to(node.id) where leaving[link.source] == nil {
                if try journal.isVisible(link.source) {
                    guard !link.isHidden else { continue }
                    if end.isPairwise { try notePair(link, at: end) }
                    if !end.isToMany { linkChanges.toOnes.add(RowEnd(link.source, end)) }
                    if end.canHold { pending.doubts.add(link.source) }
                } else if isEntering, end.canHold {
                    pending.arrivals.add(link.source)
                }
            }
        }
    }

    /// Queues a to-one whose statements are the same, but whose winner may not be.
    func reconsider(_ end: End, of id: Int) throws {
        linkChanges.toOnes.add(RowEnd(id, end))
        guard end.isOneToOne else { return }
        pending.contested.add(RowEnd(id, end))
        for link in try links(end).from(id) { try touchTarget(of: link, at: end) }
    }

    func touchTarget(of link: Link, at end: End) throws {
        guard let inverse = shape.inverse(of: end) else { return }
        if !inverse.isToMany { linkChanges.toOnes.add(RowEnd(link.target, inverse)) }
        if inverse.isOneToOne { pending.contested.add(RowEnd(link.target, inverse)) }
        if inverse.isRequired { try review(link.target) }
        if inverse.isBounded { linkChanges.bounded.add(RowEnd(link.target, inverse)) }
    }

    private func willChange(_ link: Link, at end: End) throws {
        guard try journal.isVisible(link.source) else { return }
        if end.isPairwise { try notePair(link, at: end) }
        if end.isOrdered { try noteOrder(of: link.source, at: end) }
        if !end.isToMany { linkChanges.toOnes.add(RowEnd(link.source, end)) }
        if end.isOneToOne { pending.contested.add(RowEnd(link.source, end)) }
        if end.canHold { pending.doubts.add(link.source) }
        try touchTarget(of: link, at: end)
    }
}
