import SyncdBytes

extension ByteSlice {
    /// Without the white space of Unicode at either end.
    package var trimmed: ByteSlice {
        guard let first, let last, !(0x21..<0x80).contains(first) || !(0x21..<0x80).contains(last) else { return self }
        var (start, end) = (0, count)
        while let length = (1...3).first(where: { start + $0 <= end && part(start..<start + $0).isOneSpace }) {
            start += length
        }
        while let length = (1...3).first(where: { end - $0 >= start && part(end - $0..<end).isOneSpace }) {
            end -= length
        }
        return part(start..<end)
    }

    private var isOneSpace: Bool {
        switch (count, reduce(0) { $0 << 8 | Int($1) }) {
        case (1, 0x09...0x0d), (1, 0x20), (2, 0xc285), (2, 0xc2a0): true
        case (3, 0xe19a80), (3, 0xe28080...0xe2808a), (3, 0xe280a8), (3, 0xe280a9): true
        case (3, 0xe280af), (3, 0xe2819f), (3, 0xe38080): true
        default: false
        }
    }

    /// Whether `other` stands at `offset`.
    package func has(_ other: [UInt8], at offset: Int) -> Bool {
        other.count <= count - offset && other.withSlice { part(offset..<offset + $0.count) == $0 }
    }

    /// For messages: the first characters, as a JSON string that is safe to print.
    package var quoted: String { "\"\(excerpt(escapingQuotes: true))\"" }

    /// For messages: the first characters, with control characters escaped.
    package func excerpt(limit: Int = 60, escapingQuotes: Bool = false) -> String {
        var end = Swift.min(count, limit)
        while end > 0, end < count, UTF8.isContinuation(self[end]) { end -= 1 }
        var shown = ""
        for scalar in part(0..<end).string.unicodeScalars {
            if scalar.value < 0x20 || (0x7f..<0xa0).contains(scalar.value) {
                shown += (scalar.value < 16 ? "\\u000" : "\\u00") + String(scalar.value, radix: 16)
            } else {
                if escapingQuotes, scalar == "\"" || scalar == "\\" { shown += "\\" }
                shown.unicodeScalars.append(scalar)
            }
        }
        return end < count ? shown + "…" : shown
    }
}
