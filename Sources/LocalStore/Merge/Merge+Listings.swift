import SyncdModel

/// Which rows the feed has stopped listing (rules 3 and 9), and its checkpoints.
extension Merge {
    /// Saves the parts, and gives the nodes that the feed no longer lists.
    func updateListings() throws -> [Int] {
        var candidates = Worklist<Int>()
        // What the store did not take, or kept in doubt, may be settled by a later refresh, so it must come again.
        let isUnsettled = !rejections.isEmpty || hasSetAside || !spool.unreadEntities.isEmpty
        for listing in intake.listings {
            var checkpoint = listing.part.checkpoint
            if isUnsettled || listing.isUnstable { checkpoint.validators = [] }
            if listing.isUnstable, let cursor = listing.part.cursorIfUnstable { checkpoint.cursor = cursor }
            let known = storedParts[listing.part.id].flatMap { $0.checkpoint == checkpoint ? $0.id : nil }
            let part = try known ?? graph.parts.save(checkpoint, feed: feed.id, key: listing.part.id)
            if listing.isUnstable, problems.count < Problem.reportLimit {
                problems.append(unstableProblem(listing.part))
            }
            if parentEntity != nil { candidates.add(contentsOf: try update(listing, part: part)) }
        }
        let current = Set(intake.listings.map(\.part.id))
        formerParts = storedParts.filter { !current.contains($0.key) }.map { ($0.key, $0.value.id) }.sorted {
            $0.1 < $1.1
        }
        guard parentEntity != nil else { return try intake.listings.first.map(unlisted) ?? [] }
        if !policy.prunes { formerParts = [] }
        for part in formerParts {
            for listing in try graph.parts.listings(part: part.id) {
                try graph.parts.unlist(listing.node, part: part.id)
                candidates.add(listing.node)
            }
        }
        try distrustSharingParts()
        return try candidates.items.filter { try !graph.parts.isListed(ClaimID(node: $0, feed: feed.id)) }
    }

    /// A feed has one claim on a row, made of the records of all the parents that list it. So those parents must all
    /// send theirs each time, and never a 304.
    private func distrustSharingParts() throws {
        var checked: Set<UInt32> = []
        var sharing: Set<Int> = []
        for mention in intake.listings.lazy.flatMap(\.mentions) where checked.insert(mention.entry).inserted {
            let parts = try graph.parts.listing(
                ClaimID(node: intake.table.entries[Int(mention.entry)].slot.node, feed: feed.id))
            if parts.count > 1 { sharing.formUnion(parts) }
        }
        for part in sharing { try graph.parts.voidValidators(part) }
    }

    /// A row that is no longer a parent may now be sent by this feed's own records.
    func dropFormerParts() throws {
        for part in formerParts {
            try graph.parts.delete(part.id)
            guard let parentEntity, [Value](encoded: part.key).count == shape.entities[parentEntity].keyCount,
                let id = try part.key.withSlice({ try graph.find(entity: parentEntity, key: $0) })
            else { continue }
            try graph.review(id)
            graph.pending.unsettled.add(id)
        }
    }

    private func unlisted(by listing: Intake.Listing) throws -> [Int] {
        let prunes = policy.prunes && listing.part.coverage == .complete
        var unlisted: [Int] = []
        for entry in intake.table.entries {
            let claim = ClaimID(node: entry.slot.node, feed: feed.id)
            if entry.flags.contains(.tombstoned) {
                if entry.slot.isListed || entry.flags.contains(.listed) { unlisted.append(claim.node) }
            } else if !entry.flags.isDisjoint(with: [.listed, .rejectedWhileListed]) {
                if entry.slot.isMissed { try graph.digests.edit(claim) { $0?.isMissed = false } }
            } else if prunes, entry.slot.isListed, try !isUnread(claim.node) {
                if listing.isUnstable, !entry.slot.isMissed {
                    try graph.digests.edit(claim) { $0?.isMissed = true }
                } else {
                    unlisted.append(claim.node)
                }
            }
        }
        return unlisted
    }

    /// Brings one parent's list up to date, and gives the nodes that have left it.
    private func update(_ listing: Intake.Listing, part: Int) throws -> [Int] {
        let prunes = policy.prunes && listing.part.coverage == .complete
        let stored = prunes ? try graph.parts.listings(part: part) : []
        var unmentioned = Dictionary(uniqueKeysWithValues: stored)
        var left: [Int] = []
        for (index, kind) in listing.mentions {
            let entry = intake.table.entries[Int(index)]
            guard !entry.flags.isDisjoint(with: [.claimed, .seen]) else { continue }
            let node = entry.slot.node
            let wasMissed = unmentioned.removeValue(forKey: node)
            if kind == .tombstone {
                try graph.parts.unlist(node, part: part)
                if entry.slot.isListed || entry.flags.contains(.listed) { left.append(node) }
            } else if wasMissed == true || wasMissed == nil && kind == .record {
                try graph.parts.list(node, part: part)
            }
        }
        for (node, wasMissed) in stored where try unmentioned[node] != nil && !isUnread(node) {
            if listing.isUnstable, !wasMissed {
                try graph.parts.list(node, part: part, isMissed: true)
            } else {
                try graph.parts.unlist(node, part: part)
                left.append(node)
            }
        }
        return left
    }

    private func isUnread(_ node: Int) throws -> Bool {
        try !spool.unreadEntities.isEmpty && spool.unreadEntities.contains(graph.nodes.load(node).entity)
    }

    private func unstableProblem(_ part: Part) -> Problem {
        let parent = parentEntity.map { " of \(shape.entities[$0].name) \([Value](encoded: part.id).described)" }
        return Problem(
            code: "unstable_pages",
            message: "the pages\(parent ?? "") shifted while they were read, so a row that they lack stays until "
                + "the next pass lacks it too")
    }
}
