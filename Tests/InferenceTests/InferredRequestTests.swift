import SyncEngine
import SyncdModel
import SyncdTestSupport
import Testing

@testable import SyncdInference

struct InferredRequestTests {
    /// A server with five records, two to a page.
    struct Style: Sendable, CustomTestStringConvertible {
        /// What `paginate` should say.
        let testDescription: String
        let parameter: String
        /// The first record's index for a value of the parameter.
        var start: @Sendable (Int) -> Int = { $0 }
        /// Members and headers, where NEXT is the next index, PAGE this page's number, and MORE and LAST are booleans.
        var members = ""
        var header: (name: String, value: String)?

        func reply(to request: LoopbackServer.Request) -> Reply {
            let first = min(max(request.query[parameter].flatMap { Int($0) }.map(start) ?? 0, 0), 5)
            let hasMore = first + 2 < 5
            func fill(_ text: String) -> String {
                let ended = hasMore ? text : text.replacing(/'[^']*NEXT'/, with: "null")
                return ended.replacing("NEXT", with: "\(first + 2)").replacing("PAGE", with: "\(first / 2 + 1)")
                    .replacing("MORE", with: "\(hasMore)").replacing("LAST", with: "\(!hasMore)").replacing(
                        "'", with: "\"")
            }
            let headers = header.flatMap { hasMore ? [$0.name: fill($0.value)] : nil } ?? [:]
            return .items(first..<min(first + 2, 5), fill(members), headers: headers)
        }
    }

    static let styles = [
        Style(testDescription: "{style: link}", parameter: "o", header: ("Link", "<?o=NEXT>; rel=next")),
        Style(
            testDescription: "{style: link, rebase: true}", parameter: "o",
            header: ("Link", "<http://localhost:1/items?o=NEXT>; rel=next")),
        Style(
            testDescription: "{style: next_url, path: next, total: count}", parameter: "o",
            members: "'count':5,'next':'/items?o=NEXT'"),
        Style(
            testDescription: "{style: next_url, path: _links.next.href}", parameter: "o",
            members: "'count':2,'_links':{'next':{'href':'?o=NEXT'}}"),
        Style(
            testDescription: "{style: cursor, path: meta.next_cursor, param: cursor}", parameter: "cursor",
            members: "'meta':{'cursor':null,'next_cursor':'NEXT'}"),
        Style(
            testDescription: "{style: cursor, path: nextPageToken, param: page_token}", parameter: "page_token",
            members: "'nextPageToken':'NEXT'"),
        Style(
            testDescription: "{style: cursor, path: pageInfo.endCursor, param: after, has_more: pageInfo.hasNextPage}",
            parameter: "after", members: "'pageInfo':{'endCursor':'NEXT','hasNextPage':MORE}"),
        Style(
            testDescription: "{style: cursor, header: X-Next-Cursor, param: cursor}", parameter: "cursor",
            header: ("X-Next-Cursor", "NEXT")),
        Style(
            testDescription: "{style: cursor, path: $last.id, param: starting_after, has_more: has_more}",
            parameter: "starting_after", start: { $0 + 1 }, members: "'has_more':MORE"),
        Style(
            testDescription: "{style: page, param: page, start: 1, total_pages: total_pages, total: total}",
            parameter: "page", start: { $0 * 2 - 2 }, members: "'page':PAGE,'total_pages':3,'total':5"),
        Style(
            testDescription: "{style: page, param: page, start: 0}", parameter: "page", start: { $0 * 2 },
            header: ("X-Total-Count", "5")),
        Style(
            testDescription: "{style: offset, param: startAt, total: total}", parameter: "startAt",
            members: "'startAt':0,'total':5"),
        Style(
            testDescription: #"{style: next_url, path: "links[rel=next].href"}"#, parameter: "startIndex",
            members: "'links':[{'rel':'next','href':'?startIndex=NEXT'}]"),
        Style(
            testDescription: "{style: offset, param: resultOffset, has_more: exceededTransferLimit}",
            parameter: "resultOffset",
            members: "'exceededTransferLimit':MORE"),
        Style(
            testDescription: "{style: offset, param: startAt, is_last: isLast}", parameter: "startAt",
            members: "'startAt':0,'isLast':LAST"),
        Style(testDescription: "{style: offset, param: skip, total: total}", parameter: "skip", members: "'total':5"),
    ]

    @Test(arguments: styles) func recognisesPaging(style: Style) throws {
        let server = try LoopbackServer(style.reply)
        let inferred = try InferredFeed(server.url + "/items")
        #expect(inferred.text.contains("paginate: \(style.testDescription)\n"), "\(inferred.text)")
        #expect(try inferred.refresh() == [5])
    }

    @Test(arguments: [(#""next":null"#, "one page today"), (#""total":9,"next_cursor":"a""#, "FIRST PAGE")])
    func saysSoWhenPagingCouldNotBeConfirmed(members: String, words: String) throws {
        let server = try LoopbackServer(replies: [.items([1, 2], members)])
        let inferred = try InferredFeed(server.url)
        #expect(try inferred.text.contains(words) && inferred.refresh() == [2], "\(inferred.text)")
        #expect(server.requests.count <= PagingTrial.requestLimit + 3)
    }

    @Test func aLastPageWithoutItsListIsAllowedFor() throws {
        let server = try LoopbackServer {
            $0.query["cursor"] == nil ? .items([1, 2], #""next_cursor":"a""#) : .json("{}")
        }
        let inferred = try InferredFeed(server.url)
        #expect(try inferred.text.contains("absent_is_empty: true") && inferred.refresh() == [2], "\(inferred.text)")
    }

    @Test func aURLWithoutItsSchemeGetsAHint() {
        #expect(#expect(throws: Failure.self) { try InferredFeed("api.example.com/items") }?.hint == MissingScheme.hint)
    }

    @Test func secretsBecomeVariablesThatSendTheSameRequest() throws {
        let server = try LoopbackServer(replies: [.items([1])])
        let long = "hunter2hunter2hunter2x"
        let url = "http://me:hunter3@127.0.0.1:\(server.port)/items?q=%7Ba%7D&api_key=hunter4&k=\(long)"
        let inferred = try InferredFeed(url, headers: ["X-Who: hunter5", "Accept: text/json"])
        #expect(!inferred.text.contains("hunter") && inferred.text.contains("Accept: text/json"))
        let secrets = [
            "ITEMS_PASSWORD": "hunter3", "ITEMS_API_KEY": "hunter4", "ITEMS_K": long, "ITEMS_X_WHO": "hunter5",
        ]
        #expect(try inferred.refresh(environment: secrets) == [1])
        let requests = server.requests
        #expect(requests[0].target == "/items?q=%7Ba%7D&api_key=hunter4&k=\(long)")
        #expect(requests[0].target == requests[1].target && requests[0].headers == requests[1].headers)
    }

    @Test func aRequestCopiedFromABrowserGivesAValidConfigurationWithoutSecrets() throws {
        let server = try LoopbackServer(replies: [.items([1])])
        let query = "page_access_token=hunter2&key=hunter3&key=hunter4"
        let headers = [
            "Accept-Encoding: gzip, br", "Content-Length: 0", "Referer: \(server.url)/?api_key=hunter5",
            "Authorization: Bearer hunter6", "authorization: Token hunter7",
        ]
        let inferred = try InferredFeed("\(server.url)/items?\(query)", headers: headers)
        #expect(!inferred.text.contains("hunter") && !inferred.text.contains("ITEMS_TOKEN"), "\(inferred.text)")
        #expect(inferred.text.contains("key: [{env: ITEMS_KEY}, {env: ITEMS_KEY_2}]"))
        let asked = server.requests[0]
        #expect(asked.target == "/items?" + query && asked.headers["accept-encoding"] == "gzip")
        #expect(asked.headers["authorization"] == "Token hunter7")
        let login = try InferredFeed("http://a%3Ab:hunter2@127.0.0.1:\(server.port)/items")
        #expect(login.text.contains("user: {env: ITEMS_USER}"))
    }

    @Test(arguments: [
        "Authorization: Bearer hunter2", "Bearer hunter2", "X Key: hunter2", "X(y): hunter2", "Accept: hunter2\u{1}a",
    ])
    func noFailureQuotesASecret(header: String) throws {
        let server = try LoopbackServer { .json($0.headers["authorization"] ?? "", status: 401) }
        let failure = #expect(throws: Failure.self) { try InferredFeed(server.url, headers: [header]) }
        #expect(failure?.code == (header.hasPrefix("Authorization") ? .httpStatus : .badSource))
        #expect(failure?.description.contains("hunter") == false)
    }

    @Test func overridesACharsetOnlyIfTheTextDisprovesIt() throws {
        let encodings = try [Array("é".utf8), [0xe9], [0x65]].map { letter in
            let body = Array(#"[{"id":""#.utf8) + letter + #""}]"#.utf8
            let server = try LoopbackServer(replies: [
                Reply(headers: ["Content-Type": "application/json; charset=ISO-8859-1"], body: body)
            ])
            defer { withExtendedLifetime(server) {} }
            return try InferredFeed(server.url).configuration.feeds[0].mapping.encoding?.name
        }
        #expect(encodings == ["UTF-8", nil, nil])
    }
}

typealias Reply = LoopbackServer.Reply

extension Reply {
    /// A page with these records under `data`, and then these other members.
    static func items(_ ids: some Sequence<Int>, _ others: String = "", headers: [String: String] = [:]) -> Reply {
        let members = [#""data":[\#(ids.map { #"{"id":\#($0)}"# }.joined(separator: ","))]"#, others]
        return .json("{\(members.filter { !$0.isEmpty }.joined(separator: ","))}", headers: headers)
    }
}
