import SyncdBytes
import SyncdModel

/// Replaces the claim on a row that one feed sends, and writes its attributes straight to the table. They bear on no
/// other row, unless they are required or unique. The record is compared with the row where both lie, with no copy.
final class PlainEdits {
    private let merge: Merge
    private let graph: Graph
    private let keepsMissing: Bool
    /// The columns in which the record at hand differs from its row.
    @exclusivity(unchecked) private var changed: [Int] = []
    /// By column, its values for those.
    @exclusivity(unchecked) private var values: [Value]

    init(_ merge: Merge) {
        (self.merge, graph, keepsMissing) = (merge, merge.graph, merge.policy.keepsMissing)
        values = Array(repeating: .null, count: merge.shape.entities.map(\.columns.count).max() ?? 0)
    }

    /// For an entry that is claimed. Gives false, and has written nothing, if it is not so simple.
    func apply(_ entry: EntryTable.Entry, body: ByteSlice, hash: UInt64, stamp: Int) throws -> Bool {
        var node = try graph.nodes.load(entry.slot.node)
        guard node.isPlain, node.claims.count == 1, let old = node.claims.first, old.values == nil,
            old.flags.subtracting([.listed, .said]) == [.sent, .shown]
        else { return false }
        let entity = graph.shape.entities[node.entity]
        var claim = old
        claim.given = keepsMissing ? old.given : FieldSet()
        var reader = ByteReader(body)
        while !reader.isAtEnd {
            let field = reader.nextField()
            claim.given.insert(field)
            _ = reader.skipField(isAttribute: field < entity.attributeCount)
        }
        guard mayReplace(old.given, by: claim.given, of: entity) else { return false }
        reader = ByteReader(body)
        var field = reader.nextField()
        guard try compare(&reader, at: &field, withRow: node.id, of: entity) else { return false }

        var differs = !changed.isEmpty || claim.given != old.given
        for end in entity.ends where field == end.field || old.given.contains(end.field) && !keepsMissing {
            let links = try merge.readLinks(&reader, at: &field, of: node.id, for: end, stamp: stamp)
            guard old.given.contains(end.field) || !links.isEmpty else { continue }
            if try graph.replaceLinks(of: node.id, at: end, feed: old.feed, with: links) { differs = true }
        }
        if differs { claim.stamp = stamp }
        try merge.note(&claim, of: entry, hash: hash)
        guard differs || claim.flags != old.flags else { return true }
        merge.hasChanges = true
        node.claims = [claim]
        try graph.nodes.save(node, isLogged: !changed.isEmpty, at: graph.journal.version)
        guard !changed.isEmpty else { return true }
        graph.journal.noteLogged(node.id)
        try graph.update(node.id, of: entity, columns: changed, from: values)
        return true
    }

    /// A field that is taken back may be required, or still be said by a record that this refresh does not repeat.
    private func mayReplace(_ old: FieldSet, by new: FieldSet, of entity: EntityShape) -> Bool {
        guard entity.requiredAttributes.allSatisfy(new.contains) else { return false }
        if old.isSubset(of: new) { return true }
        return !merge.intake.keepsUnmentioned && !merge.intake.hasRejected
            && entity.ends.allSatisfy { !$0.isRequired || new.contains($0.field) || !old.contains($0.field) }
    }

    /// Passes the record's attributes, and fills `changed` and `values`. Gives false if the change is not plain.
    private func compare(_ reader: inout ByteReader, at field: inout Int, withRow id: Int, of entity: EntityShape)
        throws -> Bool
    {
        changed.removeAll(keepingCapacity: true)
        return try graph.rows(entity.index).withRow(id) { row in
            for (column, attribute) in zip(entity.keyCount..., entity.attributes) {
                let stored = row.value(column)
                if field == attribute {
                    let stated = reader.value()
                    field = reader.nextField()
                    if stated == stored { continue }
                    values[column] = Value(stated)
                    if attribute == entity.definition.version, values[column].isOlder(than: Value(stored)) {
                        return false
                    }
                } else {
                    if keepsMissing || entity.defaults[attribute].withView({ $0 == stored }) { continue }
                    values[column] = entity.defaults[attribute]
                }
                if entity.unique.contains(where: { $0.contains(column) }) { return false }
                changed.append(column)
            }
            return true
        }
    }
}
