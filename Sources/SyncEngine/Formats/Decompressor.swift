import SyncdBytes
import SyncdCBrotli
import SyncdCZstd
import SyncdModel

/// Undoes one compression. Unlike libcurl's decoders, these notice a stream that ends early.
protocol Decompressor: AnyObject {
    /// Whether the bytes so far are a whole stream.
    var isAtEnd: Bool { get }

    func decompress(_ input: ByteSlice, into sink: (ByteSlice) throws -> Void) throws
}

extension Decompressor {
    static var pieceSize: Int { 1 << 17 }

    static func damage(_ detail: UnsafePointer<CChar>?) -> Failure {
        Failure(.compression, "the compressed data is damaged" + (detail.map { " (\(String(cString: $0)))" } ?? ""))
    }

    func finish() throws(Failure) {
        guard isAtEnd else { throw Failure(.compression, "the compressed data is cut short") }
    }
}

final class BrotliDecompressor: Decompressor {
    private(set) var isAtEnd = false
    private let state: OpaquePointer
    private var output = ByteBuffer()

    init() throws(Failure) {
        guard let state = BrotliDecoderCreateInstance(nil, nil, nil) else {
            throw Failure(.compression, "brotli cannot start")
        }
        self.state = state
    }

    deinit { BrotliDecoderDestroyInstance(state) }

    func decompress(_ input: ByteSlice, into sink: (ByteSlice) throws -> Void) throws {
        var (next, left) = (input.unsafeBytes.baseAddress?.assumingMemoryBound(to: UInt8.self), input.count)
        var result = BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT
        while left > 0 || result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT {
            guard !isAtEnd else { throw Self.damage("more follows its end") }
            output.removeAll()
            output.append(upTo: Self.pieceSize) { [state] space in
                var (end, room) = (space.baseAddress?.assumingMemoryBound(to: UInt8.self), space.count)
                result = BrotliDecoderDecompressStream(state, &left, &next, &room, &end, nil)
                return space.count - room
            }
            guard result != BROTLI_DECODER_RESULT_ERROR else {
                throw Self.damage(BrotliDecoderErrorString(BrotliDecoderGetErrorCode(state)))
            }
            // It asks for more input even while output that had no room is waiting.
            if BrotliDecoderHasMoreOutput(state) != 0 { result = BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT }
            isAtEnd = result == BROTLI_DECODER_RESULT_SUCCESS
            try sink(output.slice)
        }
    }
}

final class ZstdDecompressor: Decompressor {
    private(set) var isAtEnd = false
    private let stream: OpaquePointer
    private var output = ByteBuffer()

    init() throws(Failure) {
        guard let stream = ZSTD_createDStream() else { throw Failure(.compression, "zstd cannot start") }
        self.stream = stream
    }

    deinit { ZSTD_freeDStream(stream) }

    func decompress(_ input: ByteSlice, into sink: (ByteSlice) throws -> Void) throws {
        var source = ZSTD_inBuffer(src: input.unsafeBytes.baseAddress, size: input.count, pos: 0)
        var mayHaveMore = false
        while source.pos < source.size || mayHaveMore {
            var status = 0
            output.removeAll()
            output.append(upTo: Self.pieceSize) { [stream] space in
                var target = ZSTD_outBuffer(dst: space.baseAddress, size: space.count, pos: 0)
                status = ZSTD_decompressStream(stream, &target, &source)
                return target.pos
            }
            guard ZSTD_getErrorCode(status) != ZSTD_error_frameParameter_windowTooLarge else {
                throw Failure(.compression, "the zstd data needs a window of more than 128 MiB, which is the limit")
            }
            guard ZSTD_isError(status) == 0 else { throw Self.damage(ZSTD_getErrorName(status)) }
            isAtEnd = status == 0
            mayHaveMore = !isAtEnd && output.count == Self.pieceSize
            try sink(output.slice)
        }
    }
}
