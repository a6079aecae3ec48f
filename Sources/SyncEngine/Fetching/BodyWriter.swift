import SyncdBytes
import SyncdHTTPClient
import SyncdModel
import SyncdPosix

/// Collects one body as it arrives: decompressed, counted against `max_bytes`, and on disk if it is large.
final class BodyWriter {
    /// The first byte of a gzip file, and of no text.
    static let gzipMark: UInt8 = 0x1f

    let body: SpillBuffer
    private let meter: Meter
    private let cancellation: Cancellation
    /// For the content codings, the outermost first.
    private var decompressors: [any Decompressor] = []
    /// For a `.gz` file, which a server may compress once more.
    private var fileInflater: Inflater?
    private var isAtStart = true

    init(contentEncoding: String? = nil, directory: String, meter: Meter, cancellation: Cancellation) throws(Failure) {
        body = SpillBuffer(directory: directory)
        (self.meter, self.cancellation) = (meter, cancellation)
        let codings = (contentEncoding ?? "").lowercased().split { $0 == "," || $0.isWhitespace }.map(String.init)
        for coding in codings.map({ $0 == "x-gzip" ? "gzip" : $0 }).withoutRepeats().reversed() {
            switch coding {
            case "gzip", "deflate": decompressors.append(Inflater())
            case "br": decompressors.append(try BrotliDecompressor())
            case "zstd": decompressors.append(try ZstdDecompressor())
            case "compress":
                throw Failure(.compression, "the body is compressed with `compress`, which syncd cannot read")
            default: break
            }
        }
    }

    func write(_ bytes: ByteSlice) throws { try write(bytes, through: decompressors[...]) }

    /// Fails unless each compressed stream was whole.
    func finish() throws(Failure) {
        for decompressor in decompressors { try decompressor.finish() }
        try fileInflater?.finish()
    }

    func discard() {
        meter.refund(bytes: body.count)
        body.truncate(to: 0)
    }

    private func write(_ bytes: ByteSlice, through stages: ArraySlice<any Decompressor>) throws {
        guard let first = stages.first else { return try writeContent(bytes) }
        try first.decompress(bytes) { try write($0, through: stages.dropFirst()) }
    }

    private func writeContent(_ bytes: ByteSlice) throws {
        guard let first = bytes.first else { return }
        if isAtStart, first == Self.gzipMark { fileInflater = Inflater() }
        isAtStart = false
        guard let fileInflater else { return try keep(bytes) }
        try fileInflater.decompress(bytes, into: keep)
    }

    private func keep(_ bytes: ByteSlice) throws {
        guard !cancellation.isCancelled else { throw Failure.refreshCancelled }
        try meter.add(bytes: bytes.count)
        try body.append(bytes)
    }
}
