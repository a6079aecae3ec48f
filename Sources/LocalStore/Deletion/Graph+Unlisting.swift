extension Graph {
    /// The feed stops listing a row, which then goes unless a feed still sends it (rule 9). With `keepingRow` it
    /// stays, as a nested row stays unsent.
    func unlist(_ id: Int, feed: Int, keepingRow: Bool = false) throws {
        try checkCancellation()
        var node = try nodes.load(id)
        guard let index = node.claimIndex(feed), node.claims[index].isListed else { return }
        if shape.entities[node.entity].isUnrelated, node.isVisible, node.claims.count == 1, !keepingRow,
            !feedsWithParts.contains(feed)
        {
            // Nothing else can bear on this row or depend on it, and its values need not be read.
            node.claims[0].values = []
            try removeRow(&node, cause: .unlisted)
            try dropClaim(of: feed, from: &node)
            return try save(node)
        }
        node.claims[index].flags.remove(.listed)
        if try node.isVisible && !keepingRow && !isEcho(node.claims[index], of: node) { node.state.insert(.wasListed) }
        listedChanges[feed, default: 0] -= 1
        let claim = ClaimID(node: id, feed: feed)
        try digests.edit(claim) { slot in
            slot?.isListed = false
            slot?.isMissed = false
        }
        pending.suspects.append(claim)
        try save(node)
    }
}
