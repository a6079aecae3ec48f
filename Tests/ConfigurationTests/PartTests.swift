import SyncdModel
import Testing

@testable import SyncEngine
@testable import SyncdConfiguration

struct PartTests {
    private static func windows(_ options: String) -> String { shop("query: {a: '{$from}'}, windows: {\(options)}") }

    private static func each(_ options: String, _ more: String = "") -> String {
        shop(feeds: "more: {url: 'https://example.com/{id}', entity: tag, for_each: {\(options)}, \(more)}")
    }

    private static let mistakes: [Mistake] = [
        Mistake(windows("from: 2024-02-01, to: ‸2024-01-31, step: 1d"), "run backwards"),
        Mistake(windows("from: ‸9000-01-01, step: 1d"), "later than now"),
        Mistake(windows("from: 2024-01-01, step: ‸0s"), "at least 1ms"),
        Mistake(windows("from: 2024-01-01, step: ‸fortnight"), "`month`"),
        Mistake(windows("from: 2024-01-01, step: ‸1s"), "at most 1000000 parts"),
        Mistake(windows("from: ‸yesterday, step: 1d"), "-90d"),
        Mistake(shop("‸windows: {from: -1d, step: 1h}"), "to tell them apart"),
        Mistake(shop("query: {a: ‸'{$to}'}"), "need `windows`"),
        Mistake(shop("map: ‸{added: $from}"), "need `windows`"),
        Mistake(shop("concurrency: ‸0"), "from 1 to 64"),
        Mistake(shop("‸resume: 1h", url: "items.json"), "a file makes none"),
        Mistake(each("entity: item, refetch: [‸nmae]"), "Did you mean"),
        Mistake(each("entity: item, refetch: ‸name"), "a list of columns"),
        Mistake(each("entity: item, ‸full_every: 1d"), "other than `always`"),
        Mistake(
            each("entity: item, ‸refetch: never", "query: {a: '{$to}'}, windows: {from: -1d, step: 1h}"), "`windows`"),
        Mistake(each("values: [{id: 1}], ‸refetch: never"), "needs `entity`"),
        Mistake(each("values: [{id: 1}, ‸{id: 1}]"), "twice"),
        Mistake(each("values: [{id: 1}, ‸{di: 2}]"), "the same keys"),
        Mistake(each("values: [{id: 1}, ‸{id: null}]"), "null or empty"),
        Mistake(each("values: ‸[]"), "at least one value"),
        Mistake(each("values: [{id: 1}]", "map: {name: ‸$parent.value}"), "have no `value`"),
    ]

    @Test func mistakesAreReportedWithTheirPlace() { for mistake in Self.mistakes { mistake.check() } }

    @Test func onlyWhatChangesEveryPartHasAllFetchedAnew() throws {
        let pairs: [(String, String, isSame: Bool)] = [
            (Self.each("values: [{id: 1}]"), Self.each("values: [{id: 2}, {id: 1}]"), true),
            (Self.each("entity: item"), Self.each("entity: item", "on_error: keep, resume: 1h, concurrency: 2"), true),
            (Self.each("entity: item"), Self.each("entity: item, recurse: true"), false),
            (Self.windows("from: -9d, step: 1d"), Self.windows("from: 2024-01-01, step: 1d, lookback: 1d"), true),
            (Self.windows("from: -9d, step: 1d"), Self.windows("from: -9d, step: 2d"), false),
        ]
        for (one, other, isSame) in pairs {
            let prints = try [one, other].map { try load($0).feeds.map(\.policy.fingerprint) }
            #expect((prints[0] == prints[1]) == isSame, "\(other)")
        }
    }

    /// Each gives the first instants of its windows in UTC, and then the last instant of the last.
    private static let calendars: [(options: String, zone: String, edges: String)] = [
        ("from: 2024-01-15, to: 2024-03-10, step: month", "UTC", "01-15T00:00 02-01T00:00 03-01T00:00 03-10T23:59"),
        (
            "from: 2024-03-30, to: 2024-04-01, step: 1d", "Europe/Berlin",
            "03-29T23:00 03-30T23:00 03-31T22:00 04-01T21:59"
        ),
        (
            "from: '2024-03-31 00:00', to: '2024-03-31 09:00', step: 6h", "Europe/Berlin",
            "03-30T23:00 03-31T05:00 03-31T07:00"
        ),
        ("from: 2011-12-29, to: 2011-12-31, step: 1d", "Pacific/Apia", "12-29T10:00 12-30T10:00 12-31T09:59"),
        ("from: -36h, step: 1d", "UTC", "06-14T00:00 06-15T00:00 06-15T15:06"),
        ("from: -20d, to: -1d, step: month", "Asia/Tokyo", "04-30T15:00 05-31T15:00 06-14T15:06"),
    ]

    @Test func windowsMeetWithoutAGap() throws {
        for (options, zone, edges) in Self.calendars {
            let feed = try load(shop("zone: \(zone), query: {a: '{$from}'}, windows: {\(options)}")).feeds[0]
            // 2025-06-15T15:06:40Z
            let all = try #require(feed.windows).all(now: 1_750_000_000_000_000)
            let moments: [Int64] = all.map(\.from) + all.suffix(1).map(\.to)
            #expect(moments.map { Timestamp.format($0).dropFirst(5).prefix(11) }.joined(separator: " ") == edges)
            #expect(zip(all, all.dropFirst()).allSatisfy { $0.next == $1.from && $0.to == $1.from - 1 })
        }
    }
}
