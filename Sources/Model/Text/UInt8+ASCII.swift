extension UInt8 {
    package var isASCIIDigit: Bool { (0x30...0x39).contains(self) }
    package var isASCIILetter: Bool { (0x61...0x7a).contains(self | 0x20) }
    package var isASCIIControl: Bool { self < 0x20 || self == 0x7f }
    /// What the names of entities and fields are made of.
    package var isNameCharacter: Bool { isASCIILetter || isASCIIDigit || self == UInt8(ascii: "_") }

    var lowercasedASCII: UInt8 { self &- 0x41 < 26 ? self | 0x20 : self }
}
