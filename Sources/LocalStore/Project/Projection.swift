import SyncdModel

/// Layer 6: writes the one difference between what `Resolver` has found and what the tables have.
///
///     in the tables: film 1 of studio 5, and film 2        resolved: film 1 of no studio, and film 3
///
/// Film 1 is updated, film 2 deleted and film 3 inserted, each once. `Journal` hears of it, and that gives the counts,
/// the change log and the row history.
struct Projection {
    private let graph: Graph
    private let region: Region
    private let relations: Relations
    private let moved: Set<Int>

    init(_ resolver: Resolver) {
        region = resolver.region
        graph = region.graph
        relations = Relations(region)
        moved = resolver.references.moved
    }

    /// The links are written last, as the rows' columns are worked out from them.
    func write(_ judged: [Row]) throws {
        var rows = try judged + moved.map { try region[$0] }.filter { !$0.isJudged }
        var index = 0
        while index < rows.count {
            rows += try releaseNested(in: rows[index])
            index += 1
        }
        try askAgainForDeleted(among: rows)
        rows.sort { $0.id < $1.id }
        for row in rows { graph.journal.learn(row.id, isVisible: row.stored.isVisible) }
        let dropped = try CostlyIndexes(graph: graph).dropChangeIndex(
            logging: rows.count { $0.isPresent != $0.stored.isVisible })
        for row in rows {
            try graph.checkCancellation()
            try writeRow(row)
        }
        for row in rows {
            try graph.checkCancellation()
            try writeLinks(of: row)
        }
        try graph.logLinkChanges()
        try graph.connection.make(dropped)
    }

    /// A claim is kept while it is said, since the feed may never send it again, and while a row shows it.
    private func keeps(_ claim: Claim, of row: Row) -> Bool { claim.isSaid || row.isPresent && row.shows(claim) }

    /// The rows nested in claims that go must remember that they came under rule 16. Gives those not yet judged.
    private func releaseNested(in row: Row) throws -> [Row] {
        guard row.claims.contains(where: { !keeps($0, of: row) }) else { return [] }
        var more: [Row] = []
        for end in row.entity.ends {
            for link in try region.storedLinks(from: row, at: end) where link.isNested {
                guard let claim = row.claim(link.feed), !keeps(claim, of: row) else { continue }
                let target = try region[link.target]
                if end.relationship.ownsNested { target.state.insert(.wasOwned) }
                if !target.isJudged, !moved.contains(target.id) { more.append(target) }
                target.isJudged = true
            }
        }
        return more
    }

    /// After `syncd delete`, the lists that had the rows, at any depth, must be fetched in full (rule 18).
    private func askAgainForDeleted(among rows: [Row]) throws {
        var claims = Worklist<ClaimID>()
        for row in rows where row.cause == .deleted {
            graph.forgetfulFeeds.formUnion(row.claims.map(\.feed))
            for claim in row.claims where graph.feedsWithParts.contains(claim.feed) {
                claims.add(ClaimID(node: row.id, feed: claim.feed))
            }
        }
        var index = 0
        while index < claims.items.count {
            let claim = claims.items[index]
            index += 1
            try graph.parts.noteDeleted(claim)
            let next = try region.enclosers(of: claim) { _ in true }
            while let encloser = try next() { claims.add(encloser) }
        }
    }

    private func writeRow(_ row: Row) throws {
        var node = row.stored
        node.state = row.state.subtracting([.held, .unshown])
        let log = LinkLog(region: region, relations: relations)
        var columns: [Value]?
        if row.isPresent {
            node.key = nil
            columns = try writeColumns(of: row, log: log)
        } else {
            node.state.formIntersection(row.isSent ? .struck : [])
            if row.isSent { node.state.insert(.held) }
            if row.stored.isVisible {
                if row.isSaid { try region.loadValues(of: row) }
                try log.noteLeaving(row)
                node.key = try region.key(of: row).encoded
                if row.wasVisible { node.cause = row.cause }
            }
        }
        try noteUnshown(of: row, columns: columns, in: &node)
        node.claims = try claimsToStore(of: row)
        if let columns { row.entity.strip(&node.claims, matching: columns) }
        if row.isPresent, !row.stored.isVisible {
            try graph.nodes.save(node, isLogged: true, at: graph.journal.version)
        } else if row.stored.isVisible, !row.isPresent {
            try graph.delete(node)
        } else if node != row.stored {
            try graph.nodes.save(node)
        }
        if !row.isPresent, !row.wasVisible, node.claims.isEmpty { graph.disused.add(row.id) }
    }

    /// Gives the row's columns, unless nothing called for a look at them.
    private func writeColumns(of row: Row, log: LinkLog) throws -> [Value]? {
        let entity = row.entity
        guard row.stored.isVisible else {
            let columns = try relations.columns(of: row)
            try graph.rows(entity.index).insert(row.id, values: columns)
            graph.journal.noteInserted(row.id, entity: entity.index)
            try log.noteEntering(row)
            try log.noteToOnes(of: row, before: nil, after: columns)
            return columns
        }
        // `FreshRows` could not know where its references `by` a value would lead.
        if !row.wasVisible, moved.contains(row.id) { try log.noteEntering(row) }
        guard
            hasOtherClaims(row) || row.claims.contains(where: { $0.values != nil }) || !entity.unique.isEmpty
                || entity.ends.contains(where: { !$0.isToMany })
        else { return nil }
        let (before, after) = try (region.storedColumns(of: row), relations.columns(of: row))
        try graph.update(row.id, of: entity, from: before, to: after)
        try log.noteToOnes(of: row, before: row.wasVisible ? before : nil, after: after)
        return after
    }

    private func claimsToStore(of row: Row) throws -> [Claim] {
        var kept: [Claim] = []
        for var claim in row.claims {
            guard keeps(claim, of: row) else {
                try graph.forget(claim, of: row.id)
                continue
            }
            claim.isShown = row.isPresent ? row.shows(claim) : row.counts(claim, among: .sent)
            claim.flags.remove(.onOwnParent)
            kept.append(claim)
        }
        return kept
    }

    private func noteUnshown(of row: Row, columns: [Value]?, in node: inout Node) throws {
        let shown = columns.map(row.entity.aliasKeys) ?? []
        let keys = try References.aliasKeys(of: row, in: region).filter { !shown.contains($0) }
        if !keys.isEmpty { node.state.insert(.unshown) }
        guard !keys.isEmpty || row.stored.state.contains(.unshown) else { return }
        let isSame = try row.stored.state.contains(.unshown) && Set(graph.unshown.keys(of: row.id)) == Set(keys)
        if !isSame { try graph.unshown.replace(keys, of: row.id, entity: graph.catalog.entityIDs[row.entity.index]) }
    }

    /// Whether any claim is dropped, or is sent or shown otherwise than it was.
    private func hasOtherClaims(_ row: Row) -> Bool {
        zip(row.claims, row.stored.claims).contains { claim, stored in
            !keeps(claim, of: row) || claim.isSent != stored.isSent || row.shows(claim) != stored.isShown
        }
    }

    private func writeLinks(of row: Row) throws {
        let enters = row.isPresent && !row.stored.isVisible
        guard enters || hasOtherClaims(row) || !row.ended.isEmpty || moved.contains(row.id) else { return }
        // What an entering or leaving row does to the rows that it is linked to has been logged.
        let isLogged = row.isPresent && row.wasVisible
        for end in row.entity.ends {
            let stored = try region.storedLinks(from: row, at: end)
            if stored.isEmpty { continue }
            if !row.isPresent, !row.isSaid, !end.isMirrored {
                try graph.links(end).deleteAll(from: row.id)
                for link in stored { try graph.noteDisused(by: link) }
                continue
            }
            var changed: [Link] = []
            // A list that names a row both by its key and `by` a value has room for one link to it.
            var taken = Set(moved.contains(row.id) ? stored.filter { $0.alias == nil }.map { LinkID($0, at: end) } : [])
            for before in stored {
                var link = try wanted(before, at: end, of: row)
                if let alias = link?.alias, let target = link?.target, moved.contains(row.id) {
                    let plain = Link(source: row.id, target: target, feed: before.feed, flags: [])
                    if !taken.insert(LinkID(plain, at: end)).inserted { link?.target = alias }
                }
                guard link != before else { continue }
                // Two rows may have swapped values, so all the old links go before a new one is written.
                if link?.target != before.target { try graph.remove(before, at: end, isLogged: isLogged) }
                if let link { changed.append(link) }
            }
            for link in changed { try graph.write(link, at: end, isLogged: isLogged) }
        }
    }

    /// Nil if it goes with its claim.
    private func wanted(_ stored: Link, at end: End, of row: Row) throws -> Link? {
        guard let claim = row.claim(stored.feed), keeps(claim, of: row) else { return nil }
        var link = region.pointed(stored)
        if !claim.isSent, row.hasEnded(link, at: end) { link.flags.insert(.ended) } else { link.flags.remove(.ended) }
        // Readers pass over the links of an absent row, whatever their flags.
        guard row.isPresent else { return link }
        if row.shows(link, at: end) { link.flags.remove(.hidden) } else { link.flags.insert(.hidden) }
        return link
    }
}
