import SyncdBytes
import SyncdModel

extension [Value] {
    /// As a key is encoded.
    var encoded: [UInt8] {
        var buffer = ByteBuffer()
        for value in self { buffer.appendValue(value) }
        return buffer.slice.array
    }

    init(encoded bytes: ByteSlice) {
        self = []
        var reader = ByteReader(bytes)
        while !reader.isAtEnd { append(Value(reader.value())) }
    }

    init(encoded bytes: [UInt8]) { self = bytes.withSlice { Self(encoded: $0) } }
}
