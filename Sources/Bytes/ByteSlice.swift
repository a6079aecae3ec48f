import Glibc

/// Bytes that something else owns. A slice is valid only until its owner changes, so it is passed down, never kept.
@usableFromInline
package struct ByteSlice: RandomAccessCollection, Equatable, BitwiseCopyable {
    @usableFromInline package let unsafeBytes: UnsafeRawBufferPointer

    @inlinable package init(unsafe bytes: UnsafeRawBufferPointer) { unsafeBytes = bytes }

    @inlinable package init(unsafe start: UnsafeRawPointer?, count: Int) {
        unsafeBytes = UnsafeRawBufferPointer(start: start, count: count)
    }

    @inlinable package static var empty: ByteSlice { ByteSlice(unsafe: nil, count: 0) }

    @inlinable package var startIndex: Int { 0 }
    @inlinable package var endIndex: Int { unsafeBytes.count }
    @inlinable package var count: Int { unsafeBytes.count }

    @inlinable package subscript(index: Int) -> UInt8 {
        precondition(index >= 0 && index < count)
        return unsafeBytes[index]
    }

    /// Part of the bytes, indexed from 0 again.
    @inlinable @inline(__always) package func part(_ range: Range<Int>) -> ByteSlice {
        precondition(range.lowerBound >= 0 && range.upperBound <= count)
        return ByteSlice(unsafe: unsafeBytes.baseAddress?.advanced(by: range.lowerBound), count: range.count)
    }

    /// The little-endian integer at `offset`.
    @inlinable package func load<Number: FixedWidthInteger & BitwiseCopyable>(at offset: Int) -> Number {
        precondition(offset >= 0 && offset <= count - MemoryLayout<Number>.size)
        return Number(littleEndian: unsafeBytes.loadUnaligned(fromByteOffset: offset, as: Number.self))
    }

    @inlinable package var array: [UInt8] { Array(unsafeBytes) }

    /// For messages: bytes that are not UTF-8 are replaced.
    @inlinable package var string: String { String(decoding: unsafeBytes, as: UTF8.self) }

    @inlinable package static func == (left: ByteSlice, right: ByteSlice) -> Bool {
        guard left.count == right.count else { return false }
        guard let first = left.unsafeBytes.baseAddress, let second = right.unsafeBytes.baseAddress else { return true }
        return memcmp(first, second, left.count) == 0
    }
}

extension [UInt8] {
    @inlinable package func withSlice<Result>(_ body: (ByteSlice) throws -> Result) rethrows -> Result {
        try withUnsafeBytes { try body(ByteSlice(unsafe: $0)) }
    }
}

extension String {
    @inlinable package func withSlice<Result>(_ body: (ByteSlice) throws -> Result) rethrows -> Result {
        var copy = self
        return try copy.withUTF8 { try body(ByteSlice(unsafe: UnsafeRawBufferPointer($0))) }
    }
}
