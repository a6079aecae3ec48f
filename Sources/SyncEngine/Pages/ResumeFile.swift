import Glibc
import SyncdBytes
import SyncdHashing
import SyncdModel
import SyncdPosix

/// The file beside the store in which a feed with `resume` keeps the whole pages of a refresh until they are stored.
///
/// It is a header and then one entry for each page. The header says how far the entries reach and is written after
/// each, so a kill leaves a sound file, and whatever else is wrong with one is damage.
final class ResumeFile {
    struct Page {
        /// Stands for the part and for all that its requests were made from.
        let part: UInt64
        /// From 1. A page replaces those of its part from this number on.
        let number: Int
        let note: [UInt8]
        /// In `records`.
        let range: Range<Int>
    }

    private struct Damage: Error {}

    private static let magic: UInt64 = 0x3130_6d73_7263_6e79
    private static let headerSize = 48
    private static let entryHeadSize = 32
    private static let pieceSize = 1 << 18

    /// When the first try began.
    private(set) var began: Int64
    /// Whether that try was stored, and these are the pages of the parts that failed in it.
    private(set) var isLeftOver = false
    private(set) var warning: String?
    private let path: String
    /// Stands for the store, the feed and its generation.
    private let subject: UInt64
    private var file: File?
    private var length = headerSize
    /// By part, where the entries that an earlier try left begin.
    private var earlier: [UInt64: [Int]] = [:]

    /// Takes up what an earlier try left within `lifetime`, and removes anything else.
    init(store: String, feed: String, subject: UInt64, now: Int64, lifetime: Duration) {
        (path, self.subject, began) = (Self.path(store: store, feed: feed), subject, now)
        do {
            file = try File(path: path, flags: O_RDWR | O_NOFOLLOW | O_NONBLOCK)
            if try load(), began <= now, now - began < lifetime.microseconds { return }
        } catch let error as SystemError {
            if error.code != ENOENT { warning = "the pages that `resume` kept are discarded: \(error)" }
        } catch {
            warning = "the pages that `resume` kept in \(path) are damaged, and are discarded"
        }
        remove()
        began = now
    }

    /// Removes the files of all other feeds.
    static func removeAll(store: String, but feeds: [String]) {
        let folder = FileSystem.directory(of: store)
        let prefix = FileSystem.name(of: store) + ".resume-"
        let wanted = Set(feeds.map { FileSystem.name(of: path(store: store, feed: $0)) })
        for name in FileSystem.names(in: folder) {
            guard name.hasPrefix(prefix), UInt64(name.dropFirst(prefix.count), radix: 16) != nil else { continue }
            if !wanted.contains(name) { unlink("\(folder)/\(name)") }
        }
    }

    var records: any ByteSource { file ?? ArraySource([]) as any ByteSource }

    /// What an earlier try left of the part.
    func pages(of part: UInt64) throws -> [Page] { try (earlier[part] ?? []).map { try entry(at: $0) } }

    func append(part: UInt64, number: Int, note: [UInt8], records range: Range<Int>, of source: any ByteSource) throws {
        let file = try self.file ?? File(path: path, flags: O_RDWR | O_CREAT | O_EXCL, mode: 0o600)
        if self.file == nil {
            self.file = file
            try writeHeader()
        }
        var buffer = ByteBuffer()
        for field in [part, UInt64(number), UInt64(note.count), UInt64(range.count)] {
            buffer.append(littleEndian: field)
        }
        buffer.append(note)
        var (end, checksum) = (length, UInt64(0))
        func write(_ piece: ByteSlice) throws {
            try file.write(piece, at: end)
            (end, checksum) = (end + piece.count, Digest.of(piece, seed: checksum))
        }
        try write(buffer.slice)
        try Self.read(range, of: source, write)
        buffer.removeAll()
        buffer.append(littleEndian: checksum)
        try write(buffer.slice)
        length = end
        try writeHeader()
    }

    /// The refresh is stored, but for these parts.
    func keep(only parts: Set<UInt64>) throws {
        guard let old = file, !parts.isEmpty else { return remove() }
        let starts = try index().filter { parts.contains($0.key) }.values.joined()
        let (pages, began) = (try starts.map { try entry(at: $0) }, began)
        remove()
        (self.began, isLeftOver) = (began, true)
        for page in pages {
            try append(part: page.part, number: page.number, note: page.note, records: page.range, of: old)
        }
    }

    func remove() {
        unlink(path)
        (file, length, earlier, isLeftOver) = (nil, Self.headerSize, [:], false)
    }

    private static func path(store: String, feed: String) -> String {
        "\(store).resume-\(String(Digest.of(feed), radix: 16))"
    }

    /// Gives false if it is of another store or feed.
    private func load() throws -> Bool {
        let bytes = try records.bytes(at: 0, upTo: Self.headerSize)
        // A kill can come between making the file and writing to it.
        guard !bytes.isEmpty else { return false }
        guard bytes.count == Self.headerSize else { throw Damage() }
        let fields: [UInt64] = bytes.withSlice { slice in (0..<6).map { slice.load(at: $0 * 8) } }
        let checksum = bytes.withSlice { Digest.of($0.part(0..<Self.headerSize - 8)) }
        guard fields[0] == Self.magic, fields[5] == checksum, fields[3] < 1 << 60 else { throw Damage() }
        guard fields[1] == subject else { return false }
        (began, length, isLeftOver) = (Int64(bitPattern: fields[2]), Int(fields[3]), fields[4] == 1)
        earlier = try index(verifying: true)
        return !earlier.isEmpty && began >= 0
    }

    private func writeHeader() throws {
        var buffer = ByteBuffer()
        for field in [Self.magic, subject, UInt64(bitPattern: began), UInt64(length), isLeftOver ? 1 : 0] {
            buffer.append(littleEndian: field)
        }
        buffer.append(littleEndian: Digest.of(buffer.slice))
        try file?.write(buffer.slice, at: 0)
    }

    private func index(verifying: Bool = false) throws -> [UInt64: [Int]] {
        var starts: [UInt64: [Int]] = [:]
        var offset = Self.headerSize
        while offset < length {
            let page = try entry(at: offset)
            if verifying { try verify(page, at: offset) }
            let count = starts[page.part]?.count ?? 0
            guard (1...count + 1).contains(page.number) else { throw Damage() }
            starts[page.part, default: []].replaceSubrange((page.number - 1)..., with: [offset])
            offset = page.range.upperBound + 8
        }
        return starts
    }

    private func entry(at offset: Int) throws -> Page {
        let head = try records.bytes(at: offset, upTo: Self.entryHeadSize)
        guard head.count == Self.entryHeadSize else { throw Damage() }
        let fields: [UInt64] = head.withSlice { slice in (0..<4).map { slice.load(at: $0 * 8) } }
        guard fields[1...].allSatisfy({ $0 < length }), fields[2] < 1 << 26 else { throw Damage() }
        let start = offset + Self.entryHeadSize + Int(fields[2])
        return Page(
            part: fields[0], number: Int(fields[1]),
            note: try records.bytes(at: offset + Self.entryHeadSize, upTo: Int(fields[2])),
            range: start..<start + Int(fields[3]))
    }

    private func verify(_ page: Page, at offset: Int) throws {
        var checksum = try records.bytes(at: offset, upTo: page.range.lowerBound - offset).withSlice { Digest.of($0) }
        try Self.read(page.range, of: records) { checksum = Digest.of($0, seed: checksum) }
        let stated = try records.bytes(at: page.range.upperBound, upTo: 8)
        guard stated.count == 8, stated.withSlice({ $0.load(at: 0) }) == checksum else { throw Damage() }
    }

    private static func read(_ range: Range<Int>, of source: any ByteSource, _ take: (ByteSlice) throws -> Void) throws
    {
        var buffer = ByteBuffer()
        for offset in stride(from: range.lowerBound, to: range.upperBound, by: pieceSize) {
            buffer.removeAll()
            guard try source.fill(&buffer, from: offset, count: min(range.upperBound - offset, pieceSize)) else {
                throw Damage()
            }
            try take(buffer.slice)
        }
    }
}
