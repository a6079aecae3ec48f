import SyncdBytes
import SyncdHTTPClient
import SyncdModel
import SyncdPosix

/// Collects one body as it arrives: decompressed, counted against `max_bytes`, and on disk if it is large.
final class BodyWriter {
    /// The first byte of a gzip file, and of no JSON document.
    static let gzipMark: UInt8 = 0x1f

    let body: SpillBuffer
    private let meter: Meter
    private let cancellation: Cancellation
    private let transferInflater: Inflater?
    /// For a `.gz` file, which a server may compress once more.
    private var fileInflater: Inflater?
    private var isAtStart = true

    init(contentEncoding: String? = nil, directory: String, meter: Meter, cancellation: Cancellation) throws(Failure) {
        body = SpillBuffer(directory: directory)
        (self.meter, self.cancellation) = (meter, cancellation)
        let codings = (contentEncoding ?? "").lowercased().split { $0 == "," || $0.isWhitespace }.map(String.init)
        if let unknown = codings.first(where: ["br", "zstd", "compress"].contains) {
            throw Failure(.compression, "the body is compressed with \(unknown), and syncd reads only gzip and deflate")
        }
        transferInflater = codings.contains(where: RequestOptions.compressions.contains) ? Inflater() : nil
    }

    func write(_ bytes: ByteSlice) throws {
        guard let transferInflater else { return try writeContent(bytes) }
        try transferInflater.inflate(bytes, into: writeContent)
    }

    /// Fails unless each compressed stream was whole.
    func finish() throws(Failure) {
        try transferInflater?.finish()
        try fileInflater?.finish()
    }

    func discard() {
        meter.refund(bytes: body.count)
        body.truncate(to: 0)
    }

    private func writeContent(_ bytes: ByteSlice) throws {
        guard let first = bytes.first else { return }
        if isAtStart, first == Self.gzipMark { fileInflater = Inflater() }
        isAtStart = false
        guard let fileInflater else { return try keep(bytes) }
        try fileInflater.inflate(bytes, into: keep)
    }

    private func keep(_ bytes: ByteSlice) throws {
        guard !cancellation.isCancelled else { throw Failure.refreshCancelled }
        try meter.add(bytes: bytes.count)
        try body.append(bytes)
    }
}
