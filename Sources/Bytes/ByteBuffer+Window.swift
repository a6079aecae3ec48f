extension ByteBuffer {
    /// Valid until the buffer changes.
    @inlinable package var unsafeStart: UnsafeRawPointer { UnsafeRawPointer(start) }

    /// Drops the first bytes and moves the rest to the front.
    package mutating func removeFirst(_ count: Int) {
        precondition(count >= 0 && count <= length)
        length -= count
        if count > 0 { start.copyMemory(from: start + count, byteCount: length) }
    }

    /// Puts zeros after the end without counting them, so that a scan may read that far past it.
    package mutating func pad(withZeros count: Int) {
        reserve(count)
        (start + length).initializeMemory(as: UInt8.self, repeating: 0, count: count)
    }
}
