/// What follows when a record no longer encloses another, and clearing away what nothing needs.
extension Graph {
    func followBrokenNestings() throws {
        let broken = pending.brokenNestings
        pending.brokenNestings = []
        for (end, link) in broken {
            let claim = ClaimID(node: link.target, feed: link.feed)
            var node = try nodes.load(link.target)
            pending.suspects.append(claim)
            leftovers.append(claim)
            guard node.isVisible else { continue }
            pending.doubts.add(node.id)
            if end.relationship.ownsNested, node.state.insert(.wasOwned).inserted { try save(node) }
            // A child's own way back would otherwise keep the link for good. It counts on while the child is sent.
            guard let inverse = shape.inverse(of: end), !inverse.isKey,
                var back = try links(inverse).link(from: node.id, to: link.source, feed: link.feed),
                try !journal.isVisible(link.source)
                    || links(end).link(from: link.source, to: node.id, feed: link.feed)?.isHidden != false
            else { continue }
            back.flags.insert(.ended)
            try links(inverse).write(back)
            pending.unsettled.add(node.id)
        }
    }

    /// Drops the unsent claims that are neither shown nor nested in a claim that stays. One under a held row stays,
    /// because the feed may never send it again.
    func dropLeftovers() throws {
        let suspects = leftovers
        leftovers = []
        let dropped = try unsupported(
            among: suspects,
            isAtRisk: { id in
                let node = try nodes.load(id.node)
                return node.claim(id.feed).map { !$0.isSent && !(node.isVisible && $0.isShown) } ?? false
            },
            dependents: { id in
                try nested(in: nodes.load(id.node), feed: id.feed).map { ClaimID(node: $0, feed: id.feed) }
            },
            supporters: enclosers, supports: { _ in true })
        for id in dropped {
            try checkCancellation()
            var node = try nodes.load(id.node)
            try dropClaim(of: id.feed, from: &node)
            try save(node)
        }
    }

    /// The claims of the same feed that have this one nested in them.
    func enclosers(of claim: ClaimID) throws -> [ClaimID] {
        try enclosures(of: claim.node, entity: nodes.load(claim.node).entity).filter { $0.link.feed == claim.feed }
            .map { ClaimID(node: $0.link.source, feed: claim.feed) }
    }

    /// Deletes the absent nodes that no claim, link or follower needs.
    func purgeDisused() throws {
        for id in disused.drain() where try !journal.wasVisible(id) && nodes.exists(id) {
            let node = try nodes.load(id)
            guard let key = node.key, node.claims.isEmpty else { continue }
            let isAlias = key.withSlice(\.isAliasKey)
            let isNamed = try shape.entities[node.entity].incoming.contains { end in
                try links(end).leads(to: id) || isAlias && !links(end).through(alias: id).isEmpty
            }
            if !isNamed { try nodes.purge(id, horizon: state.horizon) }
        }
    }
}
