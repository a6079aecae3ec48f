import SyncdModel

/// Which rows the feed has stopped listing (rules 3 and 9), and its checkpoints.
extension Merge {
    /// Saves the parts, and gives the nodes that the feed no longer lists.
    func updateListings() throws -> [Int] {
        var candidates = Worklist<Int>()
        var current = spool.keptParts
        for (index, listing) in intake.listings.enumerated() {
            let part = spool.parts[index].part
            let row = try save(part, as: listing, start: index == 0 ? 0 : spool.parts[index - 1].end)
            current.append(row)
            if part.coverage == .complete || !listing.mentions.isEmpty { knownSpokenParts?.insert(row) }
            if listing.isUnstable, problems.count < Problem.reportLimit { problems.append(unstableProblem(part)) }
            if policy.hasParts { candidates.add(contentsOf: try update(listing, of: part, row: row)) }
        }
        let stored = try graph.parts.ids(feed: feed.id)
        formerParts = stored.count == current.count ? [] : Set(stored).subtracting(current).sorted()
        guard policy.hasParts else {
            return try intake.listings.first.map { try unlisted(by: $0, of: spool.parts[0].part) } ?? []
        }
        if !policy.prunes {
            for part in formerParts { try graph.parts.retire(part) }
            formerParts = []
        }
        for part in formerParts {
            for listing in try graph.parts.listings(part: part) {
                try graph.parts.unlist(listing.node, part: part)
                candidates.add(listing.node)
            }
        }
        try distrustSharingParts()
        for node in candidates.items { noteListing(of: node) }
        return try candidates.items.filter { node in
            guard try !graph.parts.listing(ClaimID(node: node, feed: feed.id)).isEmpty else { return true }
            // It may have left those parts too, or have the values of one that it has left.
            for part in try silentParts(listing: node) { try graph.parts.outdate(part) }
            return false
        }
    }

    /// The parts that list the node, and have said nothing in this refresh.
    func silentParts(listing node: Int) throws -> [Int] {
        let spoken = try knownSpokenParts ?? findSpokenParts()
        knownSpokenParts = spoken
        return try graph.parts.listing(ClaimID(node: node, feed: feed.id)).filter { !spoken.contains($0) }
    }

    /// A row that is no longer a parent may now be sent by this feed's own records.
    func dropFormerParts() throws {
        for part in formerParts {
            let key = [Value](encoded: try graph.parts.key(of: part))
            try graph.parts.delete(part)
            guard let parentEntity, case let count = shape.entities[parentEntity].keyCount, key.count >= count,
                let id = try Array(key[..<count]).encoded.withSlice({ try graph.find(entity: parentEntity, key: $0) })
            else { continue }
            graph.changes.edited.add(id)
        }
    }

    /// With `recurse`, whether a listed row is sent depends on which parts list it.
    private func noteListing(of node: Int) {
        guard policy.recurses else { return }
        graph.changes.claims.add(ClaimID(node: node, feed: feed.id))
    }

    private func findSpokenParts() throws -> Set<Int> {
        var rows: Set<Int> = []
        for (listing, (part, _)) in zip(intake.listings, spool.parts)
        where part.coverage == .complete || !listing.mentions.isEmpty {
            if let stored = try graph.parts.find(feed: feed.id, key: part.id) { rows.insert(stored.row) }
        }
        return rows
    }

    /// Gives the part's row. `start` is where it begins in the spool.
    private func save(_ part: Part, as listing: Intake.Listing, start: Int) throws -> Int {
        var (checkpoint, state) = (part.checkpoint, part.state)
        // What the store did not take, or kept in doubt, may be settled by a later refresh, so it must come again.
        let isUnsettled = !rejections.isEmpty || hasSetAside || !spool.unreadEntities.isEmpty
        if isUnsettled || listing.isUnstable { checkpoint.validators = [] }
        if listing.isUnstable, let cursor = part.cursorIfUnstable { checkpoint.cursor = cursor }
        if listing.isUnstable || listing.hasRejected { state.fetched = nil }
        // An unchanged feed of one part writes nothing here.
        let stored = policy.hasParts ? nil : try graph.parts.find(feed: feed.id, key: part.id)
        let same = try stored.flatMap { try graph.parts.checkpoint(of: $0.row) == checkpoint ? $0.row : nil }
        let row = try same ?? graph.parts.save(checkpoint, state: state, feed: feed.id, key: part.id)
        if let pages = checkpoint.validators.isEmpty ? [] : part.pages {
            try PageTable(graph.connection).save(pages, part: row, from: spool, start: start)
        }
        return row
    }

    /// A feed has one claim on a row, made of the records of all the parts that list it. So those parts must all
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

    private func unlisted(by listing: Intake.Listing, of part: Part) throws -> [Int] {
        let prunes = policy.prunes && part.coverage == .complete
        var unlisted: [Int] = []
        for index in intake.table.entries.indices {
            let entry = try intake.table.entries[index]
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

    /// Brings one part's list up to date, and gives the nodes that have left it.
    private func update(_ listing: Intake.Listing, of fetched: Part, row part: Int) throws -> [Int] {
        let prunes = policy.prunes && fetched.coverage == .complete
        let stored = prunes ? try graph.parts.listings(part: part) : []
        var unmentioned = Dictionary(uniqueKeysWithValues: stored)
        var left: [Int] = []
        for (index, kind) in listing.mentions {
            let entry = try intake.table.entries[Int(index)]
            guard !entry.flags.isDisjoint(with: [.claimed, .seen]) else { continue }
            let node = entry.slot.node
            let wasMissed = unmentioned.removeValue(forKey: node)
            if kind == .tombstone {
                try graph.parts.unlist(node, part: part)
                if entry.slot.isListed || entry.flags.contains(.listed) { left.append(node) }
            } else if wasMissed == true || wasMissed == nil && kind == .record {
                try graph.parts.list(node, part: part)
                noteListing(of: node)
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
        let kind = parentEntity.map { shape.entities[$0].name } ?? "the part"
        let name = part.id.isEmpty ? "" : " of \(kind) \([Value](encoded: part.id).described)"
        return Problem(
            code: "unstable_pages",
            message: "the pages\(name) shifted while they were read, so a row that they lack stays until "
                + "the next pass lacks it too")
    }
}
