import SyncdModel

/// The end of a transaction.
extension Graph {
    /// Brings the cache into line with the claims and links.
    func settle(rejecter: Resolver.Rejecter = Resolver.Rejecter()) throws {
        while true {
            do {
                let resolver = Resolver(self, rejecter: rejecter)
                let judged = try resolver.resolve()
                return try Projection(resolver).write(judged)
            } catch let misplaced as References.Misplaced {
                // An alias never goes back to a row that it has been followed to.
                for (alias, target) in misplaced.pointers {
                    changes.aliases.add(alias)
                    if changes.followed[alias]?.last != target { changes.followed[alias, default: []].append(target) }
                }
                var rekeying = Rekeying(self)
                try rekeying.follow(misplaced.targets)
            }
        }
    }

    /// Writes what is still in memory, moves the version if a row has changed, and forgets old deletions.
    func close(history: Duration, occasion: Chronicle.Occasion = .change) throws {
        try flushBookkeeping()
        let chronicle = Chronicle(connection: connection, catalog: catalog, now: now, occasion: occasion)
        let time = try chronicle.record(difference(of:))
        try forgetDeletions(before: now - history.microseconds)
        try purgeDisused()
        if journal.hasChanges { try advanceVersion(at: time) }
        try state.save(to: connection)
    }

    func flushBookkeeping() throws {
        let feeds = FeedTable(connection)
        for (feed, change) in listedChanges where change != 0 { try feeds.add(listed: change, to: feed) }
        for feed in forgetfulFeeds { try feedsWithParts.contains(feed) ? feeds.interrupt(feed) : feeds.outdate(feed) }
        try digests.flush()
    }

    /// Deletes the absent nodes that no claim, link or follower needs.
    func purgeDisused() throws {
        for id in disused.drain() where try !journal.wasVisible(id) && nodes.exists(id) {
            let node = try nodes.load(id)
            guard let key = node.key, node.claims.isEmpty else { continue }
            let isNamed = try shape.entities[node.entity].incoming.contains { end in
                try links(end).leads(to: id) || key.first == aliasMark && links(end).target(ofAlias: id) != nil
            }
            if !isNamed { try nodes.purge(id, horizon: state.horizon) }
        }
    }
}
