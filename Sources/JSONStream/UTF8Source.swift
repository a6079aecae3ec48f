import SyncdBytes

package enum TextEncoding: Sendable {
    case utf8, utf16LittleEndian, utf16BigEndian, windows1252
}

/// Text in any of the encodings, read as UTF-8 without a byte order mark.
/// What is not valid UTF-16 becomes a byte that is not valid UTF-8, so the scanner finds it and says where.
package final class UTF8Source: ByteSource {
    package let encoding: TextEncoding
    private let source: any ByteSource
    private let markLength: Int
    private let blockSize: Int
    /// Where each block starts, before and after decoding, as far as the text has been read.
    private var blocks: [(encoded: Int, decoded: Int)]
    private var decodedBlock: Int?
    private var encoded = ByteBuffer()
    @exclusivity(unchecked) private var decoded = ByteBuffer()

    /// A byte order mark decides, or the zeros that UTF-16 puts beside ASCII; only then `assumed`.
    package init(_ source: any ByteSource, assumed: TextEncoding = .utf8, blockSize: Int = 1 << 14) throws {
        let head = try source.bytes(at: 0, upTo: 3)
        if head == [0xef, 0xbb, 0xbf] {
            (encoding, markLength) = (.utf8, 3)
        } else if head.starts(with: [0xff, 0xfe]) || head.starts(with: [0xfe, 0xff]) {
            (encoding, markLength) = (head[0] == 0xff ? .utf16LittleEndian : .utf16BigEndian, 2)
        } else if head.count >= 2, (0x09..<0x7f).contains(head[0] | head[1]), head[0] == 0 || head[1] == 0 {
            (encoding, markLength) = (head[1] == 0 ? .utf16LittleEndian : .utf16BigEndian, 0)
        } else {
            (encoding, markLength) = (assumed, 0)
        }
        self.source = source
        self.blockSize = max(blockSize, 4) & ~1
        blocks = [(markLength, 0)]
    }

    package func read(at offset: Int, upTo limit: Int, into buffer: inout ByteBuffer) throws {
        guard encoding != .utf8 else { return try source.read(at: offset + markLength, upTo: limit, into: &buffer) }
        var (block, after) = (0, blocks.count)
        while after - block > 1 {
            let middle = (block + after) / 2
            if blocks[middle].decoded <= offset { block = middle } else { after = middle }
        }
        while true {
            try decode(block: block)
            guard !decoded.isEmpty else { return }
            let start = offset - blocks[block].decoded
            if start < decoded.count {
                return buffer.append(decoded.slice.part(start..<start + min(limit, decoded.count - start)))
            }
            block += 1
        }
    }

    private func decode(block: Int) throws {
        guard decodedBlock != block else { return }
        decodedBlock = nil
        encoded.removeAll()
        decoded.removeAll()
        let isLast = try !source.fill(&encoded, from: blocks[block].encoded, count: blockSize)
        let used = encoding == .windows1252 ? decodeWindows1252(encoded.slice) : decodeUTF16(encoded.slice, isLast)
        if block == blocks.count - 1, used > 0 {
            blocks.append((blocks[block].encoded + used, blocks[block].decoded + decoded.count))
        }
        decodedBlock = block
    }

    /// What 0x80 to 0x9f stand for. All other bytes are their own code points.
    private static let windows1252Extras = Array(
        "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ".unicodeScalars)

    private func decodeWindows1252(_ bytes: ByteSlice) -> Int {
        for byte in bytes {
            decoded.append(
                scalar: byte & 0xe0 == 0x80 ? Self.windows1252Extras[Int(byte & 0x1f)] : Unicode.Scalar(byte))
        }
        return bytes.count
    }

    /// Gives how many bytes it used: a pair that the block cuts in two is left for the next.
    private func decodeUTF16(_ bytes: ByteSlice, _ isLast: Bool) -> Int {
        func unit(at offset: Int) -> UInt32? {
            guard offset + 2 <= bytes.count else { return nil }
            let unit: UInt16 = bytes.load(at: offset)
            return UInt32(encoding == .utf16BigEndian ? unit.byteSwapped : unit)
        }
        var offset = 0
        while offset < bytes.count {
            var code = unit(at: offset)
            if let high = code, (0xd800..<0xdc00).contains(high) {
                if offset + 2 == bytes.count, !isLast { return offset }
                if let low = unit(at: offset + 2), (0xdc00..<0xe000).contains(low) {
                    code = 0x10000 + (high - 0xd800) << 10 + (low - 0xdc00)
                    offset += 2
                }
            }
            if let scalar = code.flatMap({ Unicode.Scalar($0) }) {
                decoded.append(scalar: scalar)
            } else {
                decoded.append(0xff)
            }
            offset += 2
        }
        return bytes.count
    }
}
