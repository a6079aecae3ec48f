/// Reads what a `ByteBuffer` wrote. Damaged bytes never trap: reads then give zeros and `isDamaged` is set.
@usableFromInline
package struct ByteReader {
    @usableFromInline package let bytes: ByteSlice
    @usableFromInline package var position = 0
    @usableFromInline package var isDamaged = false

    @inlinable package init(_ bytes: ByteSlice) { self.bytes = bytes }

    @inlinable package var isAtEnd: Bool { position >= bytes.count }

    @inlinable package var rest: ByteSlice { bytes.part(position..<bytes.count) }

    @inlinable @inline(__always) package mutating func byte() -> UInt8 {
        guard position < bytes.count else {
            isDamaged = true
            return 0
        }
        position &+= 1
        return bytes.unsafeBytes[position &- 1]
    }

    @inlinable @inline(__always) package mutating func varint() -> UInt64 {
        var next = byte()
        var number = UInt64(next & 0x7f)
        var shift: UInt64 = 7
        while next >= 0x80 {
            next = byte()
            number |= UInt64(next & 0x7f) &<< shift
            shift &+= 7
        }
        return number
    }

    @inlinable @inline(__always) package mutating func count() -> Int { Int(truncatingIfNeeded: varint()) & .max }

    @inlinable @inline(__always) package mutating func take(_ count: Int) -> ByteSlice {
        guard count <= bytes.count &- position else {
            isDamaged = true
            position = bytes.count
            return .empty
        }
        position &+= count
        return bytes.part((position &- count)..<position)
    }

    @inlinable @inline(__always) package mutating func counted() -> ByteSlice { take(count()) }

    @inlinable @inline(__always)
    package mutating func littleEndian<Number: FixedWidthInteger & BitwiseCopyable>() -> Number {
        let taken = take(MemoryLayout<Number>.size)
        return taken.isEmpty ? 0 : taken.load(at: 0)
    }
}
