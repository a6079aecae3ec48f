import SyncdBytes
import SyncdPosix

/// Copies JSON or CSV to standard output. Only a terminal gets control characters as escapes.
struct RawOutput {
    private let isTerminal = StandardStream.output.isTerminal
    private var last: UInt8?

    mutating func write(_ bytes: ByteSlice) throws {
        guard isTerminal else {
            last = bytes.last ?? last
            return try StandardStream.output.write(bytes)
        }
        var shown: [UInt8] = []
        for byte in bytes {
            // U+0080 to U+009F are controls too, so their first byte waits for the second.
            let isControl = last == 0xc2 ? byte < 0xa0 : (byte < 0x20 && byte != 0x0a) || byte == 0x7f
            if last == 0xc2, !isControl { shown.append(0xc2) }
            if last == 0x0d, byte != 0x0a { shown += String.escape(0x0d).utf8 }
            if byte != 0xc2, byte != 0x0d { shown += isControl ? Array(String.escape(UInt32(byte)).utf8) : [byte] }
            last = byte
        }
        try shown.withSlice(StandardStream.output.write)
    }

    /// Ends the last line, if there is one.
    func finish() throws {
        if let last, last != 0x0a { try StandardStream.output.write("\n") }
    }
}
