import SyncdBytes
import SyncdCZlib
import SyncdModel

/// Undoes gzip or deflate.
final class Inflater: Decompressor {
    /// zlib keeps this address, so it must not move.
    private let stream = UnsafeMutablePointer<z_stream>.allocate(capacity: 1)
    private var output = ByteBuffer()
    private var hasStarted = false
    private var isInPadding = false
    private(set) var isAtEnd = false

    init() { stream.initialize(to: z_stream()) }

    deinit {
        if hasStarted { inflateEnd(stream) }
        stream.deallocate()
    }

    /// `input` is at most 4 GiB.
    func decompress(_ input: ByteSlice, into sink: (ByteSlice) throws -> Void) throws {
        guard let first = input.first else { return }
        if !hasStarted { try start(firstByte: first) }
        stream.pointee.next_in = .init(mutating: input.unsafeBytes.baseAddress?.assumingMemoryBound(to: UInt8.self))
        stream.pointee.avail_in = UInt32(input.count)
        repeat {
            if isAtEnd {
                // A gzip file may be several streams, one after the other, and then zeros that fill a block.
                let rest = ByteSlice(unsafe: stream.pointee.next_in, count: Int(stream.pointee.avail_in))
                isInPadding = isInPadding || rest.first == 0
                guard !isInPadding else {
                    guard rest.allSatisfy({ $0 == 0 }) else { throw Self.damage("more follows its end") }
                    return
                }
                inflateReset(stream)
            }
            var status = Z_OK
            output.removeAll()
            output.append(upTo: Self.pieceSize) { [stream] space in
                stream.pointee.next_out = space.baseAddress?.assumingMemoryBound(to: UInt8.self)
                stream.pointee.avail_out = UInt32(space.count)
                status = SyncdCZlib.inflate(stream, Z_NO_FLUSH)
                return space.count - Int(stream.pointee.avail_out)
            }
            guard [Z_OK, Z_STREAM_END, Z_BUF_ERROR].contains(status) else {
                throw Self.damage(stream.pointee.msg)
            }
            isAtEnd = status == Z_STREAM_END
            try sink(output.slice)
        } while stream.pointee.avail_in > 0 || (stream.pointee.avail_out == 0 && !isAtEnd)
    }

    private func start(firstByte: UInt8) throws(Failure) {
        // Some servers send `deflate` bare, without the header that starts with method 8.
        let hasHeader = firstByte == 0x1f || firstByte & 0x0f == 8
        let windowBits: Int32 = hasHeader ? 15 + 32 : -15
        guard inflateInit2_(stream, windowBits, ZLIB_VERSION, Int32(MemoryLayout<z_stream>.size)) == Z_OK else {
            throw Failure(.compression, "zlib cannot start")
        }
        hasStarted = true
    }
}
