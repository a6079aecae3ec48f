/// Bytes that can be read from any offset, and more than once.
package protocol ByteSource: AnyObject {
    /// Appends up to `limit` bytes from `offset`, and none only at the end.
    func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws
}

/// A source that is all in memory.
package final class ArraySource: ByteSource, Sendable {
    private let bytes: [UInt8]

    package init(_ bytes: [UInt8]) { self.bytes = bytes }

    package func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) {
        guard offset < bytes.count else { return }
        bytes.withSlice { buffer.append($0.part(offset..<offset + min(limit, bytes.count - offset))) }
    }
}
