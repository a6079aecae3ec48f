import Bytes

/// Reads short ASCII text from left to right. A method that does not find what it looks for stays where it was.
struct TextCursor {
    let text: ByteSlice
    var position = 0

    init(_ text: ByteSlice) { self.text = text }

    var isAtEnd: Bool { position >= text.count }

    /// The next byte, or zero at the end.
    @inline(__always) var next: UInt8 { UInt(bitPattern: position) < UInt(text.count) ? text.unsafeBytes[position] : 0 }

    var isAtDigit: Bool { next &- 0x30 < 10 }

    var isAtLetter: Bool { (next | 0x20) &- 0x61 < 26 }

    @inline(__always) mutating func take(_ character: Unicode.Scalar) -> Bool {
        guard UInt32(next) == character.value else { return false }
        position += 1
        return true
    }

    /// Takes `word`, which is in lower case, in any case.
    mutating func take(word: some Sequence<UInt8>) -> Bool {
        var end = position
        for letter in word {
            guard end < text.count, text[end].lowercasedASCII == letter else { return false }
            end += 1
        }
        position = end
        return true
    }

    mutating func take(word: String) -> Bool { take(word: word.utf8) }

    mutating func skipSpaces() {
        while next == 0x20 || next == 0x09 { position += 1 }
    }

    /// A number with so many digits, as many as there are.
    @inline(__always) mutating func number(digits: ClosedRange<Int>) -> Int? {
        let start = position
        var number = 0
        while isAtDigit, position - start < digits.upperBound {
            number = number * 10 + Int(next & 0xf)
            position += 1
        }
        if position - start >= digits.lowerBound { return number }
        position = start
        return nil
    }

    mutating func digits() -> ByteSlice {
        var ignored = 0
        return digits(addingTo: &ignored)
    }

    /// Also appends them to `number`, which wraps round if it overflows.
    @inline(__always) mutating func digits(addingTo number: inout Int) -> ByteSlice {
        let start = position
        while case let digit = next &- 0x30, digit < 10 {
            number = number &* 10 &+ Int(digit)
            position &+= 1
        }
        return text.part(start..<position)
    }

    /// -1 or 1, if there is a sign.
    @inline(__always) mutating func sign() -> Int? { take("-") ? -1 : take("+") ? 1 : nil }
}

extension UInt8 {
    var lowercasedASCII: UInt8 { self &- 0x41 < 26 ? self | 0x20 : self }
}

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
