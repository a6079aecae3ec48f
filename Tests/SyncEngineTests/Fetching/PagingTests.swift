import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct PagingTests {
    struct Script: Sendable, CustomTestStringConvertible {
        let paginate: String
        let replies: [Reply]
        /// The query of each request.
        var queries: [String] = []
        var complaint = ""

        var testDescription: String { "\(paginate) \(complaint)" }
    }

    static let complete = [
        Script(
            paginate: "link",
            replies: [.items([1, 2], headers: ["Link": #"<?p=2>; rel="next""#]), .items([3])], queries: ["", "p=2"]),
        Script(paginate: "none", replies: [.items(1...3, headers: ["Link": "<?p=2>; rel=next"])], queries: [""]),
        Script(
            paginate: "{style: next_url, path: next, rebase: true}",
            replies: [.items([1], #""next":"http://localhost:1/items?p=2""#), .items([2, 3], #""next":"""#)],
            queries: ["", "p=2"]),
        Script(
            paginate: "{style: cursor, path: c, param: c}",
            replies: [.items([1], #""c":0"#), .items([], #""c":"a+/=""#), .items([2, 3], #""c":null"#)],
            queries: ["", "c=0", "c=a%2B%2F%3D"]),
        Script(
            paginate: "{style: cursor, header: X-Next, param: c}",
            replies: [.items([1], headers: ["x-next": "b"]), .items([2, 3])], queries: ["", "c=b"]),
        Script(
            paginate: "{style: cursor, path: $last.id, param: after, has_more: more}",
            replies: [.items([1, 2], #""more":true"#), .items([3], #""more":false"#)], queries: ["", "after=2"]),
        Script(
            paginate: "{style: page, param: p, total: n, total_pages: m}",
            replies: [.items([1], #""n":1,"m":2"#), .items([2, 3], #""n":1,"m":2"#)], queries: ["p=1", "p=2"]),
        Script(
            paginate: "{style: page, param: p, total: n}",
            replies: [.items([1, 2], #""n":1"#), .items([3], #""n":1"#), .items([])], queries: ["p=1", "p=2", "p=3"]),
        Script(
            paginate: "{style: offset, param: o, total: n}",
            replies: [.items([1], #""n":3"#), .items([2], #""n":0"#), .items([3], #""n":0"#), .items([])],
            queries: ["o=0", "o=1", "o=2", "o=3"]),
        Script(
            paginate: "{style: cursor, path: c, param: c, repeat: end}",
            replies: [[1], [2], [3], []].map { .items($0, #""c":"a""#) }, queries: ["", "c=a", "c=a", "c=a"]),
        Script(
            paginate: "{style: page, param: p}", replies: [.items([1]), .items([2, 3]), .items([])],
            queries: ["p=1", "p=2", "p=3"]),
        Script(
            paginate: "{style: page, param: p, start: 0, total_pages: n}",
            replies: [.items([1], #""n":2"#), .items([2, 3], #""n":"2""#)], queries: ["p=0", "p=1"]),
        Script(
            paginate: "{style: page, param: p, has_more: m}",
            replies: [.items([1], #""m":1"#), .items([], #""m":1"#), .items([2, 3], #""m":0"#)],
            queries: ["p=1", "p=2", "p=3"]),
        Script(
            paginate: "{style: page, param: p}, empty_on: [404]", replies: [.items(1...3), Reply(status: 404)],
            queries: ["p=1", "p=2"]),
        Script(
            paginate: "{style: offset, param: o, total: n}", replies: [.items([1, 2], #""n":3"#), .items([3])],
            queries: ["o=0", "o=2"]),
        Script(
            paginate: "{style: offset, param: o, repeat: end}", replies: [.items([1, 2]), .items([3])],
            queries: ["o=0", "o=2", "o=3"]),
        Script(
            paginate: "{style: offset, param: o}, where: {id: [1, 2, 3]}",
            replies: [.items([7]), .items([8]), .items(1...3), .items([])], queries: ["o=0", "o=1", "o=2", "o=5"]),
    ]

    @Test(arguments: complete) func everyPageArrives(script: Script) throws {
        // The replies go by the order of arrival.
        let bench = try FetchBench("paginate: \(script.paginate), concurrency: 1", replies: script.replies)
        let fetched = try bench.fetch()
        #expect(fetched.ids == [1, 2, 3])
        #expect(bench.targets.map { String($0.dropFirst("/items?".count)) } == script.queries)
        #expect(fetched.parts.map(\.coverage) == [.complete] && fetched.harvest.pages == script.queries.count)
    }

    static let incomplete = [
        Script(
            paginate: "{style: page, param: p}", replies: [.items([1]), .json("down", status: 500)],
            complaint: "page 2: http"),
        Script(paginate: "{style: page, param: p}", replies: [.items([1]), .json("{")], complaint: "page 2: "),
        Script(paginate: "{style: page, param: p}", replies: [.items([1])], complaint: "same records as page 1"),
        Script(
            paginate: "{style: offset, param: o, total: n}", replies: [.items([1], #""n":2"#)],
            complaint: "same records as page 1"),
        Script(
            paginate: "{style: cursor, path: c, param: c, repeat: end}",
            replies: [.items([1], #""c":1"#), .items([2], #""c":2"#), .items([3], #""c":1"#)],
            complaint: "already read"),
        Script(paginate: "{total: n}", replies: [.items([1], #""n":2"#)], complaint: "short of the total of 2"),
        Script(paginate: "{total: n}", replies: [.items([1], #""n":"many""#)], complaint: "not a whole number"),
        Script(paginate: "{has_more: m}", replies: [.items([1], #""m":true"#)], complaint: "nothing leads"),
        Script(
            paginate: "{style: page, param: p, has_more: m}", replies: [.items([], #""m":true"#)],
            complaint: "page 100: `has_more`"),
        Script(paginate: "{style: next_url, path: n}", replies: [.items([1], #""n":2"#)], complaint: "not a string"),
        Script(
            paginate: "{style: next_url, path: n}", replies: [.items([1], #""n":"http://localhost:1/""#)],
            complaint: "another origin"),
        Script(
            paginate: "{style: next_url, path: n, rebase: true}", replies: [.items([1], #""n":"file:///nowhere""#)],
            complaint: "not an http"),
        Script(
            paginate: "{style: page, param: p}, max_pages: 2", replies: [.items([1]), .items([2]), .items([3])],
            complaint: "max_pages"),
    ]

    @Test(arguments: incomplete) func anIncompletePassFails(script: Script) throws {
        let failure = try FetchBench("paginate: \(script.paginate)", replies: script.replies).failure()
        #expect(failure?.message.contains(script.complaint) == true, "\(String(describing: failure))")
    }

    @Test func aTokenGoesIntoTheBodyAsItsOwnType() throws {
        let bench = try FetchBench(
            "method: POST, body: {query: q, variables: {n: 1}}, paginate: {style: cursor, path: c, body_param: variables.after}",
            replies: [.items([1], #""c":"x""#), .items([2], #""c":[7,"y"]"#), .items([3])])
        try bench.fetch()
        let variables = [#""n":1"#, #""n":1,"after":"x""#, #""n":1,"after":[7,"y"]"#]
        #expect(bench.server.requests.map(\.body) == variables.map { #"{"query":"q","variables":{\#($0)}}"# })
        #expect(bench.server.requests[0].headers["content-type"] == "application/json")
    }

    @Test func aMisspelledPathIsWarnedOf() throws {
        func warnings(_ paths: String) throws -> [String] {
            let reply = Reply.items([1], #""total":1,"cursor":null"#)
            return try FetchBench("paginate: {style: cursor, param: c, \(paths)}", replies: [reply]).fetch().harvest
                .warnings
        }
        #expect(
            try warnings("path: cursr, total: totl") == [
                "no page has `cursr`, which `paginate` reads. The nearest member is `cursor`",
                "no page has `totl`, which `paginate` reads. The nearest member is `total`",
            ])
        #expect(try warnings("path: $last.idd").joined().contains("The nearest member is `$last.id`"))
        #expect(try warnings("path: cursor, total: total") + warnings("path: links.following") == [])
    }

    @Test func aPassThatEndsSoonerThanTheServerSaidIsUnstable() throws {
        let link = ["Link": "<?p=2>; rel=next"]
        let counted = "paginate: {style: page, param: p, total_pages: n}"
        let cases: [(options: String, replies: [Reply], isUnstable: Bool)] = [
            (counted, [.items([1], #""n":3"#), .items([])], true),
            (counted, [.items([1], #""n":2"#), .items([])], false),
            (counted, [.items([], #""n":0"#)], false),
            ("empty_on: [404]", [.items([1], headers: link), Reply(status: 404)], true),
            ("empty_on: [404], paginate: {style: page, param: p}", [.items([1]), Reply(status: 404)], false),
        ]
        let found = try cases.map { try FetchBench($0.options, replies: $0.replies).fetch().parts[0].isUnstable }
        #expect(found == cases.map(\.isUnstable))
    }

    @Test func aTotalThatMovesIsPassedOn() throws {
        let replies: [Reply] = [.items([1], #""n":3"#), .items([2], #""n":2"#)]
        let bench = try FetchBench("paginate: {style: offset, param: o, total: n}", replies: replies)
        #expect(try bench.fetch().parts.map(\.isUnstable) == [true])
    }

    @Test(
        arguments: [
            (#"<a>; rel="prev", <b,;c>; rel="next""#, "b,;c"), ("<a>;REL=Next", "a"), (#"<a>; rel="next last""#, "a"),
            (#"<a>; title="x, <c>; rel=next", <b>; rel = next"#, "b"), (#"<a>; rel="next-archive""#, nil),
            ("<a; rel=next", nil), ("<>; rel=next", nil),
        ] as [(String, String?)])
    func readsLinkHeaders(value: String, next: String?) { #expect(LinkHeader.next(in: ["Link": value]) == next) }
}
