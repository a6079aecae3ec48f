/// The days and months of a zone. A local time is what its clocks show, counted like a moment.
package struct LocalCalendar: Sendable, Equatable {
    package static let day: Int64 = 86_400_000_000

    private let zone: Zone?

    /// Nil is UTC.
    package init(_ zone: Zone?) { self.zone = zone }

    package func local(_ moment: Int64) -> Int64 {
        moment + Int64(zone?.offset(atUTC: Self.seconds(moment)) ?? 0) * 1_000_000
    }

    package func moment(ofLocal time: Int64) -> Int64 {
        time - Int64(zone?.offset(atLocal: Self.seconds(time)) ?? 0) * 1_000_000
    }

    /// Counted from January 1970.
    package func month(of moment: Int64) -> Int {
        let civil = CivilTime(daysSince1970: Self.seconds(local(moment)).floorDivided(by: 86400).quotient)
        return (civil.year - 1970) * 12 + civil.month - 1
    }

    package func start(ofMonth number: Int) -> Int64 {
        let (years, month) = number.floorDivided(by: 12)
        return moment(ofLocal: Int64(CivilTime.daysSince1970(year: 1970 + years, month: month + 1, day: 1)) * Self.day)
    }

    /// ISO 8601 with the zone's offset, so that a date which is read from it is the day there.
    package func text(of moment: Int64) -> String {
        let (minutes, rest) = (local(moment) - moment).quotientAndRemainder(dividingBy: 60_000_000)
        guard minutes != 0, rest == 0 else { return Timestamp.format(moment) }
        let digits = [abs(minutes) / 60, abs(minutes) % 60].map { $0 < 10 ? "0\($0)" : "\($0)" }
        return "\(Timestamp.format(local(moment)).dropLast())\(minutes < 0 ? "-" : "+")\(digits[0]):\(digits[1])"
    }

    private static func seconds(_ time: Int64) -> Int { Int(time).floorDivided(by: 1_000_000).quotient }
}
