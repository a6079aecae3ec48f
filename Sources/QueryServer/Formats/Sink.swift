import SyncdBytes

/// Where an answer is written. It passes its bytes on whenever it has many, so memory stays flat.
final class Sink {
    private static let capacity = 128 << 10

    @exclusivity(unchecked) var bytes = ByteBuffer(capacity: 1000)
    @exclusivity(unchecked) var stripsNulls = false
    private let drain: (ByteSlice) throws -> Void

    init(drain: @escaping (ByteSlice) throws -> Void) { self.drain = drain }

    func put(_ mark: Unicode.Scalar) { bytes.append(UInt8(ascii: mark)) }

    func flushIfFull() throws {
        if bytes.count >= Self.capacity { try flush() }
    }

    func flush() throws {
        try drain(bytes.slice)
        bytes.removeAll()
    }
}
