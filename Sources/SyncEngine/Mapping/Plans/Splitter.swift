import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// Cuts a string into the parts that are neither empty nor null.
final class Splitter {
    private let separator: [UInt8]
    private let words: ValueConverter

    init(separator: String, reading: ValueReading) {
        self.separator = Array(separator.utf8)
        words = ValueConverter(Attribute(name: "", type: .text), reading: reading)
    }

    func forEachPart(of text: ByteSlice, _ body: (ByteSlice) throws -> Void) rethrows {
        var (start, end) = (0, 0)
        while start < text.count {
            if end < text.count, text[end] != separator.first || !text.has(separator, at: end) {
                end += 1
                continue
            }
            if case .text(let part)? = try? words.convert(Scalar(.string, text.part(start..<end))), !part.isEmpty {
                try body(part)
            }
            start = end + separator.count
            end = start
        }
    }
}
