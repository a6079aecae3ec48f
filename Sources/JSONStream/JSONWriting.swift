import SyncdBytes

extension ByteBuffer {
    /// Writes UTF-8 text in quotes, and escapes only what JSON demands.
    package mutating func appendJSONString(_ text: ByteSlice) {
        append(UInt8(ascii: "\""))
        var plainStart = 0
        var index = 0
        while index < text.count {
            // The last eight may overlap those before.
            if text.count >= 8, !Self.needsEscape(text.load(at: min(index, text.count &- 8))) {
                index &+= 8
                continue
            }
            let byte = text[index]
            index &+= 1
            guard byte < 0x20 || byte == UInt8(ascii: "\"") || byte == UInt8(ascii: "\\") else { continue }
            append(text.part(plainStart..<index &- 1))
            appendEscape(of: byte)
            plainStart = index
        }
        append(text.part(plainStart..<text.count))
        append(UInt8(ascii: "\""))
    }

    package mutating func appendJSONString(_ text: String) { text.withSlice { appendJSONString($0) } }

    /// Whether any of eight bytes is a control character, a quote or a backslash.
    private static func needsEscape(_ bytes: UInt64) -> Bool {
        let ones: UInt64 = 0x0101_0101_0101_0101
        let borrows = (bytes &- ones &* 0x20) | ((bytes ^ (ones &* 0x22)) &- ones) | ((bytes ^ (ones &* 0x5c)) &- ones)
        return borrows & ~bytes & (ones &* 0x80) != 0
    }

    private mutating func appendEscape(of byte: UInt8) {
        append(UInt8(ascii: "\\"))
        switch byte {
        case 0x08: append(UInt8(ascii: "b"))
        case 0x09: append(UInt8(ascii: "t"))
        case 0x0a: append(UInt8(ascii: "n"))
        case 0x0c: append(UInt8(ascii: "f"))
        case 0x0d: append(UInt8(ascii: "r"))
        case 0x20...: append(byte)
        default:
            append(byte < 16 ? "u000" : "u001")
            append(byte & 0xf + (byte & 0xf < 10 ? UInt8(ascii: "0") : UInt8(ascii: "a") - 10))
        }
    }

    /// Writes an integer in decimal.
    package mutating func appendJSONNumber(_ number: Int64) {
        if number < 0 { append(UInt8(ascii: "-")) }
        appendDecimal(number.magnitude)
    }

    private mutating func appendDecimal(_ number: UInt64) {
        let (high, low) = number.quotientAndRemainder(dividingBy: 100_000_000)
        if high > 0 { appendDecimal(high) }
        let digits = Self.eightDigits(of: low)
        let zeros = high > 0 ? 0 : min(7, digits.trailingZeroBitCount &>> 3)
        append(digits: digits &>> (zeros &* 8), count: 8 &- zeros)
    }

    /// Of a number below 10^8, a digit in each byte from the lowest on. Each product divides several parts at once.
    @inline(__always) private static func eightDigits(of number: UInt64) -> UInt64 {
        let fours = number / 10_000 | (number % 10_000) &<< 32
        let hundreds = (fours &* 10486) &>> 20 & 0x0000_007f_0000_007f
        let pairs = hundreds | (fours &- hundreds &* 100) &<< 16
        let tens = (pairs &* 103) &>> 10 & 0x000f_000f_000f_000f
        return tens | (pairs &- tens &* 10) &<< 8
    }

    @inline(__always) private mutating func append(digits: UInt64, count: Int) {
        append(upTo: 8) { space in
            space.storeBytes(of: (digits | 0x3030_3030_3030_3030).littleEndian, as: UInt64.self)
            return count
        }
    }

    /// Writes the last `width` decimal digits of a number.
    @inlinable @inline(__always) package mutating func appendDigits(_ number: UInt64, width: Int) {
        append(upTo: width) { space in
            var rest = number
            for index in (0..<width).reversed() {
                space[index] = UInt8(truncatingIfNeeded: rest % 10) | 0x30
                rest /= 10
            }
            return width
        }
    }

    /// Writes the shortest text that reads back as this number: `5`, `0.1`, `1e+21`. JSON has no word for a
    /// number that is not finite, so that is `null`.
    package mutating func appendJSONNumber(_ number: Double) {
        guard number.isFinite else { return append("null") }
        if number.magnitude < 1e15, let whole = Int64(exactly: number) { return appendJSONNumber(whole) }
        // Most numbers in feeds have few decimals. Up to 15 digits, text that reads back the same is the only such.
        let millionths = number.magnitude < 1e9 ? UInt64(number.magnitude * 1e6 + 0.5) : 0
        guard millionths >= 100, millionths < 1_000_000_000_000_000, Double(millionths) / 1e6 == number.magnitude else {
            append(number.description)
            if slice[count - 2] == UInt8(ascii: "."), slice.last == UInt8(ascii: "0") { truncate(to: count - 2) }
            return
        }
        if number < 0 { append(UInt8(ascii: "-")) }
        appendDecimal(millionths / 1_000_000)
        append(UInt8(ascii: "."))
        let decimals = Self.eightDigits(of: millionths % 1_000_000) &>> 16
        append(digits: decimals, count: 8 &- decimals.leadingZeroBitCount &>> 3)
    }
}
