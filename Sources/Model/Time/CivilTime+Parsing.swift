import SyncdBytes

extension CivilTime {
    /// Reads ISO 8601, an HTTP date, or a date that can mean only one day. The result may still not exist.
    init?(_ text: ByteSlice) {
        var cursor = TextCursor(text)
        self.init()
        if readISO(&cursor), cursor.isAtEnd { return }
        (self, cursor) = (CivilTime(), TextCursor(text))
        if readHTTPDate(&cursor), cursor.isAtEnd { return }
        (self, cursor) = (CivilTime(), TextCursor(text))
        guard readPlainDate(&cursor), cursor.isAtEnd || readTimeOfDay(&cursor), cursor.isAtEnd else { return nil }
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
        guard readZone(&cursor) else { return true }
        // RFC 9557 adds the likes of `[Europe/Paris]`, which do not change the moment.
        while cursor.take("[") {
            guard cursor.skip(past: "]") else { return false }
        }
        return true
    }

    /// `2022/01/30`, `30.01.2022`, `30 Jan 2022` or `January 30, 2022`. With slashes, only a leading year is certain.
    private mutating func readPlainDate(_ cursor: inout TextCursor) -> Bool {
        if cursor.weekday() { _ = cursor.take(",") }
        cursor.skipSpaces()
        var parts: (year: Int?, month: Int?, day: Int?)
        if let year = cursor.number(digits: 4...4) {
            guard cursor.take("/"), let month = cursor.number(digits: 1...2), cursor.take("/") else { return false }
            parts = (year, month, cursor.number(digits: 1...2))
        } else if let month = cursor.month() {
            guard cursor.take(" "), let day = cursor.number(digits: 1...2) else { return false }
            _ = cursor.take(",")
            parts = (cursor.take(" ") ? cursor.number(digits: 4...4) : nil, month, day)
        } else {
            parts = (nil, nil, cursor.number(digits: 1...2))
            let mark = Unicode.Scalar(cursor.next)
            guard mark == "." || mark == " " || mark == "-", cursor.take(mark) else { return false }
            parts.month = mark == "." ? cursor.number(digits: 1...2) : cursor.month()
            parts.year = cursor.take(mark) ? cursor.number(digits: 4...4) : nil
        }
        guard case (let year?, let month?, let day?) = parts else { return false }
        (self.year, self.month, self.day) = (year, month, day)
        return true
    }

    /// What follows such a date: `14:05`, `9:05:30` or `2:05 PM`, and perhaps a zone.
    private mutating func readTimeOfDay(_ cursor: inout TextCursor) -> Bool {
        _ = cursor.take(",")
        guard cursor.take(" "), let hour = cursor.number(digits: 1...2), cursor.next == UInt8(ascii: ":"),
            readClock(after: hour, &cursor)
        else { return false }
        cursor.skipSpaces()
        if case let isAfternoon = cursor.take(word: "pm"), isAfternoon || cursor.take(word: "am") {
            guard (1...12).contains(hour) else { return false }
            self.hour = hour % 12 + (isAfternoon ? 12 : 0)
            cursor.skipSpaces()
        }
        _ = readZone(&cursor)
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
            if !readZone(&cursor) { offset = 0 }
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
        guard readZone(&cursor) else { return true }
        // Mail may add a comment, as in `-0500 (EST)`.
        return !cursor.take(word: " (") || cursor.skip(past: ")")
    }

    private mutating func readClock(_ cursor: inout TextCursor) -> Bool {
        guard let hour = cursor.number(digits: 2...2) else { return false }
        return readClock(after: hour, &cursor)
    }

    @inline(__always) private mutating func readClock(after hour: Int, _ cursor: inout TextCursor) -> Bool {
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
