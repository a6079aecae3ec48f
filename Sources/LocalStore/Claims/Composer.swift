import SyncdBytes
import SyncdModel

/// Gives one body for each key: where records repeat a key, the later wins, field by field (rule 5).
final class Composer {
    @exclusivity(unchecked) private var reader: RecordReader
    private var composed = ByteBuffer()
    private let intake: Intake
    private let shape: Shape

    init(_ spool: Spool, intake: Intake, shape: Shape) {
        reader = RecordReader(spool, standIns: intake.standIns)
        self.intake = intake
        self.shape = shape
    }

    /// The entry's first record, valid until the next call.
    func firstRecord(of index: Int) throws -> SpoolReader.Record {
        try reader.record(at: intake.table.entries[index].offset)
    }

    /// Valid until the next call.
    func record(of index: Int) throws -> (entity: Int, key: ByteSlice, body: ByteSlice) {
        let first = try firstRecord(of: index)
        guard try intake.table.entries[index].flags.contains(.repeated) else {
            return (first.entity, first.key, first.body)
        }
        let entity = shape.entities[first.entity]
        composed.removeAll()
        composed.append(first.key)
        var draft = Draft(entity: entity)
        for offset in try [intake.table.entries[index].offset] + laterOffsets(of: index) {
            let record = try reader.record(at: offset)
            draft.overlay(record.body, isDeleted: record.depth == 0 && offset < intake.rebirths[index] ?? 0)
        }
        for attribute in intake.clearings[index] ?? [] { draft.clear(attribute) }
        let keyLength = composed.count
        draft.encode(into: &composed)
        return (entity.index, composed.slice.part(0..<keyLength), composed.slice.part(keyLength..<composed.count))
    }

    private func laterOffsets(of index: Int) -> [Int] {
        let repeats = intake.repeats
        var (low, high) = (0, repeats.count)
        while low < high {
            let middle = (low + high) / 2
            if repeats[middle].entry < index { low = middle + 1 } else { high = middle }
        }
        return repeats[low...].prefix { $0.entry == index }.map(\.offset)
    }
}

private struct Draft {
    private let entity: EntityShape
    private var fields: [Int: [UInt8]] = [:]
    /// The keys of the nested records in lists that have lost.
    private var superseded: [Int: Set<[UInt8]>] = [:]

    init(entity: EntityShape) { self.entity = entity }

    /// A record that is older, or that a tombstone followed, gives no field.
    mutating func overlay(_ body: ByteSlice, isDeleted: Bool) {
        var incoming: [(field: Int, bytes: [UInt8])] = []
        var reader = ByteReader(body)
        while !reader.isAtEnd {
            let field = reader.nextField()
            incoming.append((field, reader.skipField(isAttribute: field < entity.attributeCount).array))
        }
        var loses = isDeleted
        if !loses, let version = entity.definition.version, let known = fields[version],
            let stated = incoming.first(where: { $0.field == version })
        {
            loses = [Value](encoded: stated.bytes)[0].isOlder(than: [Value](encoded: known)[0])
        }
        for (field, bytes) in incoming where fields[field] != bytes {
            let loser = loses ? bytes : fields.updateValue(bytes, forKey: field)
            guard field >= entity.attributeCount, let loser else { continue }
            superseded[field, default: []].formUnion(Self.nestedKeys(in: loser))
            // A losing record's nested records are still sent, so they need a list to be noted in.
            if fields[field] == nil { fields[field] = [0] }
        }
    }

    mutating func clear(_ attribute: Int) { fields[attribute] = [Value.null].encoded }

    func encode(into buffer: inout ByteBuffer) {
        for (field, bytes) in fields.sorted(by: { $0.key < $1.key }) {
            buffer.beginField(field)
            buffer.append(bytes)
            guard let lost = superseded[field] else { continue }
            buffer.truncate(to: buffer.count - 1)
            for key in lost.subtracting(Self.nestedKeys(in: bytes)).sorted(by: { $0.lexicographicallyPrecedes($1) }) {
                buffer.append(StatedLink.superseded)
                key.withSlice { buffer.appendCounted($0) }
            }
            buffer.endLinks()
        }
    }

    private static func nestedKeys(in list: [UInt8]) -> [[UInt8]] {
        list.withSlice { bytes in
            var reader = ByteReader(bytes)
            var keys: [[UInt8]] = []
            while let link = reader.statedLink() {
                if link.isNested { keys.append(link.target.array) }
            }
            return keys
        }
    }
}

extension Value {
    /// For `version`. A record or a row without one is neither older nor newer.
    func isOlder(than other: Value) -> Bool {
        switch (self, other) {
        case (.integer(let own), .integer(let other)): own < other
        case (.real(let own), .real(let other)): own < other
        case (.text(let own), .text(let other)): own.lexicographicallyPrecedes(other)
        default: false
        }
    }
}
