/// The letters, such as `EST`, by which clocks show their offset. They are packed so that reading them allocates nothing.
struct ZoneAbbreviation: Sendable, Hashable {
    private static let ofMail = Dictionary(
        uniqueKeysWithValues: [
            ("UT", 0), ("EST", -5), ("EDT", -4), ("CST", -6), ("CDT", -5), ("MST", -7), ("MDT", -6), ("PST", -8),
            ("PDT", -7),
        ].map { (name: String, hours: Int) in (ZoneAbbreviation(name.utf8), hours * 3600) })

    private let letters: UInt64

    init(_ letters: some Sequence<UInt8>) { self.letters = letters.reduce(0) { $0 &<< 8 | UInt64($1.lowercasedASCII) } }

    /// Seconds ahead of UTC, for the zones of RFC 5322.
    var offsetInMail: Int? { Self.ofMail[self] }
}

extension CivilTime {
    /// Reads an offset or an abbreviation, and gives whether there was one.
    mutating func readZone(_ cursor: inout TextCursor) -> Bool {
        offset = cursor.offset()
        if offset != nil { return true }
        var rest = cursor
        while rest.isAtLetter { rest.position += 1 }
        guard (2...6).contains(rest.position - cursor.position) else { return false }
        abbreviation = ZoneAbbreviation(cursor.text.part(cursor.position..<rest.position))
        cursor = rest
        return true
    }
}
