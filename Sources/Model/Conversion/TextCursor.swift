import SyncdBytes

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

    mutating func take(bytes: [UInt8]) -> Bool {
        guard text.has(bytes, at: position) else { return false }
        position += bytes.count
        return true
    }

    mutating func skip(past character: Unicode.Scalar) -> Bool {
        guard let end = text[position...].firstIndex(of: UInt8(ascii: character)) else { return false }
        position = end + 1
        return true
    }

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
