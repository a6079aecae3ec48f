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

    func updateClaims() throws {
        var storedHashes = intake.storedHashes[...]
        for (position, index) in intake.staged.enumerated() {
            let entry = intake.table.entries[Int(index)]
            guard !entry.flags.contains(.fresh) else { continue }
            try graph.checkCancellation()
            let record = try composer.record(of: Int(index))
            let hash = DigestSlot.hash(of: record.body, seed: graph.state.seed)
            let stored = entry.flags.contains(.claimed) ? storedHashes.popFirst() : nil
            if hash == stored, entry.slot.isListed || !entry.flags.contains(.listed) { continue }
            try updateClaim(entry, body: record.body, hash: hash, stamp: firstStamp + position)
        }
    }

    /// Rejects the records that took back a required relationship, unless the other side states it (rule 10).
    func rejectTakenBack() throws {
        for (id, key, end) in takenBack where try graph.statements(about: id, at: end, from: { _ in true }).isEmpty {
            reject(key, lacking: end.name)
        }
    }

    private func updateClaim(_ entry: EntryTable.Entry, body: ByteSlice, hash: UInt64, stamp: Int) throws {
        var node = try graph.nodes.load(entry.slot.node)
        try graph.loadValues(&node)
        let entity = shape.entities[node.entity]
        let old = node.claim(feed.id)
        var claim = old ?? Claim(feed: feed.id, flags: [], stamp: stamp, given: FieldSet())
        var saying = try read(body, of: node.id, entity: entity, stamp: stamp)
        var hash = hash

        let isOlder = isOlder(saying, than: node, entity: entity)
        let keepsOld = isOlder && old?.isShown == true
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
            if try graph.replaceLinks(of: node, at: end, feed: feed.id, with: links) { differs = true }
        }
        if differs, !keepsOld { claim.stamp = stamp }
        if entry.flags.contains(.listed), claim.flags.insert(.listed).inserted {
            graph.listedChanges[feed.id, default: 0] += 1
        }
        var slot = entry.slot
        (slot.hash, slot.isListed) = (hash, claim.isListed)
        try graph.digests.edit(ClaimID(node: node.id, feed: feed.id)) { $0 = slot }
        guard differs || claim != old else { return }
        hasChanges = true
        try store(claim, in: &node)
    }

    private func store(_ claim: Claim, in node: inout Node) throws {
        let index = node.claimIndex(feed.id) ?? node.claims.count
        node.claims.replaceSubrange(index..<min(index + 1, node.claims.count), with: [claim])
        if !claim.isSent { try graph.assumeSent(index, in: &node) }
        if node.isVisible, node.claims.count == 1 { try graph.writeAttributes(of: node) }
        if !node.isVisible {
            graph.pending.arrivals.add(node.id)
        } else if node.claims.count > 1 {
            // Another feed's fields and to-ones may now lose, or win.
            graph.pending.unsettled.add(node.id)
            graph.pending.doubts.add(node.id)
            for end in shape.entities[node.entity].ends where !end.isToMany && claim.given.contains(end.field) {
                try graph.reconsider(end, of: node.id)
            }
        }
        try graph.save(node)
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
            var links: [Link] = []
            if field == end.field {
                saying.given.insert(field)
                while let stated = reader.statedLink() {
                    links.append(try makeLink(stated, from: id, at: end, position: links.count, stamp: stamp))
                }
                field = reader.nextField()
            }
            saying.links.append(withoutRepeats(links))
        }
        return saying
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

    private func isOlder(_ saying: Saying, than node: Node, entity: EntityShape) -> Bool {
        entity.definition.version.map { saying.values[$0].isOlder(than: graph.value(of: $0, in: node)) } ?? false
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
        return try graph.enclosers(of: ClaimID(node: node.id, feed: feed.id)).contains { encloser in
            let key = try graph.keyHash(of: graph.nodes.load(encloser.node))
            let flags = intake.table.existingIndex(of: key).map { intake.table.entries[$0].flags } ?? []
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
