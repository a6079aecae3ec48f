import SyncdBytes
import SyncdModel

/// Reads a spool's records, in order or by offset.
package struct SpoolReader: ~Copyable {
    /// Its bytes are valid until the reader's next read.
    package struct Record {
        package let kind: Spool.RecordKind
        let isInSideList: Bool
        package let entity: Int
        package let depth: Int
        package let path: ByteSlice
        package let key: ByteSlice
        package let body: ByteSlice
        /// The offset of the next record.
        package let end: Int
    }

    private let source: any ByteSource
    private let entityIndexes: [Int]?
    package let end: Int
    private var window = ByteBuffer()
    private var windowStart = 0

    package init(_ spool: Spool) {
        source = spool.bytes
        entityIndexes = spool.entityIndexes
        end = spool.bytes.count
    }

    package mutating func record(at offset: Int) throws -> Record {
        try load(offset, count: 8)
        let length = Int(window.slice.load(at: offset - windowStart) as UInt64)
        try load(offset, count: length)
        var reader = ByteReader(window.slice.part(offset - windowStart + 8..<offset - windowStart + length))
        let (kind, entity) = (reader.byte(), reader.count())
        return Record(
            kind: Spool.RecordKind(rawValue: kind & ~Spool.sideListBit) ?? .record,
            isInSideList: kind & Spool.sideListBit != 0, entity: entityIndexes?[entity] ?? entity,
            depth: reader.count(),
            path: reader.counted(), key: reader.counted(), body: reader.rest, end: offset + length)
    }

    @inline(__always) private mutating func load(_ offset: Int, count: Int) throws {
        if offset < windowStart || offset + count > windowStart + window.count { try refill(offset, count: count) }
    }

    private mutating func refill(_ offset: Int, count: Int) throws {
        // Reading ahead pays only while the reads move forward in small steps.
        let isNearby = offset >= windowStart && offset <= windowStart + window.count + 4096
        let wanted = min(max(count, isNearby ? min(max(window.count * 2, 4096), 1 << 18) : 512), end - offset)
        window.removeAll()
        windowStart = offset
        while window.count < wanted {
            let before = window.count
            try source.read(at: offset + before, upTo: wanted - before, into: &window)
            guard window.count > before else { throw Failure(.store, "the spool file ends early") }
        }
    }
}
