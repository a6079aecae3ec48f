import SyncdBytes

/// What stands between the quotes of a string that the scanner has passed.
@usableFromInline
package struct JSONString: BitwiseCopyable {
    @usableFromInline package let written: ByteSlice
    @usableFromInline package let hasEscapes: Bool

    @inlinable init(written: ByteSlice, hasEscapes: Bool) {
        self.written = written
        self.hasEscapes = hasEscapes
    }

    /// The characters in UTF-8, which may lie in `scratch`. Nil if there is half a surrogate pair.
    @inlinable @inline(__always) package func decoded(scratch: inout ByteBuffer) -> ByteSlice? {
        guard hasEscapes else { return written }
        scratch.removeAll()
        return decode(into: &scratch) ? scratch.slice : nil
    }

    /// The same string, now borrowed from `buffer`.
    package func copied(to buffer: inout ByteBuffer) -> JSONString {
        buffer.removeAll()
        buffer.append(written)
        return JSONString(written: buffer.slice, hasEscapes: hasEscapes)
    }

    /// For messages: the characters, or their escapes if they cannot be decoded.
    package var text: String {
        var buffer = ByteBuffer()
        return decode(into: &buffer) ? buffer.slice.string : written.string
    }

    /// Appends the characters in UTF-8, and gives false at half a surrogate pair.
    @usableFromInline package func decode(into buffer: inout ByteBuffer) -> Bool {
        var plainStart = 0
        var index = hasEscapes ? 0 : written.count
        while index < written.count {
            guard written[index] == UInt8(ascii: "\\") else {
                index += 1
                continue
            }
            buffer.append(written.part(plainStart..<index))
            guard let scalar = escape(at: &index) else { return false }
            buffer.append(scalar: scalar)
            plainStart = index
        }
        buffer.append(written.part(plainStart..<written.count))
        return true
    }

    private func escape(at index: inout Int) -> Unicode.Scalar? {
        let letter = Unicode.Scalar(written[index + 1])
        index += 2
        switch letter {
        case "b": return "\u{8}"
        case "f": return "\u{c}"
        case "n": return "\n"
        case "r": return "\r"
        case "t": return "\t"
        case "u": break
        default: return letter
        }
        let high = codeUnit(at: &index)
        guard (0xd800..<0xdc00).contains(high) else { return Unicode.Scalar(high) }
        guard index + 6 <= written.count, written[index] == UInt8(ascii: "\\"), written[index + 1] == UInt8(ascii: "u")
        else { return nil }
        index += 2
        let low = codeUnit(at: &index)
        guard (0xdc00..<0xe000).contains(low) else { return nil }
        return Unicode.Scalar(0x10000 + (high - 0xd800) << 10 + (low - 0xdc00))
    }

    private func codeUnit(at index: inout Int) -> UInt32 {
        defer { index += 4 }
        return written.part(index..<index + 4).reduce(0) { $0 << 4 | UInt32($1 & 0xf + ($1 >> 6) * 9) }
    }
}

extension ByteBuffer {
    mutating func append(scalar: Unicode.Scalar) {
        if scalar.isASCII { return append(UInt8(scalar.value)) }
        UTF8.encode(scalar) { append($0) }
    }
}
