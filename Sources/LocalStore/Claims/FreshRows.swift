import SyncdBytes
import SyncdModel

/// Inserts, in bulk, the records whose keys the store has never seen. Nothing can be stored about them yet, so each
/// goes straight into its table. One that may have to be held is noted for `Resolver`, and taken out again if so.
final class FreshRows {
    /// From this many new rows, if they outnumber the old, it is faster to make the indexes afresh.
    private static let bulkSize = 2000
    /// From this many, the new pages would only crowd a roomy cache, and the keys' indexes are made afresh too.
    private static let largeSize = 20_000

    private let merge: Merge
    private let graph: Graph
    private let intake: Intake
    private let nodeBatch: BatchInserter
    @exclusivity(unchecked) private var rowBatches: [BatchInserter?]
    @exclusivity(unchecked) private var linkBatches: [BatchInserter?]
    /// The fresh records' nodes. Those made later are only referred to.
    @exclusivity(unchecked) private var ids = 0..<0
    private let parents: ParentGuesses
    @exclusivity(unchecked) private var scratch = ByteBuffer()

    init(_ merge: Merge) {
        self.merge = merge
        graph = merge.graph
        intake = merge.intake
        nodeBatch = graph.nodes.makeInserter()
        rowBatches = Array(repeating: nil, count: graph.shape.entities.count)
        linkBatches = Array(repeating: nil, count: graph.shape.ends.count)
        parents = ParentGuesses(merge)
    }

    /// Gives the indexes of entity tables that it dropped.
    func insert() throws -> [Definition] {
        let counts = try allocate()
        guard !ids.isEmpty else { return [] }
        merge.hasChanges = true
        for entity in counts.indices where counts[entity] > 0 { graph.changes.written[entity] = ids.lowerBound }
        try parents.gather(fresh: ids, counts: counts)
        let bulky = try graph.shape.entities.filter { entity in
            let count = counts[entity.index]
            if graph.alwaysLoadsInBulk { return count > 0 }
            return try count >= Self.bulkSize && graph.rows(entity.index).count(upTo: count) < count
        }
        let rowIndexes = bulky.flatMap { graph.shape.indexes(of: $0) + graph.shape.searchDefinitions(of: $0) }
        let linkIndexes = try bulky.flatMap(\.ends).filter { try graph.links($0).isEmpty }
            .flatMap(graph.shape.indexes(of:)).withoutRepeats()
        if ids.count >= Self.largeSize { try graph.connection.use(.modest) }
        for definition in rowIndexes + linkIndexes { try graph.connection.execute(definition.drop) }
        try insertAll(bulky: bulky)
        try graph.connection.make(linkIndexes)
        return rowIndexes
    }

    private func insertAll(bulky: [EntityShape]) throws {
        var listed = 0
        let keys = ids.count >= Self.largeSize || graph.alwaysLoadsInBulk ? try bulky.map(suspendKey) : []
        for position in intake.staged.indices {
            if position & 0x3ff == 0 { try graph.checkCancellation() }
            let index = Int(try intake.staged[position])
            let entry = try intake.table.entries[index]
            guard entry.flags.contains(.fresh) else { continue }
            try insert(entry, at: index, stamp: merge.firstStamp + position)
            if entry.flags.contains(.listed) { listed += 1 }
        }
        graph.listedChanges[merge.feed.id, default: 0] += listed
        for batch in [nodeBatch] + rowBatches + linkBatches { try batch?.flush() }
        for key in keys { try key.restore() }
    }

    private func suspendKey(of entity: EntityShape) throws -> SuspendedKey {
        try intake.learnRows(of: entity.index)
        return try SuspendedKey(of: entity, in: graph.shape, on: graph.connection)
    }

    /// Finds or makes the node of each staged entry, and counts the fresh ones of each entity.
    private func allocate() throws -> [Int] {
        var counts = Array(repeating: 0, count: graph.shape.entities.count)
        let first = graph.state.nextNode
        for position in intake.staged.indices {
            let index = Int(try intake.staged[position])
            guard try intake.table.entries[index].slot.node == 0 else { continue }
            let record = try merge.composer.firstRecord(of: index)
            guard try intake.node(of: index, entity: record.entity, key: record.key) == 0 else { continue }
            if merge.standIns?.isLeft(in: record.key) == true { continue }
            let id = try graph.allocateNode()
            try intake.table.entries.update(at: index) { entry in
                entry.slot.node = id
                entry.flags.insert(.fresh)
            }
            graph.journal.noteInserted(id, entity: record.entity)
            counts[record.entity] += 1
        }
        ids = first..<graph.state.nextNode
        return counts
    }

    private func insert(_ entry: EntryTable.Entry, at index: Int, stamp: Int) throws {
        let record = try merge.composer.record(of: index)
        let entity = graph.shape.entities[record.entity]
        let id = entry.slot.node
        var claim = Claim(feed: merge.feed.id, flags: [.said, .sent, .shown], stamp: stamp, given: FieldSet())
        if entry.flags.contains(.listed) { claim.flags.insert(.listed) }
        try insertRow(id, entity: entity, key: record.key, body: record.body, claim: &claim)

        if !entity.requiredAttributes.allSatisfy(claim.given.contains) || merge.parentEntity == record.entity {
            graph.changes.relinked.add(id)
        }
        // A parent that returns brings back what its parts still list.
        for (feed, parent) in graph.recursingFeeds where parent == record.entity {
            if try graph.parts.exists(feed: feed, key: record.key.array) { graph.changes.edited.add(id) }
        }
        var slot = entry.slot
        slot.isListed = claim.isListed
        if entry.flags.contains(.repeated) { slot.hash = DigestSlot.hash(of: record.body, seed: graph.state.seed) }
        try graph.digests.add(slot, feed: claim.feed)
        scratch.removeAll()
        claim.encode(into: &scratch)
        nodeBatch.append(id: id)
        nodeBatch.append(graph.catalog.entityIDs[record.entity])
        nodeBatch.append(graph.journal.version)
        nodeBatch.values.appendValue(ValueView.text(scratch.slice))
        try nodeBatch.endRow()
    }

    private func insertRow(_ id: Int, entity: EntityShape, key: ByteSlice, body: ByteSlice, claim: inout Claim) throws {
        let row = rowBatch(entity.index)
        row.append(id: id)
        row.values.append(key)
        var reader = ByteReader(body)
        var field = reader.nextField()
        for attribute in entity.attributes {
            guard field == attribute else {
                row.values.appendValue(entity.defaults[attribute])
                continue
            }
            claim.given.insert(field)
            row.values.append(reader.skipField(isAttribute: true))
            field = reader.nextField()
        }
        for end in entity.ends {
            var links = ByteReader(.empty)
            if field == end.field {
                claim.given.insert(field)
                links = ByteReader(reader.skipField(isAttribute: false))
                field = reader.nextField()
            }
            try insertLinks(&links, from: id, at: end, stamp: claim.stamp, row: row)
        }
        try row.endRow()
    }

    /// Writes the statements, and for a to-one appends to the row the columns that it will most likely have.
    private func insertLinks(_ links: inout ByteReader, from id: Int, at end: End, stamp: Int, row: BatchInserter)
        throws
    {
        var position = 0
        var isStated = false
        var partnerKey: ByteSlice?
        while let stated = links.statedLink() {
            let link = try merge.makeLink(stated, from: id, at: end, position: position, stamp: stamp)
            try graph.links(end).add(link, to: linkBatch(end))
            position += 1
            if link.target < ids.lowerBound || link.alias != nil { try graph.noteTarget(of: link, at: end) }
            guard !link.isHidden else { continue }
            isStated = true
            if try isTargetPresent(of: link, at: end) {
                partnerKey = stated.target
            } else if end.needsTarget {
                graph.changes.relinked.add(id)
            }
        }
        if end.isOneToOne, isStated || end.isRequired { graph.changes.relinked.add(id) }
        if !isStated, let key = try parents.parentKey(of: id, at: end) {
            partnerKey = key
        } else if !isStated, end.isRequired {
            graph.changes.relinked.add(id)
        }
        guard !end.isToMany, !end.isKey else { return }
        if let partnerKey { return row.values.append(partnerKey) }
        for _ in 0..<graph.shape.entities[end.target].keyCount { row.append(optional: nil) }
    }

    /// Whether the row at the far end is in the cache so far.
    private func isTargetPresent(of link: Link, at end: End) throws -> Bool {
        graph.noteBounds(of: link, at: end)
        if ids.contains(link.target) {
            // `ParentGuesses` has seen to a fresh child of a one-to-many.
            if end.isOneToOne { graph.changes.relinked.add(link.target) }
            return true
        }
        guard link.target < ids.lowerBound else { return false }
        guard try graph.journal.isVisible(link.target) else { return false }
        // Where statements compete, the rows' columns tell in the end whether this one shows.
        if end.isPairwise || !end.isToMany && !end.isOneToOne {
            graph.linkChanges.fromNewRows.append((link.source, link.target))
        }
        return true
    }

    private func rowBatch(_ entity: Int) -> BatchInserter {
        if let batch = rowBatches[entity] { return batch }
        let batch = graph.rows(entity).makeInserter()
        rowBatches[entity] = batch
        return batch
    }

    private func linkBatch(_ end: End) -> BatchInserter {
        if let batch = linkBatches[end.id] { return batch }
        let batch = graph.links(end).makeInserter()
        linkBatches[end.id] = batch
        return batch
    }
}
