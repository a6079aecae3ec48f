import SyncdBytes

extension CivilTime {
    /// Reads ISO 8601 or an HTTP date. The result may still not exist.
    init?(_ text: ByteSlice) {
        var cursor = TextCursor(text)
        self.init()
        if !readISO(&cursor) {
            (self, cursor) = (CivilTime(), TextCursor(text))
            guard readHTTPDate(&cursor) else { return nil }
        }
        guard cursor.isAtEnd else { return nil }
    }

    private mutating func readISO(_ cursor: inout TextCursor) -> Bool {
        guard let year = cursor.number(digits: 4...4) else { return false }
        let hasDashes = cursor.take("-")
        guard let month = cursor.number(digits: 2...2), cursor.take("-") == hasDashes,
            let day = cursor.number(digits: 2...2)
        else { return false }
        (self.year, self.month, self.day) = (year, month, day)
        // Eight digits alone could as well be a count of seconds.
        if cursor.isAtEnd { return hasDashes }
        guard cursor.take("T") || cursor.take(" ") || cursor.take("t"), readClock(&cursor) else { return false }
        cursor.skipSpaces()
        offset = cursor.offset()
        return true
    }

    /// The three forms of RFC 9110, and that of mail, whose weekday is optional and whose offset may be a number.
    private mutating func readHTTPDate(_ cursor: inout TextCursor) -> Bool {
        if cursor.weekday() { _ = cursor.take(",") }
        cursor.skipSpaces()
        if let month = cursor.month() {
            cursor.skipSpaces()
            guard let day = cursor.number(digits: 1...2), cursor.take(" "), readClock(&cursor) else { return false }
            cursor.skipSpaces()
            offset = cursor.offset() ?? 0
            cursor.skipSpaces()
            guard let year = cursor.number(digits: 4...4) else { return false }
            (self.year, self.month, self.day) = (year, month, day)
            return true
        }
        guard let day = cursor.number(digits: 1...2), cursor.take(" ") || cursor.take("-"), let month = cursor.month(),
            cursor.take(" ") || cursor.take("-"), let year = cursor.number(digits: 4...4) ?? cursor.twoDigitYear(),
            cursor.take(" "), readClock(&cursor)
        else { return false }
        (self.year, self.month, self.day) = (year, month, day)
        cursor.skipSpaces()
        offset = cursor.offset()
        return true
    }

    private mutating func readClock(_ cursor: inout TextCursor) -> Bool {
        guard let hour = cursor.number(digits: 2...2) else { return false }
        let hasColons = cursor.take(":")
        guard let minute = cursor.number(digits: 2...2) else { return false }
        (self.hour, self.minute) = (hour, minute)
        guard hasColons ? cursor.take(":") : cursor.isAtDigit else { return true }
        guard let second = cursor.number(digits: 2...2) else { return false }
        self.second = second
        guard cursor.take(".") || cursor.take(",") else { return true }
        guard let microsecond = cursor.microseconds() else { return false }
        self.microsecond = microsecond
        return true
    }
}

extension TextCursor {
    private static let months = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
        "december",
    ]
    private static let weekdays = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"]

    /// From 1, by its English name or the first three letters of that.
    mutating func month() -> Int? { name(among: Self.months).map { $0 + 1 } }

    mutating func weekday() -> Bool { name(among: Self.weekdays) != nil }

    private mutating func name(among names: [String]) -> Int? {
        names.firstIndex { take(word: $0) || take(word: $0.utf8.prefix(3)) }
    }

    /// 1969 to 2068, as in POSIX.
    mutating func twoDigitYear() -> Int? { number(digits: 2...2).map { $0 + ($0 < 69 ? 2000 : 1900) } }

    /// The digits of a fraction of a second, cut after the sixth.
    mutating func microseconds() -> Int? {
        let fraction = digits()
        guard !fraction.isEmpty else { return nil }
        return (0..<6).reduce(0) { $0 * 10 + ($1 < fraction.count ? Int(fraction[$1] & 0xf) : 0) }
    }

    /// Seconds ahead of UTC: `Z`, `GMT`, `UTC`, `+01`, `+0100`, `+01:00` or `GMT+0100`.
    mutating func offset() -> Int? {
        if take("Z") || take("z") { return 0 }
        let isNamed = take(word: "gmt") || take(word: "utc")
        var rest = self
        guard let sign = rest.sign(), let hours = rest.number(digits: 2...2), hours < 24 else {
            return isNamed ? 0 : nil
        }
        var seconds = hours * 3600
        for unit in 0..<2 where rest.take(":") || rest.isAtDigit {
            guard let count = rest.number(digits: 2...2), count < 60 else { return nil }
            seconds += unit == 0 ? count * 60 : count
        }
        self = rest
        return sign * seconds
    }
}
