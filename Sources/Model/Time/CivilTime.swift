/// A day and a time as they were written, in the Gregorian calendar.
struct CivilTime {
    var year = 1970
    var month = 1
    var day = 1
    var hour = 0
    var minute = 0
    var second = 0
    var microsecond = 0
    /// Seconds ahead of UTC, if the text says.
    var offset: Int?
    /// Where the text names its zone in place of an offset.
    var abbreviation: ZoneAbbreviation?

    init() {}

    @inline(__always) init(daysSince1970 days: Int) {
        // Counting from 1 March 0000 puts each leap day at the end of its year. The calendar repeats every 400 years.
        let (era, dayOfEra) = (days + 719_468).floorDivided(by: 146_097)
        let yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36524 - dayOfEra / 146_096) / 365
        let dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100)
        let monthsAfterMarch = (5 * dayOfYear + 2) / 153
        day = dayOfYear - (153 * monthsAfterMarch + 2) / 5 + 1
        month = (monthsAfterMarch + 2) % 12 + 1
        year = era * 400 + yearOfEra + (month <= 2 ? 1 : 0)
    }

    static func daysSince1970(year: Int, month: Int, day: Int) -> Int {
        let (era, yearOfEra) = (month <= 2 ? year - 1 : year).floorDivided(by: 400)
        let dayOfYear = (153 * ((month + 9) % 12) + 2) / 5 + day - 1
        return era * 146_097 + yearOfEra * 365 + yearOfEra / 4 - yearOfEra / 100 + dayOfYear - 719_468
    }

    static func length(ofMonth month: Int, in year: Int) -> Int {
        guard month == 2 else { return 30 + (month + month / 8) % 2 }
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28
    }

    /// A leap second and `24:00` exist, and count as the moment that follows.
    var exists: Bool {
        (1...12).contains(month) && day >= 1 && day <= Self.length(ofMonth: month, in: year) && minute < 60
            && second <= 60 && (hour < 24 || hour == 24 && minute + second + microsecond == 0)
    }

    /// As if it were UTC.
    var secondsSince1970: Int {
        Self.daysSince1970(year: year, month: month, day: day) * 86400 + hour * 3600 + minute * 60 + second
    }
}

extension Int {
    /// The remainder is never negative.
    @inline(__always) func floorDivided(by divisor: Int) -> (quotient: Int, remainder: Int) {
        let (quotient, remainder) = quotientAndRemainder(dividingBy: divisor)
        return remainder < 0 ? (quotient - 1, remainder + divisor) : (quotient, remainder)
    }
}
