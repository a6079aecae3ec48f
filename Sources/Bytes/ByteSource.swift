/// Bytes that can be read from any offset, and more than once.
package protocol ByteSource: AnyObject {
    /// Appends up to `limit` bytes from `offset`, and none only at the end.
    func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws
}

extension ByteSource {
    /// Fewer than `limit` only at the end.
    package func bytes(at offset: Int, upTo limit: Int) throws -> [UInt8] {
        var buffer = ByteBuffer()
        _ = try fill(&buffer, from: offset, count: limit)
        return buffer.slice.array
    }

    /// Appends `count` bytes, or gives false if the source ends first.
    package func fill(_ buffer: inout ByteBuffer, from offset: Int, count: Int) throws -> Bool {
        var done = 0
        while done < count {
            let before = buffer.count
            try read(at: offset + done, upTo: count - done, into: &buffer)
            if buffer.count == before { return false }
            done += buffer.count - before
        }
        return true
    }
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
