import SyncdBytes

/// A zone's yearly changes, written as in `CET-1CEST,M3.5.0,M10.5.0/3`.
struct ZoneRule: Sendable {
    /// The `week`th such weekday of a month, where 5 is the last, and a local time in seconds.
    private struct Change {
        let month: Int
        let week: Int
        let weekday: Int
        let time: Int

        init?(_ cursor: inout TextCursor) {
            guard cursor.take(","), cursor.take("M"), let month = cursor.number(digits: 1...2), cursor.take("."),
                let week = cursor.number(digits: 1...1), cursor.take("."), let weekday = cursor.number(digits: 1...1)
            else { return nil }
            (self.month, self.week, self.weekday) = (month, week, weekday)
            time = cursor.take("/") ? ZoneRule.seconds(&cursor) ?? 0 : 7200
        }

        func localSeconds(in year: Int) -> Int {
            let first = CivilTime.daysSince1970(year: year, month: month, day: 1)
            // 1 January 1970 was a Thursday.
            var day = (weekday - first - 4).floorDivided(by: 7).remainder + (week - 1) * 7
            if day >= CivilTime.length(ofMonth: month, in: year) { day -= 7 }
            return (first + day) * 86400 + time
        }
    }

    private let standard: Int
    private var summer: (offset: Int, start: Change, end: Change)?

    init?(_ text: ByteSlice) {
        var cursor = TextCursor(text)
        Self.skipName(&cursor)
        // These offsets count westwards.
        guard let behind = Self.seconds(&cursor) else { return nil }
        standard = -behind
        if cursor.isAtEnd { return }
        Self.skipName(&cursor)
        let offset = Self.seconds(&cursor).map { -$0 } ?? standard + 3600
        guard let start = Change(&cursor), let end = Change(&cursor) else { return nil }
        summer = (offset, start, end)
    }

    func offset(atUTC seconds: Int) -> Int {
        guard let summer else { return standard }
        let year = CivilTime(daysSince1970: (seconds + standard).floorDivided(by: 86400).quotient).year
        let start = summer.start.localSeconds(in: year) - standard
        let end = summer.end.localSeconds(in: year) - summer.offset
        let isSummer = start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end
        return isSummer ? summer.offset : standard
    }

    private static func skipName(_ cursor: inout TextCursor) {
        if cursor.take("<") {
            while !cursor.isAtEnd, !cursor.take(">") { cursor.position += 1 }
        } else {
            while cursor.isAtLetter { cursor.position += 1 }
        }
    }

    private static func seconds(_ cursor: inout TextCursor) -> Int? {
        let sign = cursor.sign() ?? 1
        guard let hours = cursor.number(digits: 1...3) else { return nil }
        let minutes = cursor.take(":") ? cursor.number(digits: 1...2) ?? 0 : 0
        let seconds = cursor.take(":") ? cursor.number(digits: 1...2) ?? 0 : 0
        return sign * (hours * 3600 + minutes * 60 + seconds)
    }
}
