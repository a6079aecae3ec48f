import Foundation
import SyncdCZlib
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct BodyTests {
    static let document = Array(#"{"data":[{"id":1}],"padding":"\#(String(repeating: "x", count: 300_000))"}"#.utf8)

    /// `windowBits` is 31 for gzip, 15 for zlib and -15 for bare deflate.
    static func packed(_ bytes: some Sequence<UInt8>, windowBits: Int32 = 31) -> [UInt8] {
        var (input, output, stream) = (Array(bytes), [UInt8](repeating: 0, count: 1 << 16), z_stream())
        deflateInit2_(&stream, 6, Z_DEFLATED, windowBits, 8, 0, ZLIB_VERSION, Int32(MemoryLayout<z_stream>.size))
        defer { deflateEnd(&stream) }
        input.withUnsafeMutableBufferPointer { input in
            output.withUnsafeMutableBufferPointer { output in
                (stream.next_in, stream.avail_in) = (input.baseAddress, UInt32(input.count))
                (stream.next_out, stream.avail_out) = (output.baseAddress, UInt32(output.count))
                deflate(&stream, Z_FINISH)
            }
        }
        return Array(output.prefix(Int(stream.total_out)))
    }

    @Test func readsEachKindOfCompression() throws {
        let (whole, gzip) = (Self.document, Self.packed(Self.document))
        let cases = [
            ("gzip", gzip), ("identity", gzip), ("gzip", Self.packed(gzip)), ("UTF-8", whole),
            ("gzip", gzip + [0, 0, 0]),
            ("GZIP", Self.packed(whole.prefix(1 << 17)) + Self.packed(whole.dropFirst(1 << 17))),
            ("deflate", Self.packed(whole, windowBits: 15)), ("deflate", Self.packed(whole, windowBits: -15)),
        ]
        for (coding, body) in cases {
            let fetched = try FetchBench(replies: [Reply(headers: ["Content-Encoding": coding], body: body)]).fetch()
            #expect(fetched.ids == [1] && fetched.harvest.bytes == whole.count, "\(coding)")
        }
    }

    @Test func refusesCompressedDataThatIsNotWhole() throws {
        let gzip = Self.packed(Self.document)
        let cases: [(String, [UInt8])] = [
            ("gzip", gzip.dropLast()), ("gzip", gzip.dropLast(8) + [0, 0, 0, 0] + gzip.suffix(4)), ("gzip", []),
            ("gzip", gzip + gzip.prefix(12)), ("identity", gzip.dropLast(8)), ("br", gzip), ("gzip", gzip + [0, 1]),
        ]
        for (coding, body) in cases {
            let bench = try FetchBench(replies: [Reply(headers: ["Content-Encoding": coding], body: body)])
            #expect(try bench.failure()?.code == .compression, "\(coding) \(body.count)")
        }
    }

    @Test func countsDecodedBytesAgainstTheLimit() throws {
        for body in [Self.document, Self.packed(Self.document)] {
            #expect(try FetchBench("max_bytes: 64KiB", replies: [Reply(body: body)]).failure()?.code == .maxBytes)
        }
    }

    @Test func readsFilesPlainPackedAndPiped() throws {
        let bench = try FetchBench()
        let base = URL(fileURLWithPath: bench.directory.path)
        try Data(Self.document).write(to: base.appending(path: "a.json"))
        try Data(Self.packed(Self.document)).write(to: base.appending(path: "a.json.gz"))
        let pipe = bench.directory.path + "/pipe"
        try #require(mkfifo(pipe, 0o600) == 0)
        try Worker { try? FileHandle(forWritingAtPath: pipe)?.write(contentsOf: Self.document) }
        for name in ["a.json", "a.json.gz", "pipe"] {
            bench.url = name
            let fetched = try bench.fetch()
            #expect(fetched.ids == [1] && fetched.harvest.bytes == Self.document.count, "\(name)")
            // A file this new could change again without a new time.
            #expect(fetched.parts == [Part(coverage: .complete)])
        }
    }

    @Test func aFileThatCannotServeFails() throws {
        let bench = try FetchBench("timeout: 30ms, paginate: {total: n}")
        try bench.directory.write("short", #"{"data":[],"n":1}"#)
        try #require(mkfifo(bench.directory.path + "/pipe", 0o600) == 0)
        for (name, code) in [("absent", Failure.Code.source), ("./", .source), ("pipe", .timeout), ("short", .paging)] {
            bench.url = name
            #expect(try bench.failure()?.code == code, "\(name)")
        }
    }

    @Test func aMissingFileThatLooksLikeAURLIsToldOfTheScheme() throws {
        let bench = try FetchBench()
        try #require(mkdir(bench.directory.path + "/feeds.d", 0o700) == 0)
        let urls = [
            "api.example.com/items", "example.com", "//example.de/a?b=c", "localhost/a", "box:80", "https//a/b",
        ]
        let hinted = try (urls + ["items.json", "data/items.json", "feeds.d/items.json"]).filter { url in
            bench.url = url
            return try bench.failure()?.hint == MissingScheme.hint
        }
        #expect(hinted == urls)
        bench.url = "me:hunter2@api.example.com/items?key=hunter2"
        #expect(try bench.failure()?.message == "there is no file api.example.com/items")
    }

    @Test func aStampTellsWhetherAFileChanged() throws {
        let directory = try TemporaryDirectory()
        let path = try directory.write("a", "[1]")
        let file = try LocalFile(path: path, now: WallClock.now + 4_000_000)
        #expect(try file.isSettled && LocalFile(path: path).stamp == file.stamp)
        try file.checkUnchanged()
        try directory.write("a", "[1, 2]")
        #expect(try LocalFile(path: path).stamp != file.stamp)
        #expect(throws: Failure.self) { try file.checkUnchanged() }
    }
}
