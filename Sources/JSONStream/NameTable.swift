import SyncdBytes

/// The member names that a reader is to keep, each with a number. It passes over all other members.
@usableFromInline
package final class NameTable: @unchecked Sendable {
    @usableFromInline package static var unknown: Int32 { -1 }

    /// Keeps every member and numbers none.
    package static let all = NameTable([], keepsOthers: true)

    fileprivate struct Slot: BitwiseCopyable {
        var head: UInt64 = 0
        var start = 0
        var length = -1
        var symbol = NameTable.unknown
    }

    /// The table without its reference count, for the scanner's loop.
    struct Lookup {
        fileprivate let slots: UnsafePointer<Slot>
        fileprivate let shift: UInt64
        fileprivate let spellings: ByteSlice
        let keepsOthers: Bool

        /// Eight bytes must be readable from `start`, however short the name is.
        @inline(__always) func symbol(ofPadded start: UnsafeRawPointer, length: Int) -> Int32 {
            var (head, index) = NameTable.hash(start, length: length, shift: shift)
            while slots[index].length >= 0 {
                if slots[index].head == head, slots[index].length == length {
                    let slot = slots[index]
                    if length <= 8 { return slot.symbol }
                    if spellings.part(slot.start..<slot.start + length) == ByteSlice(unsafe: start, count: length) {
                        return slot.symbol
                    }
                }
                index &+= 1
            }
            return NameTable.unknown
        }
    }

    package let keepsOthers: Bool
    private let slots: PlainArray<Slot>
    private let spellings: ByteBuffer
    private let shift: UInt64

    /// The names must differ. Each is numbered by its index. With `keepsOthers` other members are kept, unnumbered.
    package init(_ names: [[UInt8]], keepsOthers: Bool) {
        let bits = Int.bitWidth - (names.count * 8 + 1).leadingZeroBitCount
        let shift = UInt64(64 - bits)
        var slots = PlainArray<Slot>()
        // The extra slots let a probe run on without wrapping round.
        for _ in 0...(1 << bits) + names.count { slots.append(Slot()) }
        var spellings = ByteBuffer()
        for (symbol, name) in names.enumerated() {
            let start = spellings.count
            spellings.append(name)
            spellings.pad(withZeros: 8)
            var (head, index) = Self.hash(spellings.unsafeStart + start, length: name.count, shift: shift)
            while slots[index].length >= 0 { index += 1 }
            slots[index] = Slot(head: head, start: start, length: name.count, symbol: Int32(symbol))
        }
        self.keepsOthers = keepsOthers
        self.slots = slots
        self.spellings = spellings
        self.shift = shift
    }

    var lookup: Lookup {
        Lookup(slots: slots.unsafeStart, shift: shift, spellings: spellings.slice, keepsOthers: keepsOthers)
    }

    @inline(__always)
    private static func hash(_ start: UnsafeRawPointer, length: Int, shift: UInt64) -> (head: UInt64, index: Int) {
        var head = UInt64(littleEndian: start.loadUnaligned(as: UInt64.self))
        var tail: UInt64 = 0
        if length < 8 {
            head &= (1 &<< UInt64(truncatingIfNeeded: length &* 8)) &- 1
        } else {
            tail = start.loadUnaligned(fromByteOffset: length &- 8, as: UInt64.self)
        }
        return (head, Int(truncatingIfNeeded: ((head &+ tail &* 31) &* 0x9e37_79b9_7f4a_7c15) &>> shift))
    }
}
