import SyncdModel

/// Letting rows in. Every row that might enter is let in on trust, and `Departures` then strikes out those that
/// lack something. Admitting only rows whose needs are met would never let in rows that wait for each other.
extension Graph {
    /// Feeds can contradict themselves so that a row belongs in the cache only if it is not there. It then stays out.
    private static let refusalLimit = 3

    func admit() throws {
        var passed: Set<Int> = []
        while pending.mayAdmit || uniqueChanges.hasAliasWork {
            while let claim = pending.revivals.popLast() { try revive(claim) }
            while let id = pending.arrivals.pop() {
                try checkCancellation()
                guard try !journal.isVisible(id), refusals[id, default: 0] < Self.refusalLimit else { continue }
                var node = try nodes.load(id)
                if node.claims.contains(where: \.isSent) {
                    try enter(&node)
                } else if passed.insert(id).inserted {
                    pending.arrivals.add(contentsOf: try heldRows(behind: node))
                }
            }
            try queueRivals()
            try resolveAliases()
        }
    }

    /// Takes a claim for sent, until the next round finds that no sent record encloses it.
    func assumeSent(_ index: Int, in node: inout Node) throws {
        let feed = node.claims[index].feed
        node.claims[index].flags.insert(.sent)
        pending.suspects.append(ClaimID(node: node.id, feed: feed))
        try review(node.id)
        guard node.isVisible else { return }
        pending.unsettled.add(node.id)
        pending.revivals += try nested(in: node, feed: feed).map { ClaimID(node: $0, feed: feed) }
        // Its statements will count from now on, which may be what a held row was waiting for.
        for id in try rowsRelying(on: node) { try review(id) }
    }

    /// The rows whose required relationship may be met by nothing but this row's statement.
    func rowsRelying(on node: Node) throws -> [Int] {
        try shape.entities[node.entity].ends.filter { shape.inverse(of: $0)?.isRequired == true }
            .flatMap { try links($0).from(node.id).map(\.target) }
    }

    /// The absent rows that may gain from what has happened to a node which cannot enter by itself: those that it
    /// is nested in, which may be waiting for it, or those with the `unique` value that it stands for.
    private func heldRows(behind node: Node) throws -> [Int] {
        if let key = node.key, key.withSlice(\.isAliasKey) { return try heldRows(of: node.entity, withAlias: key) }
        return try node.claims.flatMap { try enclosers(of: ClaimID(node: node.id, feed: $0.feed)).map(\.node) }
    }

    private func revive(_ claim: ClaimID) throws {
        var node = try nodes.load(claim.node)
        guard let index = node.claimIndex(claim.feed), !node.claims[index].isSent else { return }
        try assumeSent(index, in: &node)
        try save(node)
    }

    private func enter(_ node: inout Node) throws {
        let entity = shape.entities[node.entity]
        try bringUpToDate(&node)
        var values = try keyAndAttributes(of: node)
        values += repeatElement(.null, count: entity.columns.count - values.count)
        try rows(node.entity).insert(node.id, values: values)
        try journal.noteInserted(node.id, entity: node.entity)
        node.key = nil
        node.state.formUnion(pasts.removeValue(forKey: node.id) ?? [])
        try save(node)
        try syncLinks(of: node)
        try willChangePresence(of: node, isEntering: true)
        if !entity.unique.isEmpty { uniqueChanges.note(node.id, entity: node.entity, former: nil) }
        newcomers.insert(node.id)
        pending.doubts.add(node.id)
        for claim in node.claims where claim.isSent {
            pending.revivals += try nested(in: node, feed: claim.feed).map { ClaimID(node: $0, feed: claim.feed) }
        }
    }
}
