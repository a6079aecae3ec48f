import SyncdBytes
import SyncdHashing
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// A part that is to be fetched.
struct DuePart {
    /// Its place in the order of rule 5, among the due ones.
    var rank = 0
    /// See `Part.id`.
    var id: [UInt8] = []
    var parent: Parent?
    /// An index into the listed values.
    var value: Int?
    var window: TimeWindow?
    /// `StoredPart.row`, if the store has it.
    var row: Int?
    var checkpoint = Checkpoint()
    /// See `PartState`.
    var signature: UInt64 = 0
    var tried: Int64 = 0
    /// Moves with any change of the parent's row. Only `resume` needs it.
    var parentVersion = 0

    /// Pages that were kept for another key are not of the list that this part would ask for.
    var resumeKey: UInt64 {
        var buffer = ByteBuffer()
        for bytes in [id, checkpoint.cursor] { bytes.withSlice { buffer.appendCounted($0) } }
        buffer.append(littleEndian: window?.to ?? 0)
        buffer.appendCount(parentVersion)
        return Digest.of(buffer.slice, seed: signature)
    }
}

/// The parts that one round of a refresh fetches. They wait on disk if they are many.
package final class DueParts {
    /// All that the feed has, due or not.
    var total = 0
    /// The rows of the stored parts that are not due.
    var kept: [Int] = []
    private let bytes: SpillBuffer
    private var entries: [(end: Int, tried: Int64)] = []
    private var buffer = ByteBuffer()

    init(directory: String) { bytes = SpillBuffer(directory: directory) }

    package var count: Int { entries.count }

    /// The ranks in the order of fetching.
    func order(oldestFirst: Bool) -> [Int] {
        oldestFirst
            ? entries.indices.sorted { (entries[$0].tried, $0) < (entries[$1].tried, $1) } : Array(entries.indices)
    }

    func append(_ part: DuePart) throws {
        buffer.removeAll()
        for bytes in [part.id, part.checkpoint.validators, part.checkpoint.cursor] {
            bytes.withSlice { buffer.appendCounted($0) }
        }
        for number in [part.value, part.row, part.parentVersion] { buffer.appendCount(number.map { $0 + 1 } ?? 0) }
        buffer.append(littleEndian: part.signature)
        buffer.append(part.window == nil ? 0 : 1)
        for moment in part.window.map({ [$0.from, $0.to, $0.next] }) ?? [] { buffer.append(littleEndian: moment) }
        if let parent = part.parent {
            buffer.appendCount(parent.key.count)
            buffer.appendCount(parent.values.count)
            for value in parent.values + parent.related { buffer.appendValue(value) }
        }
        try bytes.append(buffer.slice)
        entries.append((bytes.count, part.tried))
    }

    func part(_ rank: Int) throws -> DuePart {
        let start = rank == 0 ? 0 : entries[rank - 1].end
        buffer.removeAll()
        _ = try bytes.fill(&buffer, from: start, count: entries[rank].end - start)
        var reader = ByteReader(buffer.slice)
        var part = DuePart(rank: rank, id: reader.counted().array, tried: entries[rank].tried)
        part.checkpoint = Checkpoint(validators: reader.counted().array, cursor: reader.counted().array)
        let numbers: [Int?] = (0..<3).map { _ in reader.count() }.map { $0 == 0 ? nil : $0 - 1 }
        (part.value, part.row, part.parentVersion) = (numbers[0], numbers[1], numbers[2] ?? 0)
        part.signature = reader.littleEndian()
        if reader.byte() == 1 {
            part.window = TimeWindow(
                from: reader.littleEndian(), to: reader.littleEndian(), next: reader.littleEndian())
        }
        guard !reader.isAtEnd else { return part }
        var parent = Parent(key: Array(part.id.prefix(reader.count())), values: [])
        for _ in 0..<reader.count() { parent.values.append(Value(reader.value())) }
        while !reader.isAtEnd { parent.related.append(Value(reader.value())) }
        part.parent = parent
        return part
    }
}
