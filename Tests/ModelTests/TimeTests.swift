import Foundation
import SyncdModel
import SyncdTestSupport
import Testing

private func utc(_ text: String, format: ValueReading.TimeFormat? = nil, zone: Zone? = nil) -> String? {
    var reading = ValueReading()
    (reading.timeFormat, reading.zone) = (format, zone)
    return Timestamp.parse(text, reading: reading).map(Timestamp.format)
}

@Test func theSpellingsOfOneMomentAgree() {
    let spellings = [
        "1994-11-06T08:49:00Z", "1994-11-06 08:49", "1994-11-06t08:49:00,0000009z", "1994-11-06T03:49:00-05:00",
        "1994-11-06T09:49:00 +0100", "1994-11-06T09:49+01", "19941106T084900Z", "1994-11-06 08:49:00 UTC",
        "1994-11-06T08:48:60Z", "Sun, 06 Nov 1994 08:49:00 GMT", "Sunday, 06-Nov-94 08:49:00 GMT",
        "Sun Nov  6 08:49:00 1994", "6 Nov 1994 09:49:00 +0100", "Sun Nov 06 08:49:00 +0000 1994",
        "/Date(784111740000)/", "/Date(784111740000+0100)/", "1994/11/06 08:49", "6.11.1994 8:49:00",
        "6 Nov 1994, 08:49",
        "November 6, 1994 8:49 AM", "Sun, 06 Nov 1994 03:49:00 EST", "6 Nov 1994 03:49 -0500 (EST)",
        "1994-11-06T09:49+01:00[Europe/Paris][u-ca=gregory]", "Sun Nov  6 00:49:00 PST 1994",
    ]
    #expect(spellings.filter { utc($0) != "1994-11-06T08:49:00.000000Z" } == [])
}

@Test func aDateThatCouldBeTwoDaysNeedsAFormat() {
    let texts = [
        "03/04/2025", "30/01/2022", "03-04-2025", "30.01.22", "01.30.2022", "1.2.20222", "2025-01-01 10:00 CET",
    ]
    #expect(texts.compactMap { utc($0) } == [])
}

@Test func formatsReadCountsAndPatterns() {
    let cases: [(ValueReading.TimeFormat, String, String?)] = [
        (.epochSeconds, "1700000000.1234569", "2023-11-14T22:13:20.123456Z"),
        (.epochSeconds, "1.7e9", "2023-11-14T22:13:20.000000Z"), (.epochSeconds, "1700000000000", nil),
        (.epochMilliseconds, "-1", "1969-12-31T23:59:59.999000Z"),
        (.epochMicroseconds, "1", "1970-01-01T00:00:00.000001Z"),
        (.pattern("%d.%m.%Y %H:%M"), "3.04.2025 17:05", "2025-04-03T17:05:00.000000Z"),
        (.pattern("%d.%m.%Y"), "31.04.2025", nil), (.pattern("%d.%m.%Y"), "03.04.2025 17:05", nil),
        (.pattern("%A, %B %e, %y at %I:%M %p"), "monday, MARCH 3, 25 at 12:30 AM", "2025-03-03T00:30:00.000000Z"),
        (.pattern("%Y%m%d%H%M%S.%f%z"), "20250403170509.25-01:30", "2025-04-03T18:35:09.250000Z"),
        (.pattern("%Y-%j"), "2024-366", "2024-12-31T00:00:00.000000Z"), (.pattern("%Y-%j"), "2025-366", nil),
        (.anyOf([.pattern("%d/%m/%Y"), .pattern("%m/%d/%Y")]), "03/04/2025", "2025-04-03T00:00:00.000000Z"),
        (.anyOf([.pattern("%d/%m/%Y"), .pattern("%m/%d/%Y")]), "12/25/2025", "2025-12-25T00:00:00.000000Z"),
        (.anyOf([.pattern("%Y"), .epochSeconds]), "60", "1970-01-01T00:01:00.000000Z"),
        (.pattern("@%s"), "@-1", "1969-12-31T23:59:59.000000Z"),
    ]
    #expect(cases.map { utc($0.1, format: $0.0) } == cases.map(\.2))
}

@Test func aPatternThatCouldReadNothingIsRefused() {
    for (pattern, words) in [
        "%Y %Q": "%Q", "%Y%": "lone %", "epoch": "no year", "%F %I:%M": "%p", "%Y-%M-%d": "no month",
        "%Y-%M": "no hour",
    ] {
        #expect(#expect(throws: Failure.self) { try TimePattern(pattern) }?.message.contains(words) == true)
    }
}

@Test func theCalendarAgreesWithTheCLibrary() {
    var random = SeededGenerator(seed: 3)
    let wrong = (0..<3000).map { _ in Int64.random(in: Timestamp.range, using: &random) }.filter { moment in
        var seconds = Int(moment / 1_000_000) - (moment % 1_000_000 < 0 ? 1 : 0)
        var time = tm()
        gmtime_r(&seconds, &time)
        let text = Timestamp.format(moment)
        let expected = [time.tm_year + 1900, time.tm_mon + 1, time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec]
        return text.split { !$0.isNumber }.prefix(6).map { Int32($0) } != expected || Timestamp.parse(text) != moment
    }
    #expect(wrong == [])
}

@Test func aZoneAppliesWhereThereIsNoOffset() throws {
    let cases = [
        ("Europe/Berlin", "2025-01-15 12:00", "2025-01-15T11:00"),
        ("Europe/Berlin", "2025-07-15", "2025-07-14T22:00"),
        ("Europe/Berlin", "2025-07-15 12:00Z", "2025-07-15T12:00"),
        // Skipped by the clocks, shown twice, and just after each.
        ("Europe/Berlin", "2025-03-30 02:30", "2025-03-30T01:30"),
        ("Europe/Berlin", "2025-03-30 03:00", "2025-03-30T01:00"),
        ("Europe/Berlin", "2025-10-26 02:30", "2025-10-26T00:30"),
        ("Europe/Berlin", "2025-10-26 03:00", "2025-10-26T02:00"),
        // The abbreviation says which of the two, and is the zone's own before it is that of mail.
        ("Europe/Berlin", "2025-10-26 02:30 CET", "2025-10-26T01:30"),
        ("Asia/Shanghai", "2025-01-01 12:00 CST", "2025-01-01T04:00"),
        ("Europe/Moscow", "2012-01-01 12:00 MSK", "2012-01-01T08:00"),
        // Past the file's table of changes, where its closing rule holds.
        ("America/Los_Angeles", "2100-03-14 01:59", "2100-03-14T09:59"),
        ("America/Los_Angeles", "2100-03-14 03:00", "2100-03-14T10:00"),
        ("Australia/Lord_Howe", "2100-01-01 12:00", "2100-01-01T01:00"),
        ("Europe/Dublin", "2100-07-01 12:00", "2100-07-01T11:00"),
        ("Asia/Kolkata", "2100-01-01 12:00", "2100-01-01T06:30"),
        ("Europe/Berlin", "1800-01-01 12:00", "1800-01-01T11:06"),
    ]
    #expect(try cases.map { utc($0.1, zone: try Zone(named: $0.0)).map { String($0.prefix(16)) } } == cases.map(\.2))
}

@Test func anUnknownZoneGetsASuggestion() {
    let hints = ["Europe/Berlim", "Tokyo", "../zoneinfo/UTC", "Europe"].map { name in
        #expect(throws: Failure.self) { try Zone(named: name) }?.hint
    }
    #expect(hints.prefix(2) == ["Did you mean Europe/Berlin?", "Did you mean Asia/Tokyo?"])
}
