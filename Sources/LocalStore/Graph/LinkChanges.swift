import SyncdBytes
import SyncdModel

/// The links that may show differently at the end of the transaction.
struct LinkChanges {
    struct Pair: Hashable {
        let source: RowEnd
        let target: Int
    }

    /// To-ones whose columns may have to change.
    var toOnes = Worklist<RowEnd>()
    /// Whether each pair showed when the transaction began.
    var pairs: [Pair: Bool] = [:]
    /// Each ordered list as it began.
    var orders: [RowEnd: [Int]] = [:]
    /// Links from new rows to rows that were there.
    var fromNewRows: [(source: Int, target: Int)] = []
    /// Lists with `min` or `max` that the other side has changed.
    var bounded = Worklist<RowEnd>()
    /// To-ones under `no_action` whose own statement has changed, and so let go of a deleted row's key.
    var restated: Set<RowEnd> = []
}

/// Writing to-one columns, and telling the journal of the links that show differently.
extension Graph {
    /// Call this before the pair's statements, or the presence of its ends, change.
    func notePair(_ link: Link, at end: End) throws {
        let pair = LinkChanges.Pair(source: RowEnd(link.source, end), target: link.target)
        guard linkChanges.pairs[pair] == nil else { return }
        let reversed = shape.inverse(of: end).map {
            LinkChanges.Pair(source: RowEnd(link.target, $0), target: link.source)
        }
        linkChanges.pairs[pair] =
            try reversed.flatMap { linkChanges.pairs[$0] }
            ?? (journal.wasVisible(link.source) && journal.wasVisible(link.target)
                && links(end).shows(link.source, link.target))
    }

    func noteOrder(of id: Int, at end: End) throws {
        guard !journal.isNew(id), linkChanges.orders[RowEnd(id, end)] == nil else { return }
        linkChanges.orders[RowEnd(id, end)] = try order(of: id, at: end, among: journal.wasVisible)
    }

    func writeToOnes() throws {
        for end in shape.ends where end.keepsDeletedKey && state.nextNode > firstFreshNode {
            linkChanges.toOnes.add(contentsOf: try oldRowsNamingFreshOnes(at: end).map { RowEnd($0, end) })
        }
        for item in linkChanges.toOnes.drain() where try journal.isVisible(item.node) {
            try checkCancellation()
            let end = shape.ends[item.end]
            let entity = shape.entities[end.entity]
            let node = try nodes.load(item.node)
            let partner = try partner(of: node, at: end, among: journal.isVisible)
            if let partner, journal.isNew(node.id) { try journal.noteRelinked(partner) }
            guard !end.isKey else { continue }
            let columns = entity.columns(of: .relationship(end.index))
            let before = try rows(end.entity).load(node.id)
            let oldKey = columns.map { before[$0] }
            let newKey = try partner.map(rows(end.target).keyValues) ?? columns.map { _ in .null }
            let former = try find(entity: end.target, keyValues: oldKey)
            guard newKey != oldKey else {
                // Under `no_action` the key stayed while its row was away.
                if let partner, journal.isNew(partner) { try journal.noteRelinked(node.id) }
                continue
            }
            if partner == nil, end.keepsDeletedKey, !linkChanges.restated.contains(item),
                try former.map({ try !journal.isVisible($0) }) ?? true
            {
                if let former, try journal.wasVisible(former) { try journal.noteRelinked(node.id) }
                continue
            }
            var after = before
            for (column, value) in zip(columns, newKey) { after[column] = value }
            try update(node.id, of: entity, from: before, to: after)
            // A new row's columns were a guess, which nobody saw.
            for id in journal.isNew(node.id) ? [] : [former, partner] { try id.map(journal.noteRelinked) }
        }
    }

    /// Call this before a row leaves. Its columns still name the rows that it led to when the transaction began.
    func logParents(of node: Node) throws {
        let entity = shape.entities[node.entity]
        guard !journal.isNew(node.id), entity.ends.contains(where: { !$0.isToMany }) else { return }
        let values = try rows(node.entity).load(node.id)
        for end in entity.ends where !end.isToMany {
            let key = entity.columns(of: .relationship(end.index)).map { values[$0] }
            try find(entity: end.target, keyValues: key).map(journal.noteRelinked)
        }
    }

    func logLinkChanges() throws {
        for (pair, didShow) in linkChanges.pairs {
            let (source, end) = (pair.source.node, shape.ends[pair.source.end])
            let shows =
                try journal.isVisible(source) && journal.isVisible(pair.target) && links(end).shows(source, pair.target)
            guard shows != didShow else { continue }
            try journal.noteUpdated(source, entity: end.entity)
            try watch.note(source, entity: end.entity, columns: [])
            try journal.noteRelinked(pair.target)
        }
        for (item, before) in linkChanges.orders where try journal.isVisible(item.node) {
            let end = shape.ends[item.end]
            guard try order(of: item.node, at: end, among: journal.isVisible) != before else { continue }
            try journal.noteUpdated(item.node, entity: end.entity)
            try watch.note(item.node, entity: end.entity, columns: [])
        }
        for link in linkChanges.fromNewRows where try journal.isVisible(link.source) {
            try journal.noteRelinked(link.target)
        }
        try journal.finish()
    }

    /// A kept key can outlast all memory of its row. It is no link to a new row with that key unless a feed says so.
    private func oldRowsNamingFreshOnes(at end: End) throws -> [Int] {
        guard case .columns(let own, let key) = shape.layout.join(end.entity, end.index) else { return [] }
        let sql = """
            SELECT s.rowid FROM \(shape.layout.table(end.target)) AS t CROSS JOIN \(shape.layout.table(end.entity)) AS s
            WHERE t.rowid >= ?1 AND +s.rowid < ?1 AND \(zip(own, key).map { "s.\($0) = t.\($1)" }.joined(separator: " AND "))
            """
        return try connection.cached(sql).with(firstFreshNode).map { $0.int(0) }
    }

    private func find(entity: Int, keyValues: [Value]) throws -> Int? {
        keyValues.contains(.null) ? nil : try keyValues.encoded.withSlice { try find(entity: entity, key: $0) }
    }

    private func order(of id: Int, at end: End, among counts: Presence) throws -> [Int] {
        var targets = Worklist<Int>()
        let stated = try links(end).from(id).filter { try !$0.isHidden && counts($0.target) }
        targets.add(contentsOf: stated.sorted { ($0.feed, $0.position) < ($1.feed, $1.position) }.map(\.target))
        return targets.items
    }
}
