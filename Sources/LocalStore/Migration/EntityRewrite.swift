import SyncdBytes
import SyncdModel
import SyncdSQLite

/// Carries one entity's rows and claims from its former table and fields to its new ones.
final class EntityRewrite {
    private let graph: Graph
    private let match: ModelMatch
    private let old: EntityShape
    private let new: EntityShape
    private let oldNodes: NodeTable
    private let oldRows: RowTable
    private let changesLinks: Bool
    private let changesColumns: Bool
    private let losesEnclosers: Bool
    /// The values that cannot be kept, by former attribute, with an example of why.
    private var lost: [Int: (count: Int, reason: String?)] = [:]

    init(
        _ new: EntityShape, from old: EntityShape, oldTable: String, oldNodes: NodeTable, match: ModelMatch,
        graph: Graph
    ) {
        self.graph = graph
        self.match = match
        self.old = old
        self.new = new
        self.oldNodes = oldNodes
        oldRows = RowTable(graph.connection, entity: old, table: oldTable)
        changesLinks = match.changesLinks(new)
        changesColumns = match.changesColumns(new)
        losesEnclosers = match.losesEnclosers(new)
    }

    /// Why the entity's keys cannot all be converted to their new types, if they cannot.
    static func keyFault(of new: EntityShape, from old: EntityShape, in oldGraph: Graph) throws -> String? {
        guard (0..<new.keyCount).contains(where: { !new.columns[$0].attribute.accepts(old.columns[$0].attribute) })
        else {
            return nil
        }
        var seen: Set<KeyHash> = []
        for id in try oldGraph.nodes.all(entity: old.index) {
            let node = try oldGraph.nodes.load(id)
            guard !node.claims.isEmpty else { continue }
            let values = try oldGraph.keyValues(of: node)
            do {
                let key = try convert(values, from: old.columns, to: new.columns).encoded
                if seen.insert(key.withSlice { oldGraph.keyHash($0, entity: old.index) }).inserted { continue }
                return "the key \(values.described) would be the same as another"
            } catch {
                return "a key does not convert: \(error.message)"
            }
        }
        return nil
    }

    /// Gives what was lost, in words.
    func run() throws -> [String] {
        var unclaimed: [Node] = []
        graph.changes.written[new.index] = 0
        for id in try oldNodes.all(entity: old.index) {
            let node = try oldNodes.load(id)
            if node.claims.isEmpty { unclaimed.append(node) } else { try carry(node) }
        }
        for node in unclaimed { try carryKey(of: node) }
        return lost.sorted { $0.key < $1.key }.map { attribute, loss in
            "\(counted(loss.count, "value")) of \(old.name).\(old.definition.attributes[attribute].name)"
                + (loss.reason.map { " (\($0))" } ?? "")
        }
    }

    private func carry(_ former: Node) throws {
        let oldRow = former.isVisible ? try oldRows.load(former.id) : nil
        let oldKey = oldRow.map { Array($0[..<old.keyCount]) } ?? [Value](encoded: former.key ?? [])
        let key = try Self.convert(oldKey, from: old.columns, to: new.columns)
        var node = Node(
            id: former.id, entity: new.index, state: former.state, cause: former.cause,
            key: former.isVisible ? nil : key.encoded, claims: former.claims.map { convert($0, row: oldRow) },
            wasWaiting: former.wasWaiting)
        let hash = key.encoded.withSlice { graph.keyHash($0, entity: new.index) }
        for claim in node.claims {
            let id = ClaimID(node: node.id, feed: claim.feed)
            var slot = DigestSlot(key: hash, node: node.id)
            slot.isListed = claim.isListed
            try graph.digests.edit(id) { $0 = slot }
            if losesEnclosers, !claim.isListed { graph.changes.claims.add(id) }
        }
        if !node.isPlain || node.claims.contains(where: { !$0.isSent }) { graph.changes.edited.add(node.id) }
        guard let oldRow else { return try graph.nodes.save(node) }

        let shown = node.claims.filter(\.isShown)
        let attributes = new.attributes.map { new.value(of: $0, among: shown) }
        let row = key + attributes + toOneValues(from: oldRow)
        new.strip(&node.claims, matching: row)
        try graph.nodes.save(node)
        try graph.rows(new.index).insert(node.id, values: row)
        if changesColumns || differ(attributes, from: oldRow) {
            try graph.journal.noteUpdated(node.id, entity: new.index)
        }
        let lacks = new.requiredAttributes.contains { attribute in !shown.contains { $0.given.contains(attribute) } }
        if changesLinks || lacks { graph.changes.relinked.add(node.id) }
    }

    /// For a key that is only referred to, or a deleted one. Left as it is, it matches no record, and a refresh
    /// points its references anew.
    private func carryKey(of former: Node) throws {
        guard let oldKey = former.key else { return }
        var key: [UInt8]
        if oldKey.first == aliasMark {
            let (source, value) = decodeAlias(oldKey)
            guard let attribute = match.attributes[new.index].firstIndex(of: source),
                new.unique.contains(new.columns(of: .attribute(attribute))),
                let converted = try? new.definition.attributes[attribute].carry(
                    value, from: old.definition.attributes[source])
            else { return try graph.retire(alias: former.id, entity: new) }
            key = aliasKey(attribute: attribute, value: converted)
        } else {
            key = (try? Self.convert([Value](encoded: oldKey), from: old.columns, to: new.columns).encoded) ?? oldKey
            if try key != oldKey && key.withSlice({ try graph.find(entity: new.index, key: $0) }) != nil {
                key = oldKey
            }
        }
        guard key != oldKey else { return }
        try graph.nodes.save(
            Node(id: former.id, entity: new.index, state: [], cause: former.cause, key: key, claims: []))
    }

    private func convert(_ former: Claim, row: [Value]?) -> Claim {
        var claim = Claim(feed: former.feed, flags: former.flags, stamp: former.stamp, given: FieldSet())
        var values = [Value](repeating: .null, count: new.attributeCount)
        for (offset, source) in old.attributes.enumerated() where former.given.contains(source) {
            let value = former.values?[source] ?? row?[old.keyCount + offset] ?? .null
            guard let index = match.attributes[new.index].firstIndex(of: source) else {
                if value != .null { lost[source, default: (0, nil)].count += 1 }
                continue
            }
            let attribute = new.definition.attributes[index]
            do {
                values[index] = try attribute.carry(value, from: old.definition.attributes[source])
                if values[index] != .null || !attribute.isRequired { claim.given.insert(index) }
            } catch {
                lost[source] = ((lost[source]?.count ?? 0) + 1, lost[source]?.reason ?? error.message)
            }
        }
        for end in new.ends where match.source(of: end).map({ former.given.contains($0.field) }) == true {
            claim.given.insert(end.field)
        }
        claim.values = values
        return claim
    }

    private func differ(_ attributes: [Value], from oldRow: [Value]) -> Bool {
        zip(new.attributes, attributes).contains { index, value in
            match.attributes[new.index][index].flatMap(old.attributes.firstIndex).map { oldRow[old.keyCount + $0] }
                != value
        }
    }

    private func toOneValues(from oldRow: [Value]) -> [Value] {
        new.ends.filter { !$0.isToMany && !$0.isKey }.flatMap { end -> [Value] in
            let columns = new.columns(of: .relationship(end.index)).map { new.columns[$0] }
            let sources = match.source(of: end).map { old.columns(of: .relationship($0.index)) } ?? []
            let converted = try? Self.convert(
                sources.map { oldRow[$0] }, from: sources.map { old.columns[$0] }, to: columns)
            return converted.flatMap { $0.count == columns.count ? $0 : nil } ?? columns.map { _ in .null }
        }
    }

    private static func convert(_ key: [Value], from old: [Column], to new: [Column]) throws(Failure) -> [Value] {
        var converted: [Value] = []
        for (value, (source, column)) in zip(key, zip(old, new)) {
            converted.append(value.standIn == nil ? try column.attribute.carry(value, from: source.attribute) : value)
            if converted.last == .null { throw Failure(.badValue, "it would be null") }
        }
        return converted
    }
}

extension Attribute {
    /// Whether every value of `old` is a value of this one as it stands.
    func accepts(_ old: Attribute) -> Bool { type == old.type && old.values.allSatisfy(values.contains) }

    func carry(_ value: Value, from old: Attribute) throws(Failure) -> Value {
        if value == .null || accepts(old) { return value }
        return try self.value(converting: value, from: old)
    }
}

extension Graph {
    /// Turns the references through a value that is no longer unique into plain ones.
    fileprivate func retire(alias: Int, entity: EntityShape) throws {
        for end in entity.incoming {
            let table = end.links.table
            try connection.cached("DELETE FROM \(table) WHERE \(end.links.child) = ?").with(alias).run()
            try connection.cached("UPDATE \(table) SET alias = NULL WHERE alias = ?").with(alias).run()
        }
        try nodes.purge(alias, horizon: .max)
    }
}

func counted(_ count: Int, _ noun: String) -> String { "\(count) \(noun)\(count == 1 ? "" : "s")" }
