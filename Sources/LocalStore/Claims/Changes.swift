/// What has been written to the claims and links in this transaction, and so where `Resolver` starts.
struct Changes {
    /// Rows with a claim that has changed.
    var edited = Worklist<Int>()
    /// Rows at either end of a link that has changed.
    var relinked = Worklist<Int>()
    /// Claims that may have begun or ceased to be said, or sent.
    var claims = Worklist<ClaimID>()
    /// Claims that are no longer listed. Their nodes still have the flag.
    var unlisted: [(claim: ClaimID, keepsRow: Bool)] = []
    /// Links that were nested, and have been withdrawn or made references.
    var unnested: [(end: End, link: Link, isWithdrawn: Bool)] = []
    /// The aliases of new references `by` a value.
    var aliases = Worklist<Int>()
    /// To-ones under `no_action` whose own statement has changed, and so let go of a deleted row's key.
    var restated: Set<RowEnd> = []
    /// By entity, the first of the rows that went into its table in bulk.
    var written: [Int: Int] = [:]
    /// The rows that `syncd delete` names.
    var deleted: [Int] = []
    /// For the aliases that `Rekeying` has followed, the rows that it has followed them to, in order.
    var followed: [Int: [Int]] = [:]
    /// The entities that all this is among. Nil if it can be any.
    var entities: Set<Int>?

    var isEmpty: Bool { edited.isEmpty && relinked.isEmpty && claims.isEmpty && unlisted.isEmpty && deleted.isEmpty }
}

/// Changing what a feed states and lists, and noting it in `changes`.
extension Graph {
    /// Replaces what one feed states for one relationship of a row, writing only the difference.
    /// Gives whether there was any.
    func replaceLinks(of id: Int, at end: End, feed: Int, with stated: [Link]) throws -> Bool {
        var old: [Int: Link] = [:]
        for link in try links(end).from(id) where link.feed == feed { old[link.alias ?? link.target] = link }
        var added: [Link] = []
        for var link in stated {
            guard let before = old.removeValue(forKey: link.alias ?? link.target) else {
                added.append(link)
                try note(link, at: end)
                continue
            }
            (link.target, link.since) = (before.target, before.since)
            if link.flags.contains(.superseded) == before.flags.contains(.superseded) {
                link.flags = link.flags.subtracting(.hidden).union(before.flags.intersection([.hidden, .ended]))
            }
            if link != before { added.append(link) }
            guard link.flags != before.flags else { continue }
            try note(before, at: end)
            try note(link, at: end)
            if before.isNested, !link.isNested { changes.unnested.append((end, before, false)) }
        }
        for link in old.values.sorted(by: { $0.target < $1.target }) { try withdraw(link, at: end) }
        for link in added { try write(link, at: end) }
        let differs = !added.isEmpty || !old.isEmpty
        if differs, end.keepsDeletedKey { changes.restated.insert(RowEnd(id, end)) }
        return differs
    }

    func add(_ link: Link, at end: End) throws {
        try note(link, at: end)
        try write(link, at: end)
    }

    func withdraw(_ link: Link, at end: End) throws {
        try note(link, at: end)
        if link.isNested { changes.unnested.append((end, link, true)) }
        try remove(link, at: end)
    }

    /// Notes what a new or withdrawn statement bears on at its far end.
    func noteTarget(of link: Link, at end: End) throws {
        if let alias = link.alias { changes.aliases.add(alias) }
        if link.isNested, link.target < firstFreshNode {
            changes.claims.add(ClaimID(node: link.target, feed: link.feed))
        }
        let inverse = shape.inverse(of: end)
        if try inverse?.isToMany == false || inverse?.isRequired == true || hasDenied {
            changes.relinked.add(link.target)
        }
    }

    /// The feed stops listing a row, which then goes unless a feed still sends it (rule 9). With `keepingRow` it
    /// stays, as a nested row stays unsent.
    func unlist(_ id: Int, feed: Int, keepingRow: Bool = false) throws {
        try checkCancellation()
        let node = try nodes.load(id)
        guard node.claim(feed)?.isListed == true else { return }
        if shape.entities[node.entity].isUnrelated, node.isVisible, node.claims.count == 1, !keepingRow,
            !feedsWithParts.contains(feed), !recursingFeeds.values.contains(node.entity)
        {
            return try removeUnrelated(node)
        }
        listedChanges[feed, default: 0] -= 1
        let claim = ClaimID(node: id, feed: feed)
        try digests.edit(claim) { slot in
            slot?.isListed = false
            slot?.isMissed = false
        }
        changes.unlisted.append((claim, try keepingRow || isOwnParent(node, of: feed)))
    }

    /// Takes a claim that is being dropped out of its feed's digests and lists.
    func forget(_ claim: Claim, of node: Int) throws {
        let id = ClaimID(node: node, feed: claim.feed)
        try digests.edit(id) { $0 = nil }
        guard claim.isListed else { return }
        listedChanges[claim.feed, default: 0] -= 1
        if feedsWithParts.contains(claim.feed) { try parts.unlistEverywhere(id) }
    }

    private func note(_ link: Link, at end: End) throws {
        if try !end.isToMany || end.isRequired || hasDenied { changes.relinked.add(link.source) }
        try noteTarget(of: link, at: end)
    }
}
