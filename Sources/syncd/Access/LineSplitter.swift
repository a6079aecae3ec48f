import SyncdBytes

/// Cuts bytes that come in pieces into lines.
struct LineSplitter {
    private var partial: [UInt8] = []

    mutating func split(_ piece: ByteSlice, _ consume: ([UInt8]) throws -> Void) rethrows {
        var start = 0
        for end in piece.indices where piece[end] == 0x0a {
            partial += piece.part(start..<end).unsafeBytes
            try consume(partial)
            partial.removeAll(keepingCapacity: true)
            start = end + 1
        }
        partial += piece.part(start..<piece.count).unsafeBytes
    }
}
