import SyncdModel

/// A row's claims, and the attributes that result from them (rules 7 and 8).
extension Graph {
    /// The node as it would be after the departures being tried.
    func current(_ id: Int) throws -> Node {
        var node = try nodes.load(id)
        try bringUpToDate(&node)
        return node
    }

    /// Whether some feed sends the row. A `for_each` feed's own records keep no parent alive (rule 9).
    func isSent(_ node: Node, ignoring feed: Int? = nil) throws -> Bool {
        try node.claims.contains { try $0.isSent && $0.feed != feed && !isEcho($0, of: node) }
    }

    func isEcho(_ claim: Claim, of node: Node) throws -> Bool {
        guard parentEntities[claim.feed] == node.entity else { return false }
        return try parts.exists(feed: claim.feed, key: keyValues(of: node).encoded)
    }

    /// Call this before a claim is added, dropped or hidden: the row may be the only copy of its values.
    func loadValues(_ node: inout Node) throws {
        guard node.isVisible, node.claims.count == 1, node.claims[0].values == nil else { return }
        let entity = shape.entities[node.entity]
        let row = try rows(node.entity).load(node.id)
        var values = [Value](repeating: .null, count: entity.attributeCount)
        for (offset, attribute) in entity.attributes.enumerated() where node.claims[0].given.contains(attribute) {
            values[attribute] = row[entity.keyCount + offset]
        }
        node.claims[0].values = values
    }

    /// The value from the shown claim that wins, else the default.
    func value(of attribute: Int, in node: Node) -> Value {
        var best: Claim?
        for claim in node.claims where claim.isShown && claim.given.contains(attribute) && claim.values != nil {
            if best.map({ loses($0, to: claim, in: node) }) ?? true { best = claim }
        }
        return best?.values?[attribute] ?? shape.entities[node.entity].defaults[attribute]
    }

    /// The newer `version` wins, and otherwise the record that changed last.
    func loses(_ claim: Claim, to other: Claim, in node: Node) -> Bool {
        isOlder(claim, than: other, in: node) || claim.stamp < other.stamp && !isOlder(other, than: claim, in: node)
    }

    private func isOlder(_ claim: Claim, than other: Claim, in node: Node) -> Bool {
        guard let version = shape.entities[node.entity].definition.version, let own = claim.values,
            let others = other.values
        else { return false }
        return own[version].isOlder(than: others[version])
    }

    /// The row that the node's claims make, but for its to-ones outside the key.
    func keyAndAttributes(of node: Node) throws -> [Value] {
        try keyValues(of: node) + shape.entities[node.entity].attributes.map { value(of: $0, in: node) }
    }

    func save(_ node: Node) throws {
        var node = node
        if try !node.isVisible && isSent(node) {
            node.state.insert(.held)
        } else {
            node.state.subtract([.held, .duplicate])
        }
        try nodes.save(node)
    }

    /// Makes the row's attributes follow its claims, whose values must be loaded.
    func writeAttributes(of node: Node) throws {
        let entity = shape.entities[node.entity]
        let before = try rows(node.entity).load(node.id)
        var after = before
        for (offset, attribute) in entity.attributes.enumerated() {
            after[entity.keyCount + offset] = value(of: attribute, in: node)
        }
        try update(node.id, of: entity, from: before, to: after)
    }

    func update(_ id: Int, of entity: EntityShape, from before: [Value], to after: [Value]) throws {
        let changed = before.indices.filter { before[$0] != after[$0] }
        guard !changed.isEmpty else { return }
        try rows(entity.index).update(id, columns: changed, from: after)
        try journal.noteUpdated(id, entity: entity.index)
        try watch.note(id, entity: entity.index, columns: changed)
        if entity.unique.contains(where: { $0.contains(where: changed.contains) }) {
            uniqueChanges.note(id, entity: entity.index, former: journal.isNew(id) ? nil : before)
        }
    }

    /// Stores which claims are sent and shown, and makes the links and attributes follow.
    func settleClaims(_ node: inout Node) throws {
        try loadValues(&node)
        try bringUpToDate(&node)
        for claim in node.claims where !claim.isSent { leftovers.append(ClaimID(node: node.id, feed: claim.feed)) }
        if node.isVisible {
            try syncLinks(of: node)
            try writeAttributes(of: node)
        }
        try save(node)
    }

    /// Removes a claim, with its links and all else that is kept for it. The caller saves the node.
    func dropClaim(of feed: Int, from node: inout Node) throws {
        guard let index = node.claimIndex(feed) else { return }
        try loadValues(&node)
        let claim = node.claims.remove(at: index)
        for end in shape.entities[node.entity].ends where claim.given.contains(end.field) {
            for link in try links(end).from(node.id) where link.feed == feed { try remove(link, at: end) }
        }
        try forget(claim, of: node.id)
        if !node.isVisible, node.claims.isEmpty { disused.add(node.id) }
    }

    /// Takes a claim out of its feed's digests and lists.
    func forget(_ claim: Claim, of node: Int) throws {
        let id = ClaimID(node: node, feed: claim.feed)
        try digests.edit(id) { $0 = nil }
        guard claim.isListed else { return }
        listedChanges[claim.feed, default: 0] -= 1
        if feedsWithParts.contains(claim.feed) { try parts.unlistEverywhere(id) }
    }

    func bringUpToDate(_ node: inout Node) throws {
        if !unsent.isEmpty {
            for index in node.claims.indices
            where unsent.contains(ClaimID(node: node.id, feed: node.claims[index].feed)) {
                node.claims[index].flags.remove(.sent)
            }
        }
        // A row that stays unsent keeps its fields and links (rules 16 and 17).
        guard try !node.isVisible || isSent(node) else { return }
        for index in node.claims.indices {
            let flags = node.claims[index].flags
            let isOutdone =
                flags.contains(.stale)
                && node.claims.contains { $0.isSent && isOlder(node.claims[index], than: $0, in: node) }
            let isShown = flags.contains(.sent) && !isOutdone
            node.claims[index].flags = isShown ? flags.union(.shown) : flags.subtracting(.shown)
        }
    }
}
