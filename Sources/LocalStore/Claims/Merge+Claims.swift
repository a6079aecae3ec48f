import SyncdBytes
import SyncdModel

/// Replacing the feed's claim on a key that the store already knows.
extension Merge {
    /// The fields and links that a record gives.
    private struct Saying {
        var given = FieldSet()
        var values: [Value]
        /// By the end's place in `EntityShape.ends`. Nil leaves the stored links as they are.
        var links: [[Link]?]
    }

    /// Gives the indexes that it dropped.
    func updateClaims() throws -> [Definition] {
        var hashesLeft = intake.storedHashes.indices
        let plain = PlainEdits(self)
        var (done, dropped) = (0, [Definition]())
        for position in intake.staged.indices {
            let index = Int(try intake.staged[position])
            var entry = try intake.table.entries[index]
            guard !entry.flags.contains(.fresh) else { continue }
            try graph.checkCancellation()
            // Keys that go `by` a value are looked up in an index.
            if done == (graph.alwaysLoadsInBulk ? 1 : CostlyIndexes.sampleSize), standIns == nil {
                dropped = try CostlyIndexes(graph: graph).drop(after: done, remaining: hashesLeft.count)
            }
            done += 1
            let record = try composer.record(of: index)
            if entry.slot.node == 0 { entry.slot.node = try node(for: record.key, entity: record.entity) }
            let hash = DigestSlot.hash(of: record.body, seed: graph.state.seed)
            let stored =
                try entry.flags.contains(.claimed) ? hashesLeft.popFirst().map { try intake.storedHashes[$0] } : nil
            if hash == stored, entry.slot.isListed || !entry.flags.contains(.listed) { continue }
            let stamp = firstStamp + position
            if stored != nil, try plain.apply(entry, body: record.body, hash: hash, stamp: stamp) { continue }
            try updateClaim(entry, body: record.body, hash: hash, stamp: stamp)
        }
        return dropped
    }

    /// Rejects the records that took back a required relationship, unless the other side states it (rule 10).
    func rejectTakenBack() throws {
        for (id, key, end) in takenBack {
            let others = try shape.inverse(of: end).map { try graph.links($0).to(id) } ?? []
            if others.allSatisfy({ !$0.flags.isDisjoint(with: [.superseded, .ended]) }) {
                reject(key, lacking: end.name)
            }
        }
    }

    private func updateClaim(_ entry: EntryTable.Entry, body: ByteSlice, hash: UInt64, stamp: Int) throws {
        let mayJoin = !entry.flags.contains(.claimed) && entry.flags.contains(.listed)
        let head = try mayJoin ? graph.nodes.peek(entry.slot.node) : graph.nodes.load(entry.slot.node)
        let entity = shape.entities[head.entity]
        let row = head.isVisible ? try graph.rows(head.entity).load(head.id) : nil
        var saying = try read(body, of: head.id, entity: entity, stamp: stamp)
        if mayJoin, let row, try join(head, row: row, saying: saying, entry: entry, hash: hash, stamp: stamp) { return }
        var node = try graph.nodes.load(head.id)
        var own = node.claims.filter { $0.feed == feed.id }
        if let row { entity.fill(&own, from: row) }
        let old = own.first
        var claim = old ?? Claim(feed: feed.id, flags: [], stamp: stamp, given: FieldSet())
        var hash = hash

        let isOlder = isOlder(saying, than: node, row: row)
        let keepsOld = isOlder && old?.isShown == true && !claim.flags.contains(.versionForgotten)
        if !keepsOld { claim.flags.remove(.versionForgotten) }
        if keepsOld, let old {
            if let version = entity.definition.version,
                old.values?[version].isOlder(than: saying.values[version]) == true
            {
                // It loses only to another feed, and must be read again in case that one has let go.
                hash = 0
                hasSetAside = true
            }
            saying = try keeping(old, of: node, nestingAlso: saying)
        } else if let old, !old.given.isSubset(of: saying.given) {
            let isSaidElsewhere = try !policy.keepsMissing && isStillSaid(old, of: node, entry: entry)
            // The record that says the rest may go, so this one is looked at again next time.
            if isSaidElsewhere { hash = 0 }
            if policy.keepsMissing || isSaidElsewhere {
                fill(&saying, from: old, entity: entity)
            } else if !checkRequired(saying, replacing: old, in: node, key: entry.slot.key) {
                return
            }
        }
        if !isOlder { claim.flags.remove(.stale) } else if !keepsOld { claim.flags.insert(.stale) }
        (claim.given, claim.values) = (saying.given, saying.values)

        var differs = claim != old
        for (end, links) in zip(entity.ends, saying.links) {
            guard var links, old?.given.contains(end.field) == true || !links.isEmpty else { continue }
            for index in links.indices where !claim.isShown { links[index].flags.insert(.hidden) }
            if try graph.replaceLinks(of: node.id, at: end, feed: feed.id, with: links) { differs = true }
        }
        if differs, !keepsOld { claim.stamp = stamp }
        try note(&claim, of: entry, hash: hash)
        guard differs || claim != old else { return }
        hasChanges = true
        let index = node.claimIndex(feed.id) ?? node.claims.count
        node.claims.replaceSubrange(index..<min(index + 1, node.claims.count), with: [claim])
        graph.changes.edited.add(node.id)
        graph.changes.claims.add(ClaimID(node: node.id, feed: feed.id))
        try graph.nodes.save(node)
    }

    /// Lists the claim if its entry is listed, and stores its digest.
    func note(_ claim: inout Claim, of entry: EntryTable.Entry, hash: UInt64) throws {
        if entry.flags.contains(.listed), claim.flags.insert(.listed).inserted {
            graph.listedChanges[feed.id, default: 0] += 1
        }
        var slot = entry.slot
        (slot.hash, slot.isListed) = (hash, claim.isListed)
        try graph.digests.edit(ClaimID(node: slot.node, feed: feed.id)) { $0 = slot }
    }

    /// Adds the claim of one more feed that lists a row and agrees with it, at a cost that does not grow with the
    /// number of those feeds. `head` has only the first claim. Gives false if it is not so simple.
    private func join(
        _ head: Node, row: [Value], saying: Saying, entry: EntryTable.Entry, hash: UInt64, stamp: Int
    ) throws -> Bool {
        let entity = shape.entities[head.entity]
        var claim = Claim(
            feed: feed.id, flags: [.listed, .said, .sent, .shown], stamp: stamp, given: saying.given,
            values: saying.values)
        guard head.isPlain,
            let first = head.claims.first, first.isListed, first.isSent, entity.agrees(claim, with: row),
            [feed.id, first.feed].allSatisfy({ graph.parentEntities[$0] == nil })
        else { return false }
        for (end, links) in zip(entity.ends, saying.links) {
            for link in links ?? [] {
                try graph.write(link, at: end)
                guard try !isSettled(link, at: end, row: row) else { continue }
                if end.keepsDeletedKey { graph.changes.restated.insert(RowEnd(head.id, end)) }
                try graph.noteTarget(of: link, at: end)
                graph.changes.edited.add(head.id)
            }
        }
        claim.values = nil
        try graph.nodes.append(claim, to: head.id)
        var slot = entry.slot
        (slot.hash, slot.isListed) = (hash, true)
        try graph.digests.add(slot, feed: feed.id)
        graph.listedChanges[feed.id, default: 0] += 1
        hasChanges = true
        return true
    }

    /// Whether the link only repeats the row's column for a many-to-one.
    private func isSettled(_ link: Link, at end: End, row: [Value]) throws -> Bool {
        guard !end.isToMany, !end.isOneToOne, !end.keepsDeletedKey, link.flags.isEmpty, link.alias == nil,
            try !graph.hasDenied && graph.journal.wasVisible(link.target)
        else { return false }
        let columns = shape.entities[end.entity].columns(of: .relationship(end.index))
        return try graph.rows(end.target).keyValues(link.target) == columns.map { row[$0] }
    }

    private func read(_ body: ByteSlice, of id: Int, entity: EntityShape, stamp: Int) throws -> Saying {
        var saying = Saying(values: Array(repeating: .null, count: entity.attributeCount), links: [])
        var reader = ByteReader(body)
        var field = reader.nextField()
        while field >= 0, field < entity.attributeCount {
            saying.given.insert(field)
            saying.values[field] = Value(reader.value())
            field = reader.nextField()
        }
        for end in entity.ends {
            if field == end.field { saying.given.insert(field) }
            saying.links.append(try readLinks(&reader, at: &field, of: id, for: end, stamp: stamp))
        }
        return saying
    }

    /// `field` is the number that the reader has just passed. If that is the end's, this moves on to the next.
    func readLinks(_ reader: inout ByteReader, at field: inout Int, of id: Int, for end: End, stamp: Int) throws
        -> [Link]
    {
        guard field == end.field else { return [] }
        var links: [Link] = []
        while let stated = reader.statedLink() {
            links.append(try makeLink(stated, from: id, at: end, position: links.count, stamp: stamp))
        }
        field = reader.nextField()
        return withoutRepeats(links)
    }

    /// A target keeps its first place, and is nested if any mention is (rule 13).
    private func withoutRepeats(_ links: [Link]) -> [Link] {
        guard links.count > 1 else { return links }
        var places: [Int: Int] = [:]
        var kept: [Link] = []
        for link in links {
            if let place = places[link.alias ?? link.target] {
                kept[place].flags.formUnion(link.flags.intersection(.nested))
            } else {
                places[link.alias ?? link.target] = kept.count
                kept.append(link)
            }
        }
        return kept
    }

    private func isOlder(_ saying: Saying, than node: Node, row: [Value]?) -> Bool {
        let entity = shape.entities[node.entity]
        guard let version = entity.definition.version else { return false }
        var claims = node.claims.filter { $0.isShown && !$0.flags.contains(.versionForgotten) }
        if let row { entity.fill(&claims, from: row) }
        return saying.values[version].isOlder(than: entity.value(of: version, among: claims))
    }

    /// An older record changes no field (rule 8), but what is nested in it is sent all the same.
    private func keeping(_ old: Claim, of node: Node, nestingAlso older: Saying) throws -> Saying {
        var kept = Saying(given: old.given, values: old.values ?? older.values, links: [])
        for (end, stated) in zip(shape.entities[node.entity].ends, older.links) {
            let stored = try graph.links(end).from(node.id).filter {
                $0.feed == feed.id && !$0.flags.contains(.superseded)
            }
            graph.disused.add(contentsOf: (stated ?? []).map(\.target))
            var carried = (stated ?? []).filter(\.isNested)
            for index in carried.indices { carried[index].flags = [.nested, .hidden, .superseded] }
            if !carried.isEmpty { kept.given.insert(end.field) }
            kept.links.append(withoutRepeats(stored + carried))
        }
        return kept
    }

    private func fill(_ saying: inout Saying, from old: Claim, entity: EntityShape) {
        for attribute in entity.attributes where old.given.contains(attribute) && !saying.given.contains(attribute) {
            saying.given.insert(attribute)
            saying.values[attribute] = old.values?[attribute] ?? .null
        }
        for (place, end) in entity.ends.enumerated()
        where old.given.contains(end.field) && !saying.given.contains(end.field) {
            saying.given.insert(end.field)
            saying.links[place] = nil
        }
    }

    /// Whether the feed's snapshot still has a record for the row that this spool does not repeat, such as one that
    /// was rejected or that an incremental pass left out. That record may be what gave the other fields.
    private func isStillSaid(_ old: Claim, of node: Node, entry: EntryTable.Entry) throws -> Bool {
        guard intake.keepsUnmentioned || intake.hasRejected, old.isSent else { return false }
        if entry.flags.contains(.rejected) { return true }
        if old.isListed, entry.flags.isDisjoint(with: [.listed, .tombstoned]), intake.keepsUnmentioned { return true }
        if policy.hasParts, try !silentParts(listing: node.id).isEmpty { return true }
        let enclosures = try shape.entities[node.entity].incoming.flatMap { try graph.links($0).to(node.id) }
        return try enclosures.contains { link in
            guard link.isNested, link.feed == feed.id else { return false }
            let key = try graph.keyHash(of: graph.nodes.load(link.source))
            let flags = try intake.table.existingIndex(of: key).map { try intake.table.entries[$0].flags } ?? []
            return flags.isDisjoint(with: [.seen, .tombstoned])
        }
    }

    /// Gives false, having rejected the record, if it takes back a required attribute that no other feed gives.
    private func checkRequired(_ saying: Saying, replacing old: Claim, in node: Node, key: KeyHash) -> Bool {
        let entity = shape.entities[node.entity]
        func isTakenBack(_ field: Int) -> Bool {
            old.given.contains(field) && !saying.given.contains(field)
                && !node.claims.contains { $0.feed != feed.id && $0.isSent && $0.given.contains(field) }
        }
        if let attribute = entity.requiredAttributes.first(where: isTakenBack) {
            reject(key, lacking: entity.definition.attributes[attribute].name)
            return false
        }
        for end in entity.ends where end.isRequired && isTakenBack(end.field) { takenBack.append((node.id, key, end)) }
        return true
    }

    private func reject(_ key: KeyHash, lacking field: String) {
        rejections.reasons[key] = Rejections.Reason(
            code: "required", message: "\(field) is required, but the record no longer has it")
    }
}
