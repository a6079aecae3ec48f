import SyncdBytes

/// The marks with which a feed writes numbers in strings.
struct NumberMarks {
    /// Each group looks alike, and which of them a feed has depends on the library that formatted it.
    private static let lookalikes = [[" ", "\u{a0}", "\u{202f}", "\u{2009}", "\u{2007}"], ["'", "\u{2019}"]]
    /// Swedish and Finnish formats, among others, have this for a hyphen.
    private static let minusSign = Array("\u{2212}".utf8)

    private let thousands: [[UInt8]]
    private let decimal: [UInt8]

    init?(_ reading: ValueReading) {
        guard reading.thousands != nil || reading.decimal != nil else { return nil }
        let spellings = reading.thousands.map { mark in Self.lookalikes.first { $0.contains(mark) } ?? [mark] } ?? []
        thousands = spellings.filter { !$0.isEmpty && $0 != reading.decimal }.map { Array($0.utf8) }
        decimal = Array((reading.decimal ?? ".").utf8)
    }

    /// Whether its one point may as well group thousands, as in `1.000` and unlike `1.0`, `0.000` or `1234.000`.
    static func pointMayGroup(in text: ByteSlice) -> Bool {
        guard text.count > 4, text[text.count - 4] == UInt8(ascii: ".") else { return false }
        var cursor = TextCursor(text)
        _ = cursor.sign()
        return cursor.next != UInt8(ascii: "0") && (1...3).contains(cursor.digits().count) && cursor.take(".")
            && cursor.digits().count == 3
    }

    /// Writes the number plainly. It refuses groups that are not thousands, as in `1,5`, and a stray point.
    func normalize(_ text: ByteSlice, into output: inout ByteBuffer) -> Bool {
        output.removeAll()
        var cursor = TextCursor(text)
        if cursor.take(bytes: Self.minusSign) || cursor.sign() == -1 { output.append(UInt8(ascii: "-")) }
        var group = cursor.digits()
        var groups = 1
        // Nobody writes five hundred as `0,500`, so there the mark is a decimal one.
        let isZero = group.allSatisfy { $0 == UInt8(ascii: "0") }
        output.append(group)
        while thousands.contains(where: { cursor.take(bytes: $0) }) {
            // In India the groups before the last have two digits.
            guard (groups == 1 ? 1...3 : 2...3).contains(group.count) else { return false }
            group = cursor.digits()
            groups += 1
            output.append(group)
        }
        guard groups == 1 || group.count == 3 && !isZero else { return false }
        if !decimal.isEmpty, cursor.take(bytes: decimal) {
            output.append(UInt8(ascii: "."))
        } else if cursor.next == UInt8(ascii: ".") {
            return false
        }
        output.append(text.part(cursor.position..<text.count))
        return true
    }
}
