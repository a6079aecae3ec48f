/// Finds where tokens end, in text that is followed by `padding` zeros. No token holds a zero byte, so every loop
/// stops there with no test of its own for the end. A function that fails leaves `position` at the fault.
struct Tokens {
    static var padding: Int { 32 }

    let text: UnsafeRawPointer

    @inline(__always) subscript(position: Int) -> UInt8 { text.load(fromByteOffset: position, as: UInt8.self) }

    @inline(__always) func skipSpace(_ position: inout Int) -> UInt8 {
        var byte = self[position]
        while byte <= 0x20, byte == 0x20 || byte == 0x0a || byte == 0x0d || byte == 0x09 {
            position &+= 1
            byte = self[position]
        }
        return byte
    }

    /// Moves from an opening quote to just past the closing one.
    @inline(__always) func skipString(_ position: inout Int, hasEscapes: inout Bool) -> JSONFault? {
        position &+= 1
        while true {
            skipPlainCharacters(&position)
            let byte = self[position]
            if _fastPath(byte == UInt8(ascii: "\"")) {
                position &+= 1
                return nil
            }
            if byte < 0x20 { return .controlCharacter }
            let isEscape = byte == UInt8(ascii: "\\")
            let length = isEscape ? escapeLength(at: position) : multibyteRunLength(at: position)
            if length == 0 { return isEscape ? .badEscape : .notUTF8 }
            if isEscape { hasEscapes = true }
            position &+= length
        }
    }

    @inline(__always) private func skipPlainCharacters(_ position: inout Int) {
        typealias Block = SIMD16<Int8>
        while true {
            let block = text.loadUnaligned(fromByteOffset: position, as: Block.self)
            // Joining the masks with `.|` is twenty times slower. As signed bytes, all past ASCII are below a space.
            let stops =
                unsafeBitCast(block .== Block(repeating: 0x22), to: SIMD2<UInt64>.self)
                | unsafeBitCast(block .== Block(repeating: 0x5c), to: SIMD2<UInt64>.self)
                | unsafeBitCast(block .< Block(repeating: 0x20), to: SIMD2<UInt64>.self)
            if stops.x != 0 {
                position &+= stops.x.littleEndian.trailingZeroBitCount &>> 3
                return
            }
            if stops.y != 0 {
                position &+= 8 &+ stops.y.littleEndian.trailingZeroBitCount &>> 3
                return
            }
            position &+= 16
        }
    }

    private func escapeLength(at position: Int) -> Int {
        switch Unicode.Scalar(self[position &+ 1]) {
        case "\"", "\\", "/", "b", "f", "n", "r", "t": return 2
        case "u":
            for offset in 2..<6 {
                let byte = self[position &+ offset]
                if !isDigit(byte), (byte | 0x20) &- UInt8(ascii: "a") >= 6 { return 0 }
            }
            return 6
        default: return 0
        }
    }

    /// The length of the valid UTF-8 beyond ASCII that starts here.
    private func multibyteRunLength(at start: Int) -> Int {
        var position = start
        while true {
            let bytes = UInt32(bigEndian: text.loadUnaligned(fromByteOffset: position, as: UInt32.self))
            // The bounds leave out long spellings, surrogates, and all past U+10FFFF.
            if bytes & 0xe0c0_0000 == 0xc080_0000, bytes >= 0xc280_0000 {
                position &+= 2
            } else if bytes & 0xf0c0_c000 == 0xe080_8000, bytes >= 0xe0a0_0000, bytes &>> 21 != 0xeda0 >> 5 {
                position &+= 3
            } else if bytes & 0xf8c0_c0c0 == 0xf080_8080, bytes >= 0xf090_0000, bytes < 0xf490_0000 {
                position &+= 4
            } else {
                return position &- start
            }
        }
    }

    @inline(__always) func skipNumber(_ position: inout Int) -> Bool {
        if self[position] == UInt8(ascii: "-") { position &+= 1 }
        if self[position] == UInt8(ascii: "0") {
            position &+= 1
            if isDigit(self[position]) { return false }
        } else if !skipDigits(&position) {
            return false
        }
        if self[position] == UInt8(ascii: ".") {
            position &+= 1
            if !skipDigits(&position) { return false }
        }
        guard self[position] | 0x20 == UInt8(ascii: "e") else { return true }
        position &+= 1
        if self[position] == UInt8(ascii: "-") || self[position] == UInt8(ascii: "+") { position &+= 1 }
        return skipDigits(&position)
    }

    @inline(__always) private func skipDigits(_ position: inout Int) -> Bool {
        let start = position
        while isDigit(self[position]) { position &+= 1 }
        return position > start
    }

    /// Passes `null`, `true` or `false`.
    @inline(__always) func skipWord(_ position: inout Int) -> JSONKind? {
        let word = UInt32(bigEndian: text.loadUnaligned(fromByteOffset: position, as: UInt32.self))
        let (null, truth, fals): (UInt32, UInt32, UInt32) = (0x6e75_6c6c, 0x7472_7565, 0x6661_6c73)
        if word == null || word == truth {
            position &+= 4
            return word == null ? .null : .boolean
        }
        guard word == fals, self[position &+ 4] == UInt8(ascii: "e") else { return nil }
        position &+= 5
        return .boolean
    }

    @inline(__always) func isDigit(_ byte: UInt8) -> Bool { byte &- UInt8(ascii: "0") < 10 }
}
