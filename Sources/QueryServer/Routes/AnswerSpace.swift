import Glibc
import SyncdBytes
import SyncdHashing
import SyncdPosix
import Synchronization

/// Where large answers wait for their clients.
///
/// An answer is written whole before any of it is sent. So its headers can count its rows, an error can still be
/// a status, and a client that reads slowly holds an unnamed file and not a snapshot of the store.
final class AnswerSpace: Sendable {
    fileprivate let directory: String
    fileprivate let limit: Int?
    fileprivate let used = Atomic(0)

    /// Beside the store, since a temporary directory is often memory. `limit` is for all answers together.
    init(storePath: String, limit: Int?) {
        let beside = FileSystem.directory(of: storePath)
        directory = access(beside, W_OK) == 0 ? beside : getenv("TMPDIR").map { String(cString: $0) } ?? "/tmp"
        self.limit = limit
    }

    init(beside other: AnswerSpace, limit: Int) { (directory, self.limit) = (other.directory, limit) }

    /// What `write` writes. Its digest is taken only if `digest` starts as a seed.
    func body(digest: inout UInt64?, _ write: (Sink) throws -> Void) throws -> Response.Body {
        var spilled: SpilledAnswer?
        var running = digest
        let sink = Sink { [self] bytes in
            let answer = spilled ?? SpilledAnswer(in: self)
            spilled = answer
            try answer.append(bytes)
            running = running.map { Digest.of(bytes, seed: $0) }
        }
        try write(sink)
        guard let spilled else {
            digest = running.map { Digest.of(sink.bytes.slice, seed: $0) }
            return .whole(sink.bytes.slice.array)
        }
        try sink.flush()
        digest = running
        return .stream(spilled)
    }

    func body(_ write: (Sink) throws -> Void) throws -> Response.Body {
        var digest: UInt64?
        return try body(digest: &digest, write)
    }
}

private final class SpilledAnswer: BodyStream {
    private let space: AnswerSpace
    private let bytes: SpillBuffer
    private var reserved = 0
    private var sent = 0

    init(in space: AnswerSpace) {
        self.space = space
        bytes = SpillBuffer(directory: space.directory, memoryLimit: 256 << 10)
    }

    deinit { space.used.subtract(reserved, ordering: .relaxed) }

    var length: Int? { bytes.count }

    func append(_ more: ByteSlice) throws {
        reserved += more.count
        let used = space.used.add(more.count, ordering: .relaxed).newValue
        if let limit = space.limit, used > limit {
            throw RequestError(
                reserved > limit / 2 ? .tooLarge : .tooBusy, "the answers that are being sent pass \(limit >> 20) MiB",
                hint: "Read in pages, with limit and offset.")
        }
        try bytes.append(more)
    }

    func read(into buffer: inout ByteBuffer) throws -> Bool {
        let before = buffer.count
        try bytes.read(at: sent, upTo: 64 << 10, into: &buffer)
        sent += buffer.count - before
        return buffer.count > before
    }
}
