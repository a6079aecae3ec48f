import SyncdBytes
import SyncdModel
import SyncdPosix

/// All that one refresh of one feed said, mapped and ready to merge. One thread uses it at a time.
///
/// A spool is a series of parts: one for a plain feed, and one for each parent of a `for_each`. A part is a series
/// of pages, and a page a series of records. A record comes after the records nested in it.
package final class Spool: @unchecked Sendable {
    package enum RecordKind: UInt8 {
        case record
        /// It could not be stored but its key could be read, so what it stored earlier stays. It has no body.
        case rejected
        /// It has no body.
        case tombstone
    }

    /// In a record's byte for its kind.
    static let sideListBit: UInt8 = 0x80

    /// A place to rewind to.
    package struct Mark {
        let offset: Int
        let records: Int
        let rejected: Int
        let cleared: Int
        let problems: Int
    }

    let bytes: SpillBuffer
    @exclusivity(unchecked) private var header = ByteBuffer()
    /// Where each page starts.
    private(set) var pageStarts: [Int] = []
    private(set) var parts: [(part: Part, end: Int)] = []
    @exclusivity(unchecked) package private(set) var recordCount = 0
    /// Records rejected while mapping, not counting what is nested in them.
    package var rejected = 0
    /// Records stored with a bad attribute cleared (`on_reject: clear`).
    package var cleared = 0
    /// The entities of which a list had records, but none with a key. Such a list does not say which rows are gone.
    package var unreadEntities: Set<Int> = []
    /// Whether the records being added may be on other pages too, with no sign that the pages have shifted.
    @exclusivity(unchecked) package var isInSideList = false
    package private(set) var problems: [Problem] = []

    package init(directory: String, memoryLimit: Int = 1 << 20) {
        bytes = SpillBuffer(directory: directory, memoryLimit: memoryLimit)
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

    /// Lets the fetcher take secrets out of what the problems quote.
    package func rewordProblems(_ reword: (Problem) -> Problem) { problems = problems.map(reword) }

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

    package func beginPage() { pageStarts.append(bytes.count) }

    /// Says what the pages since the last part amount to. A parent without a part is no longer asked for.
    package func endPart(_ part: Part) { parts.append((part, bytes.count)) }

    /// Adds all of `other`, so that parents fetched side by side still merge in a fixed order.
    package func append(contentsOf other: Spool) throws {
        let base = bytes.count
        var buffer = ByteBuffer()
        while bytes.count - base < other.bytes.count {
            buffer.removeAll()
            try other.bytes.read(at: bytes.count - base, upTo: 1 << 18, into: &buffer)
            try bytes.append(buffer.slice)
        }
        pageStarts += other.pageStarts.map { $0 + base }
        parts += other.parts.map { ($0.part, $0.end + base) }
        for problem in other.problems { report(problem) }
        recordCount += other.recordCount
        rejected += other.rejected
        cleared += other.cleared
    }
}
