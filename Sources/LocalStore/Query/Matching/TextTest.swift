import SyncdBytes
import SyncdModel

/// A test of text that SQLite cannot make.
package protocol TextTest: Sendable {
    /// What every match starts with, so that an index can help.
    var prefix: [UInt8] { get }

    /// Long work calls `pause` now and then, which throws to end it.
    func matches(_ text: ByteSlice, pause: () throws -> Void) throws -> Bool
}

extension TextTest {
    package var prefix: [UInt8] { [] }

    /// The texts that have the prefix. No UTF-8 has the byte 0xff.
    var range: (first: Value, end: Value)? { prefix.isEmpty ? nil : (.text(prefix), .text(prefix + [0xff])) }
}

extension ByteSlice {
    /// The character of UTF-8 text that starts here, and where the next one starts.
    func character(at start: Int) -> (value: Unicode.Scalar, next: Int) {
        let first = self[start]
        if first < 0x80 { return (Unicode.Scalar(first), start + 1) }
        let length = Swift.max(1, Swift.min((~first).leadingZeroBitCount, 4, count - start))
        var value = UInt32(first & (0x7f >> length))
        for offset in 1..<length { value = value << 6 | UInt32(self[start + offset] & 0x3f) }
        return (Unicode.Scalar(value) ?? "\u{fffd}", start + length)
    }
}

extension Unicode.Scalar {
    /// Its capital, where that is one character.
    var capital: Unicode.Scalar {
        if isASCII { return ("a"..."z").contains(self) ? Unicode.Scalar(UInt8(value) - 0x20) : self }
        guard properties.changesWhenUppercased else { return self }
        let upper = properties.uppercaseMapping.unicodeScalars
        return upper.count == 1 ? upper.first ?? self : self
    }

    /// The dotted and the dotless i, the long s and the Kelvin sign.
    var foldsToASCII: Bool { value == 0x130 || value == 0x131 || value == 0x17f || value == 0x212a }

    /// Its small letter by way of the capital, so that `ς` and `σ` fold alike.
    var folded: Unicode.Scalar {
        if isASCII { return ("A"..."Z").contains(self) ? Unicode.Scalar(UInt8(value) + 0x20) : self }
        guard properties.changesWhenCaseMapped else { return self }
        return capital.properties.lowercaseMapping.unicodeScalars.first ?? self
    }
}
