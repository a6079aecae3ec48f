import SyncdLocalStore
import SyncdModel
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct PlaceholderTests {
    /// The bench's clock stands at 2025-06-15T15:06:40Z.
    static let times: [(String, String)] = [
        ("{$now}", "2025-06-15T15:06:40Z"), ("{$now+90m:epoch_s}", "1750005400"), ("{$now:epoch_ms}", "1750000000000"),
        ("{$now-30d:%Y/%m/%d %H:%M%:z}", "2025/05/16 20:36+05:30"),
        ("{$now:%-m %b %s.%f %%}", "6 Jun 1750000000.000000 %"),
        ("{$or: [1]} {id} {$now: 1}", "{$or: [1]} {id} {$now: 1}"),
    ]

    @Test func aTimeTakesAnOffsetAFormatAndTheZone() throws {
        let entries = Self.times.enumerated().map { "q\($0): '\($1.0)'" }.joined(separator: ", ")
        let bench = try FetchBench("zone: Asia/Kolkata, query: {\(entries)}")
        try bench.fetch()
        #expect(Self.times.indices.map { bench.server.requests[0].query["q\($0)"] } == Self.times.map(\.1))
    }

    @Test func aValueStaysAValueInEachPlace() throws {
        let options = "for_each: repo, method: POST, query: {q: 'is:{$parent.name}'}, headers: {X-Name: '{name}'}"
        let bench = try FetchBench(
            options + ", body: {id: '{id}', old: ['{archived}'], q: '<{$parent.name}>', g: 'a{id}'}")
        bench.setParents([#"a&b="{id}"#, "two\nX-All: 1", nil])
        #expect(try bench.fetch().problems.map(\.code) == ["parent_skipped", "parent_skipped"])
        let sent = bench.server.requests[0]
        #expect(bench.targets == ["/items?q=is%3Aa%26b%3D%22%7Bid%7D"] && sent.headers["x-name"] == #"a&b="{id}"#)
        #expect(sent.body == #"{"id":0,"old":[false],"q":"<a&b=\"{id}>","g":"a{id}"}"#)
        bench.options = options + ", form: {q: '{name}', tag: [a, b]}, paginate: {style: page, body_param: 'p[n]'}"
        bench.server.answer { _ in .items([]) }
        try bench.fetch()
        #expect(bench.server.requests.last?.body == "q=a%26b%3D%22%7Bid%7D&tag=a&tag=b&p%5Bn%5D=1")
    }

    @Test func aPlusKeepsSlashesAndExtendsALink() throws {
        let bench = try FetchBench("for_each: repo")
        bench.url = "UP/{+name}/items"
        bench.setParents(["a b/c?", "a/../b", "./a"])
        #expect(try bench.fetch().problems.count == 2 && bench.targets == ["/a%20b/c%3F/items"])
        bench.url = "{+name}/more?b=2"
        bench.setParents([bench.server.url + "/x/?a=1"])
        try bench.fetch()
        #expect(bench.targets.last == "/x/more?a=1&b=2")
    }

    @Test func whatHasNoValueYetIsLeftOut() throws {
        let options = "method: GET, body: {at: ['{$page}'], f: 'gt {$cursor}'}, paginate: {style: cursor, path: next}"
        let bench = try FetchBench(options + ", incremental: {cursor: id}") {
            $0.index == 0 ? .items([1], #""next":7"#) : .items([2])
        }
        try bench.fetch()
        try bench.fetch()
        #expect(bench.server.requests.map(\.body) == [#"{"at":[]}"#, #"{"at":[7]}"#, #"{"at":[],"f":"gt 2"}"#])
    }

    @Test(arguments: [("UP/{$page}", "", ".."), ("UP/items", ", headers: {X-At: '{$page}'}", "a\\nb")])
    func aTokenThatWouldChangeTheRequestFails(url: String, headers: String, token: String) throws {
        let bench = try FetchBench("paginate: {style: cursor, path: next, start: first}" + headers) { _ in
            .items([1], #""next":"\#(token)""#)
        }
        bench.url = url
        #expect(try bench.failure()?.code == .placeholder && bench.targets.count == 1)
    }

    @Test func theClockCausesNoFullPassAndEarnsNo304() throws {
        let options = "for_each: repo, headers: {X-At: '{$now}'}, query: {of: '{name}'}"
        let bench = try FetchBench(options + ", incremental: {cursor: id, param: since}") { _ in
            .items([1], headers: ["ETag": "a"])
        }
        let coverage = try ["a", "a", "a", "b"].map { name in
            bench.now += 1_000_000
            bench.setParents([name])
            return try bench.fetch().parts[0].coverage
        }
        #expect(coverage == [.complete, .partial, .partial, .complete])
        #expect(bench.server.requests.allSatisfy { $0.headers["if-none-match"] == nil })
    }

    @Test func theCursorStartsAtInitialAndTakesAFormat() throws {
        let incremental = "incremental: {cursor: at, param: from, format: epoch_s, initial: 2020-01-01, lookback: 1m}"
        let bench = try FetchBench("query: {to: '{$cursor+1d}'}, " + incremental) { _ in
            .json(#"{"data":[{"id":1,"at":"2025-03-01T13:00:00+01:00"}]}"#)
        }
        try bench.fetch()
        try bench.fetch()
        #expect(
            bench.server.requests.map(\.query) == [
                ["from": "1577836800", "to": "2020-01-02"], ["from": "1740830340", "to": "2025-03-02T12:59:00+01:00"],
            ])
    }

    @Test func aSecretInABodyFollowsNoRedirectElsewhere() throws {
        let other = try LoopbackServer(replies: [.items([1])])
        let bench = try FetchBench("secrets: {k: {env: K}}, method: POST, body: ['{$secret.k}']") { _ in
            .redirect(307, to: other.url)
        }
        bench.environment["K"] = "1234"
        #expect(try bench.failure()?.code == .redirect && other.requests.isEmpty)
        #expect(bench.server.requests.map(\.body) == [#"["1234"]"#])
    }
}
