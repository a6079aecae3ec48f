/// One `name=value` of a query string, decoded.
package struct Parameter: Sendable, Equatable {
    package let name: String
    /// Bytes, because text is compared as bytes.
    package let value: [UInt8]

    package var text: String { String(decoding: value, as: UTF8.self) }

    static func list(in query: ArraySlice<UInt8>) throws(RequestError) -> [Parameter] {
        var parameters: [Parameter] = []
        var start = query.startIndex
        while start < query.endIndex {
            let pair = query[start..<(query[start...].firstIndex(of: UInt8(ascii: "&")) ?? query.endIndex)]
            start = pair.endIndex + 1
            if pair.isEmpty { continue }
            let equals = pair.firstIndex(of: UInt8(ascii: "=")) ?? pair.endIndex
            guard let name = decoded(pair[..<equals]), let value = decoded(pair[equals...].dropFirst()) else {
                throw RequestError(
                    .syntax, "the parameter \(excerpt(pair)) is not percent-encoded UTF-8",
                    hint: "Write a literal % as %25.")
            }
            parameters.append(Parameter(name: String(decoding: name, as: UTF8.self), value: value))
        }
        return parameters
    }

    /// Nil for a bad escape, or for bytes that are not UTF-8.
    static func decoded(_ raw: ArraySlice<UInt8>) -> [UInt8]? {
        var bytes = Array(raw)
        var (read, written, seen) = (0, 0, UInt8(0))
        while read < bytes.count {
            var byte = bytes[read]
            if byte == UInt8(ascii: "+") {
                byte = UInt8(ascii: " ")
            } else if byte == UInt8(ascii: "%") {
                guard read + 2 < bytes.count, let high = digit(bytes[read + 1]), let low = digit(bytes[read + 2]) else {
                    return nil
                }
                byte = high << 4 | low
                read += 2
            }
            bytes[written] = byte
            (read, written, seen) = (read + 1, written + 1, seen | byte)
        }
        bytes.removeLast(bytes.count - written)
        return seen < 0x80 || String(validating: bytes, as: UTF8.self) != nil ? bytes : nil
    }

    private static func digit(_ byte: UInt8) -> UInt8? { Character(Unicode.Scalar(byte)).hexDigitValue.map(UInt8.init) }
}
