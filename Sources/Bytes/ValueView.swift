/// One of SQLite's values, with its text borrowed.
@usableFromInline
package enum ValueView: Equatable {
    case null
    case integer(Int64)
    case real(Double)
    case text(ByteSlice)
}

// Equal values have equal encodings, so keys and records are compared and hashed as bytes. The encoding is stored.

extension ByteBuffer {
    @inlinable @inline(__always) package mutating func appendValue(_ value: ValueView) {
        switch value {
        case .null:
            append(0)
        case .integer(let number):
            append(1)
            appendVarint(UInt64(bitPattern: (number &<< 1) ^ (number >> 63)))
        case .real(let number):
            append(2)
            // SQLite keeps no negative zero.
            append(littleEndian: number == 0 ? 0 : number.bitPattern)
        case .text(let bytes):
            append(3)
            appendCounted(bytes)
        }
    }
}

extension ByteReader {
    @inlinable @inline(__always) package mutating func value() -> ValueView {
        switch byte() {
        case 1:
            let folded = varint()
            return .integer(Int64(bitPattern: (folded >> 1) ^ (0 &- (folded & 1))))
        case 2: return .real(Double(bitPattern: littleEndian()))
        case 3: return .text(counted())
        default: return .null
        }
    }
}
