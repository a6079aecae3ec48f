/// Where resolving starts: the rows that `Changes` names, and those that no change of a claim would point to.
struct Seeds {
    let region: Region
    let kept: Kept
    let references: References

    private var graph: Graph { region.graph }

    /// Gives the rows whose links have changed, those whose claims have, and the claims that may be said differently.
    func take() throws -> (relinked: [Row], edited: [Row], claims: [ClaimID]) {
        let changes = graph.changes
        var claims = changes.claims.items
        // What the cascades reach is settled before any row has lost a claim.
        var edited = try reach(of: changes.deleted)
        for row in edited {
            row.cause = .deleted
            claims += try Said(region: region).forget(row)
        }
        for (claim, keepsRow) in changes.unlisted {
            let row = try region[claim.node]
            if let index = row.claimIndex(claim.feed) { row.claims[index].flags.remove(.listed) }
            if row.isPresent, !keepsRow { row.state.insert(.wasListed) }
            claims.append(claim)
        }
        var relinked = claims.map(\.node) + changes.relinked.items
        for (end, link, isWithdrawn) in changes.unnested {
            let row = try region[link.target]
            guard row.isPresent else { continue }
            relinked.append(row.id)
            if end.relationship.ownsNested { row.state.insert(.wasOwned) }
            if isWithdrawn { try kept.endWayBack(from: row, to: link.source, at: end, feed: link.feed) }
        }
        for (entity, first) in changes.written.sorted(by: { $0.key < $1.key }) {
            relinked += try rowsAffected(byWriting: region.shape.entities[entity], from: first)
        }
        let expired = try graph.expiredRows()
        relinked += expired
        relinked += try struckRows(near: expired.isEmpty ? changes.entities : nil)
        edited += try changes.edited.items.map { try region[$0] }
        return (try relinked.map { try region[$0] }, edited, claims)
    }

    /// The rows of a batch delete, and all that their cascades reach (rule 18).
    private func reach(of roots: [Int]) throws -> [Row] {
        let relations = Relations(region)
        var reached = Worklist<Int>()
        reached.add(contentsOf: roots)
        var rows: [Row] = []
        while rows.count < reached.items.count {
            try graph.checkCancellation()
            let row = try region[reached.items[rows.count]]
            rows.append(row)
            for end in row.entity.ends where end.rule == .cascade {
                reached.add(contentsOf: try relations.related(to: row, at: end).map(\.id))
            }
        }
        return rows
    }

    /// Rows written in bulk are not read back. The tables tell which of them share a `unique` value, and which older
    /// rows have kept one of their keys under `no_action`: that is no link unless a feed says so.
    private func rowsAffected(byWriting entity: EntityShape, from first: Int) throws -> [Int] {
        try references.noteWritten(entity, from: first)
        let table = graph.rows(entity.index)
        var ids = try entity.unique.flatMap { try table.ids(from: first, sharing: $0) }
        for end in entity.incoming where end.keepsDeletedKey {
            guard case .columns(let own, let key) = region.shape.layout.join(end.entity, end.index) else { continue }
            let (sources, targets) = (region.shape.layout.table(end.entity), region.shape.layout.table(end.target))
            let matches = zip(own, key).map { "s.\($0) = t.\($1)" }.joined(separator: " AND ")
            let sql = """
                SELECT s.rowid FROM \(targets) AS t CROSS JOIN \(sources) AS s
                WHERE t.rowid >= ?1 AND +s.rowid < ?1 AND \(matches)
                """
            ids += try graph.connection.cached(sql).with(first).map { $0.int(0) }
        }
        return ids
    }

    /// Nothing leads from a winner to the rows that lost to it. So they all get another try, unless no chain of
    /// relationships joins their feed to the `entities` that have changed.
    private func struckRows(near entities: Set<Int>?) throws -> [Int] {
        var near = graph.recursingFeeds.isEmpty ? entities : nil
        while let known = near {
            let ends = region.shape.ends.filter { known.contains($0.entity) != known.contains($0.target) }
            if ends.isEmpty { break }
            near = known.union(ends.flatMap { [$0.entity, $0.target] })
        }
        let kinds: [Node.State] = [[.held, .struck], [.denied, .struck]]
        return try kinds.flatMap { try graph.nodes.waiting($0, sentFor: near) }
    }
}
