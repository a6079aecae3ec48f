import SyncdBytes
import SyncdModel
import SyncdPosix

/// All that one refresh of one feed said, mapped and ready to merge. One thread uses it at a time.
///
/// A spool is a series of parts: one for each list that was asked for. A part is a series
/// of pages, and a page a series of records. A record comes after the records nested in it.
package final class Spool: @unchecked Sendable {
    package enum RecordKind: UInt8 {
        case record
        /// It could not be stored but its key could be read, so what it stored earlier stays. Its body says why.
        case rejected
        /// It has no body.
        case tombstone
    }

    /// In a record's byte for its kind.
    static let sideListBit: UInt8 = 0x80

    /// A place to rewind to.
    package struct Mark {
        package let offset: Int
        package let records: Int
        package let rejected: Int
        package let cleared: Int
        package let problems: Int
    }

    package let bytes: SpillBuffer
    package let directory: String
    @exclusivity(unchecked) private var header = ByteBuffer()
    /// Where each page starts.
    private(set) var pageStarts: [Int] = []
    private(set) var parts: [(part: Part, end: Int)] = []
    /// The stored parts that were not due, by `StoredPart.row`. One that is neither here nor in `parts` is gone.
    package var keptParts: [Int] = []
    /// The index that each entity has now, if the model has changed since the records were mapped.
    private(set) var entityIndexes: [Int]?
    @exclusivity(unchecked) package private(set) var recordCount = 0
    /// Records rejected while mapping, not counting what is nested in them.
    @exclusivity(unchecked) package var rejected = 0
    /// For each part that has some, by `Part.id`: how many those are, and the first of them that have no key.
    package var rejectedByPart: [[UInt8]: (count: Int, keyless: [Problem])] = [:]
    package var findings: [Finding] = []
    /// Records stored with a bad attribute cleared (`on_reject: clear`).
    @exclusivity(unchecked) package var cleared = 0
    /// The entities of which a list had records, but none with a key. Such a list does not say which rows are gone.
    package var unreadEntities: Set<Int> = []
    /// Whether the records being added may be on other pages too, with no sign that the pages have shifted.
    @exclusivity(unchecked) package var isInSideList = false
    @exclusivity(unchecked) package var problems: [Problem] = []

    package init(directory: String, memoryLimit: Int = 1 << 20) {
        bytes = SpillBuffer(directory: directory, memoryLimit: memoryLimit)
        self.directory = directory
    }

    /// Adds a record in the format of `RecordFormat.swift`. A listed one has depth 0. `path` is its JSON path.
    package func append(
        _ kind: RecordKind, entity: Int, depth: Int, key: ByteSlice, body: ByteSlice, path: ByteSlice
    ) throws(SystemError) {
        header.removeAll()
        header.append(littleEndian: UInt64(0))
        header.append(kind.rawValue | (isInSideList ? Self.sideListBit : 0))
        header.appendCount(entity)
        header.appendCount(depth)
        header.appendCounted(path)
        header.appendCounted(key)
        header.store(UInt64(header.count + body.count), at: 0)
        try bytes.append(header.slice)
        try bytes.append(body)
        recordCount += 1
    }

    /// Keeps the first `Problem.reportLimit`, and makes no others.
    package func report(_ problem: @autoclosure () -> Problem) {
        if problems.count < Problem.reportLimit { problems.append(problem()) }
    }

    /// Lets the mapper place the problems of its last page, all at once.
    package func rewordProblems(from index: Int, _ reword: ([Problem]) -> [Problem]) {
        if index < problems.count { problems[index...] = reword(Array(problems[index...]))[...] }
    }

    package var mark: Mark {
        Mark(offset: bytes.count, records: recordCount, rejected: rejected, cleared: cleared, problems: problems.count)
    }

    /// Drops what came after `mark`, which lies in the current part.
    package func rewind(to mark: Mark) {
        bytes.truncate(to: mark.offset)
        while let start = pageStarts.last, start > mark.offset { pageStarts.removeLast() }
        problems.removeLast(problems.count - mark.problems)
        (recordCount, rejected, cleared) = (mark.records, mark.rejected, mark.cleared)
    }

    package func reserve(parts count: Int) { parts.reserveCapacity(count) }

    package func beginPage() { pageStarts.append(bytes.count) }

    /// Says what the pages since the last part amount to.
    package func endPart(_ part: Part) { parts.append((part, bytes.count)) }

    /// Adds `count` records that a spool held earlier.
    package func append(count: Int, from source: any ByteSource, in range: Range<Int>) throws {
        try bytes.append(range, of: source)
        recordCount += count
    }

    /// Adds all of `other` but its problems.
    package func append(contentsOf other: Spool) throws {
        let base = bytes.count
        try bytes.append(0..<other.bytes.count, of: other.bytes)
        pageStarts += other.pageStarts.map { $0 + base }
        parts += other.parts.map { ($0.part, $0.end + base) }
        recordCount += other.recordCount
        rejected += other.rejected
        cleared += other.cleared
    }

    /// Puts the parts in the order of their `ranks`, so that those fetched side by side still merge in a fixed one.
    package func sortParts(by ranks: [Int]) throws {
        guard zip(ranks, ranks.dropFirst()).contains(where: { $0 > $1 }) else { return }
        var firstPages: [Int] = [0]
        for (_, end) in parts {
            let first = firstPages[firstPages.count - 1]
            firstPages.append(first + pageStarts[first...].prefix { $0 < end }.count)
        }
        let sorted = SpillBuffer(directory: directory)
        var starts: [Int] = []
        parts = try ranks.indices.sorted { ranks[$0] < ranks[$1] }.map { index in
            let start = index == 0 ? 0 : parts[index - 1].end
            starts += pageStarts[firstPages[index]..<firstPages[index + 1]].map { $0 - start + sorted.count }
            try sorted.append(start..<parts[index].end, of: bytes)
            return (parts[index].part, sorted.count)
        }
        bytes.exchange(with: sorted)
        pageStarts = starts
    }

    /// Follows a change of the model that has only moved the feed's entities.
    func renumberEntities(from old: [String], to model: Model) {
        guard entityIndexes == nil, !old.isEmpty, old != model.entities.map(\.name) else { return }
        let indexes = old.map { model.entityIndex(named: $0) ?? 0 }
        for index in findings.indices {
            findings[index].emptying = findings[index].emptying.map {
                .init(entity: indexes[$0.entity], field: $0.field)
            }
        }
        (entityIndexes, unreadEntities) = (indexes, Set(unreadEntities.map { indexes[$0] }))
    }
}

extension SpillBuffer {
    fileprivate func append(_ range: Range<Int>, of source: any ByteSource) throws {
        var buffer = ByteBuffer()
        for offset in stride(from: range.lowerBound, to: range.upperBound, by: 1 << 18) {
            buffer.removeAll()
            guard try source.fill(&buffer, from: offset, count: min(range.upperBound - offset, 1 << 18)) else {
                throw Failure(.store, "the spool file ends early")
            }
            try append(buffer.slice)
        }
    }
}
