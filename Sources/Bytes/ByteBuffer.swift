import Glibc

/// Growing bytes with one owner, for loops that reuse their memory. Appending costs no uniqueness check.
@usableFromInline
package struct ByteBuffer: ~Copyable {
    @usableFromInline var start: UnsafeMutableRawPointer
    @usableFromInline var capacity: Int
    @usableFromInline var length = 0

    @usableFromInline package init(capacity: Int = 64) {
        self.capacity = max(capacity, 16)
        guard let memory = malloc(self.capacity) else { fatalError("out of memory") }
        start = memory
    }

    deinit { free(start) }

    @inlinable package var count: Int { length }
    @inlinable package var isEmpty: Bool { length == 0 }

    /// Valid until the buffer changes. It must not be appended to this same buffer.
    @inlinable package var slice: ByteSlice { ByteSlice(unsafe: start, count: length) }

    @inlinable package mutating func removeAll() { length = 0 }

    @inlinable package mutating func truncate(to count: Int) {
        precondition(count >= 0 && count <= length)
        length = count
    }

    @inlinable @inline(__always) package mutating func append(_ byte: UInt8) {
        reserve(1)
        start.storeBytes(of: byte, toByteOffset: length, as: UInt8.self)
        length &+= 1
    }

    @inlinable @inline(__always) package mutating func append(_ bytes: ByteSlice) {
        guard let source = bytes.unsafeBytes.baseAddress else { return }
        reserve(bytes.count)
        (start + length).copyMemory(from: source, byteCount: bytes.count)
        length &+= bytes.count
    }

    @inlinable package mutating func append(_ bytes: [UInt8]) { bytes.withSlice { append($0) } }

    @inlinable package mutating func append(_ text: String) { text.withSlice { append($0) } }

    @inlinable @inline(__always)
    package mutating func append<Number: FixedWidthInteger & BitwiseCopyable>(littleEndian number: Number) {
        reserve(MemoryLayout<Number>.size)
        start.storeBytes(of: number.littleEndian, toByteOffset: length, as: Number.self)
        length &+= MemoryLayout<Number>.size
    }

    @inlinable
    package mutating func store<Number: FixedWidthInteger & BitwiseCopyable>(_ number: Number, at offset: Int) {
        precondition(offset >= 0 && offset <= length - MemoryLayout<Number>.size)
        start.storeBytes(of: number.littleEndian, toByteOffset: offset, as: Number.self)
    }

    /// Seven bits a byte, the lowest first.
    @inlinable @inline(__always) package mutating func appendVarint(_ number: UInt64) {
        reserve(10)
        var rest = number
        while rest >= 0x80 {
            start.storeBytes(of: UInt8(truncatingIfNeeded: rest) | 0x80, toByteOffset: length, as: UInt8.self)
            length &+= 1
            rest >>= 7
        }
        start.storeBytes(of: UInt8(truncatingIfNeeded: rest), toByteOffset: length, as: UInt8.self)
        length &+= 1
    }

    @inlinable @inline(__always) package mutating func appendCount(_ count: Int) { appendVarint(UInt64(count)) }

    /// The length, then the bytes.
    @inlinable @inline(__always) package mutating func appendCounted(_ bytes: ByteSlice) {
        appendCount(bytes.count)
        append(bytes)
    }

    /// Lets `fill` write up to `limit` bytes at the end. It returns how many it wrote.
    @inlinable package mutating func append(
        upTo limit: Int, _ fill: (UnsafeMutableRawBufferPointer) throws -> Int
    ) rethrows {
        reserve(limit)
        let written = try fill(UnsafeMutableRawBufferPointer(start: start + length, count: limit))
        precondition(written >= 0 && written <= limit)
        length += written
    }

    @inlinable @inline(__always) package mutating func reserve(_ extra: Int) {
        if _slowPath(capacity &- length < extra) { grow(by: extra) }
    }

    @usableFromInline mutating func grow(by extra: Int) {
        capacity = max(capacity * 2, length + extra)
        guard let memory = realloc(start, capacity) else { fatalError("out of memory") }
        start = memory
    }
}
