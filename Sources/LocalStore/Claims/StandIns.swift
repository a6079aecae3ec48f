import SyncdBytes
import SyncdModel

// A to-one in a key may be given `by` a unique value, as in {"country": "NO", "year": 2020} where a country's key is
// "NOR". The mapper cannot know that key, so it puts a stand-in in its place: a text that no document can hold, as it
// is not UTF-8. `StandIns` replaces those that the store can resolve while the spool is read. A record with one that is
// left is stored under that key and held, until `Rekeying` moves it.

extension ByteBuffer {
    /// Fills the key columns of a row of `entity`. `reference` is the target of a link of the kind `unique`.
    package mutating func appendStandIn(for reference: ByteSlice, entity: String, columns: Int) {
        var text = ByteBuffer()
        text.append(aliasMark)
        entity.withSlice { text.appendCounted($0) }
        text.append(reference)
        for _ in 0..<columns { appendValue(ValueView.text(text.slice)) }
    }
}

extension Value {
    /// For a stand-in, the name of its entity and the key of its alias.
    var standIn: (entity: String, alias: [UInt8])? {
        guard case .text(let bytes) = self, bytes.first == aliasMark else { return nil }
        return bytes.withSlice { slice in
            var reader = ByteReader(slice)
            _ = reader.byte()
            return (reader.counted().string, [aliasMark] + reader.rest.array)
        }
    }
}

/// Resolves the stand-ins of one merge, each once, by what the store had when the merge began.
final class StandIns {
    private struct Resolved {
        let entity: EntityShape
        let alias: [UInt8]
        var key: [UInt8]?
    }

    private let graph: Graph
    private var resolved: [Value: Resolved] = [:]
    /// By entity and alias key.
    private var targets: [Int: [[UInt8]: Int]] = [:]

    init(_ graph: Graph) { self.graph = graph }

    /// The row whose key has been put in for this alias.
    func target(ofAlias key: [UInt8], entity: Int) -> Int? { targets[entity]?[key] }

    /// The record's bytes are then in `buffer`.
    func resolve(_ record: SpoolReader.Record, into buffer: inout ByteBuffer) throws -> SpoolReader.Record {
        let entity = graph.shape.entities[record.entity]
        buffer.removeAll()
        try append(key: record.key, to: &buffer)
        let keyLength = buffer.count
        // The body of a rejected record holds no fields.
        var reader = ByteReader(record.kind == .record ? record.body : .empty)
        var target = ByteBuffer()
        while !reader.isAtEnd {
            let field = reader.nextField()
            buffer.beginField(field)
            guard let end = entity.ends.first(where: { $0.field == field }) else {
                buffer.append(reader.skipField(isAttribute: true))
                continue
            }
            while let (kind, stated) = reader.link() {
                var first = ByteReader(stated)
                if kind == .unique {
                    buffer.appendLink(kind, target: stated)
                } else if let found = try resolve(first.value()), found.entity.index == end.target {
                    found.alias.withSlice { buffer.appendLink(.unique, target: $0.part(1..<$0.count)) }
                } else {
                    target.removeAll()
                    try append(key: stated, to: &target)
                    buffer.appendLink(kind, target: target.slice)
                }
            }
            buffer.endLinks()
        }
        return SpoolReader.Record(
            kind: record.kind, isInSideList: record.isInSideList, entity: record.entity, depth: record.depth,
            path: record.path, key: buffer.slice.part(0..<keyLength), body: buffer.slice.part(keyLength..<buffer.count),
            end: record.end)
    }

    func isLeft(in key: ByteSlice) -> Bool { [Value](encoded: key).contains { $0.standIn != nil } }

    private func append(key: ByteSlice, to buffer: inout ByteBuffer) throws {
        var reader = ByteReader(key)
        while !reader.isAtEnd {
            let value = reader.value()
            guard let found = try resolve(value), let key = found.key else {
                buffer.appendValue(value)
                continue
            }
            for _ in 1..<found.entity.keyCount { _ = reader.value() }
            buffer.append(key)
        }
    }

    private func resolve(_ view: ValueView) throws -> Resolved? {
        guard case .text(let text) = view, text.first == aliasMark else { return nil }
        let value = Value(view)
        if let known = resolved[value] { return known }
        guard let (name, alias) = value.standIn, let index = graph.shape.model.entityIndex(named: name) else {
            throw Failure.modelChanged
        }
        var found = Resolved(entity: graph.shape.entities[index], alias: alias)
        if let id = try holder(of: alias, entity: found.entity) {
            found.key = try graph.keyValues(of: graph.nodes.load(id)).encoded
            targets[index, default: [:]][alias] = id
        }
        resolved[value] = found
        return found
    }

    /// It need not be right, as `References` has the last word.
    private func holder(of key: [UInt8], entity: EntityShape) throws -> Int? {
        if let alias = try key.withSlice({ try graph.nodes.findAbsent(entity: entity.index, key: $0) }),
            let target = try graph.target(ofAlias: alias, entity: entity)
        {
            return target
        }
        let (attribute, value) = decodeAlias(key)
        return try graph.rows(entity.index).find([value], in: entity.columns(of: .attribute(attribute))).first
    }
}

/// Reads a spool's records for a merge.
struct RecordReader: ~Copyable {
    private var spool: SpoolReader
    private let standIns: StandIns?
    private var buffer = ByteBuffer()

    init(_ spool: Spool, standIns: StandIns?) {
        self.spool = SpoolReader(spool)
        self.standIns = standIns
    }

    var end: Int { spool.end }

    /// Its bytes are valid until the next call.
    @inline(__always) mutating func record(at offset: Int) throws -> SpoolReader.Record {
        let record = try spool.record(at: offset)
        guard let standIns else { return record }
        return try standIns.resolve(record, into: &buffer)
    }
}
