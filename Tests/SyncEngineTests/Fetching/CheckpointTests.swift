import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct CheckpointTests {
    @Test func anUnchangedPageIsAnEmptyPartialPart() throws {
        let bench = try FetchBench {
            $0.headers["if-none-match"] == #"W/"a""# ? Reply(status: 304) : .items([1], headers: ["ETag": #"W/"a""#])
        }
        let (first, second) = (try bench.fetch(), try bench.fetch())
        #expect(second.ids == [] && second.parts == [Part(coverage: .partial, checkpoint: first.parts[0].checkpoint)])
        #expect(try bench.fetch(force: true).ids == [1])
        bench.url = "UP/other"
        #expect(try bench.fetch().ids == [1])
    }

    @Test func anUnchangedPageRecallsItsBadRecords() throws {
        let bad = #"{"data":[{"id":1},{"id":"hunter2"},{}]}"#
        let bench = try FetchBench(
            "auth: {bearer: {env: KEY}}",
            replies: [
                .json(bad, headers: ["ETag": "a"]), Reply(status: 304), Reply(status: 304),
                .items([1], headers: ["ETag": "b"]), Reply(status: 304),
            ])
        bench.environment = ["KEY": "hunter2"]
        let warnings = try (0..<5).map { _ in try bench.fetch().harvest.warnings.joined() }
        #expect(
            warnings.map { $0.contains("still has 2 bad records, the first at data[1].id") } == [
                false, true, true, false, false,
            ])
        #expect(!warnings.joined().contains("hunter2") && warnings[4].isEmpty)
    }

    @Test func keepsOnlyValidatorsThatProveSomething() throws {
        let (date, later) = ("Sun, 15 Jun 2025 15:06:40 GMT", "Sun, 15 Jun 2025 15:06:41 GMT")
        let cases: [(String, [Reply], Bool)] = [
            ("", [.items([1], headers: ["Last-Modified": date, "Date": later])], true),
            ("", [.items([1], headers: ["Last-Modified": date, "Date": date])], false),
            ("method: POST", [.items([1], headers: ["ETag": "a"])], false),
            (
                "",
                [.items([1], headers: ["ETag": "a", "Link": "<b>; rel=next"]), .items([2], headers: ["ETag": "b"])],
                false
            ),
        ]
        let parts = try cases.map { try FetchBench($0.0, replies: $0.1).fetch().parts[0] }
        let kept = parts.map { Validators(decoding: $0.checkpoint.validators)?.conditions.fields.isEmpty == false }
        #expect(kept == cases.map(\.2))
    }

    @Test(arguments: [("", [false, true, false, true]), ("paginate: none", [false, true, true, true])])
    func aListThatHeadersMayContinueIsReadWholeOnceADay(options: String, conditional: [Bool]) throws {
        let bench = try FetchBench(options) {
            $0.headers["if-none-match"] == nil ? .items([1], headers: ["ETag": "a"]) : Reply(status: 304)
        }
        for hours: Int64 in [0, 23, 1, 1] {
            bench.now += hours * 3_600_000_000
            try bench.fetch()
        }
        #expect(bench.server.requests.map { $0.headers["if-none-match"] != nil } == conditional)
    }

    @Test func aNextLinkOnA304BringsAFullPass() throws {
        let link = ["Link": "<b>; rel=next"]
        let bench = try FetchBench(replies: [
            .items([1], headers: ["ETag": "a"]), Reply(status: 304, headers: link), .items([1], headers: link),
            .items([2]),
        ])
        try bench.fetch()
        #expect(try bench.fetch().ids == [1, 2])
    }

    @Test func theCursorNeverMovesBackAndFullPassesReturn() throws {
        let days = ["2025-01-02", "2025-01-01", "2025-01-03", "2025-01-01", "2025-01-01", "2025-01-01"]
        let bench = try FetchBench("incremental: {cursor: at, param: since, lookback: 1m, full_every: 3h}") {
            .json(#"{"data":[{"id":1,"at":"\#(days[$0.index])T10:00:00+02:00"}]}"#)
        }
        var coverage: [Part.Coverage] = []
        for hours: Int64 in [0, 1, 1, 1, 1, -9] {
            bench.now += hours * 3_600_000_000
            coverage.append(try bench.fetch().parts[0].coverage)
        }
        #expect(coverage == [.complete, .partial, .partial, .complete, .partial, .complete])
        let expected = [nil, "02", "02", nil, "01", nil].map { $0.map { "2025-01-\($0)T09:59:00+02:00" } }
        #expect(bench.server.requests.map { $0.query["since"] } == expected)
    }

    @Test func aParentThatHasChangedGetsAFullPass() throws {
        let bench = try FetchBench(
            "for_each: repo, map: {owner: $parent.name}, incremental: {cursor: id, param: since}")
        bench.url = "UP/{id}"
        let coverage = try ["a", "a", "b", "b"].map { name in
            bench.setParents([name])
            return try bench.fetch().parts[0].coverage
        }
        #expect(coverage == [.complete, .partial, .complete, .partial])
    }

    @Test func readsWhatWasStoredAndWhatLaterReleasesAdd() {
        let stored: [UInt8] = [6, 2, 0x34, 0x32, 7, 1, 0x39]
        let state = CursorState(value: .number("42"), lastFullPass: 9)
        #expect(state.encoded == stored && CursorState(decoding: [99, 1, 0] + stored) == state)
        #expect(CursorState(decoding: stored.dropLast()) == nil && CursorState(decoding: []) == nil)
        #expect(Validators(decoding: [1, 1, 0x73, 2, 1, 0x65]) == Validators(subject: "s", entityTag: "e"))
    }

    @Test func lookbackKeepsTheSpelling() {
        let cases: [(String, ValueReading.TimeFormat?, String?)] = [
            ("2025-03-01T00:00:30.120Z", nil, "2025-02-28T23:59:30.120Z"), ("2025-03-01", nil, "2025-02-28"),
            ("2025-03-01 00:00", nil, "2025-02-28 23:59"), ("1750000000", nil, "1749999940"),
            ("2025-03-01T00:00:00.1234567-05:00", nil, "2025-02-28T23:59:00.1234567-05:00"),
            ("1750000000000", nil, "1749999940000"), ("1750000000.25", nil, "1749999940.25"), ("7", nil, "0"),
            ("90000", .epochMilliseconds, "30000"), ("/Date(1750000000000+0100)/", nil, "/Date(1749999940000+0100)/"),
            ("Sun, 15 Jun 2025 00:00:40 GMT", nil, "Sat, 14 Jun 2025 23:59:40 GMT"),
            ("01.03.2025 00:00", .pattern("%d.%m.%Y %H:%M"), "28.02.2025 23:59"), ("opaque", nil, nil),
        ]
        for (text, format, expected) in cases {
            #expect(Lookback.subtract(.seconds(60), from: .string(text), format: format)?.scalarText == expected)
        }
    }
}
