import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import Testing

@testable import SyncdConfiguration

struct FeedTests {
    static let options: [Mistake] = [
        Mistake(shop(feeds: "b: {url: a, ‸entitty: item}"), "Did you mean `entity`?"),
        Mistake(shop(feeds: "b: {url: a, entity: ‸itme, map: {a: b}}"), "Did you mean `item`?"),
        Mistake(shop(feeds: "‸b: {entity: item}"), "needs `url`"),
        Mistake(shop(feeds: "‸-b: {url: a, entity: item}"), "cannot start with `-`"),
        Mistake(shop(feeds: "b: {url: a, ‸records: c, load: [{entity: tag}]}"), "beside `load`"),
        Mistake(shop("every: ‸5"), "500ms"),
        Mistake(shop("every: ‸0s"), "at least 1ms"),
        Mistake(shop("timeout: ‸99999999999999999999999d"), "at most 36500d"),
        Mistake(shop("max_bytes: ‸10MB"), "10MiB"),
        Mistake(shop("max_shrink: ‸0.5"), "percentage"),
        Mistake(shop("rate: ‸0/s"), "a rate"),
        Mistake(shop("retries: ‸-1"), "whole number"),
        Mistake(shop("empty_on: [404, ‸304]"), "statuses"),
        Mistake(shop("records: ‸a..b"), "expected a name"),
        Mistake(shop("records: ‸$parent.a"), "read in a record"),
        Mistake(shop("encoding: ‸runes"), "`iconv --list`"), Mistake(shop("delimiter: ‸ab"), "one mark"),
        Mistake(shop("header_row: ‸0"), "`none`"), Mistake(shop("format: xml, ‸delimiter: ';'"), "is for CSV"),
        Mistake(shop("format: csv, ‸nan_is_null: true"), "is for JSON"),
        Mistake(shop("where: {a: ‸[]}"), "at least one"),
        Mistake(shop("where: {a: {‸nto: 1}}"), "`not`"),
    ]

    static let requests: [Mistake] = [
        Mistake(shop(url: "‸ftp://a:hunter2@example.com"), "`http`, `https` or `file`"),
        Mistake(shop(url: "‸https://a:hunter2@example.com:port"), "host and port"),
        Mistake(shop(url: "‸https:/example.com"), "not a valid"),
        Mistake(shop(url: "‸file://feed.json"), "three slashes"),
        Mistake(shop(url: "‸'https://example.com/{id}'"), "needs `for_each`"),
        Mistake(shop("method: ‸DELETE, body: {}"), "`GET` or `POST`"),
        Mistake(shop("‸body: {}"), "`method: POST`"),
        Mistake(shop("headers: {A: ‸\"hunter2\\r\\nB: c\"}"), "line break"),
        Mistake(shop("headers: {‸Authorization Bearer hunter2}"), "a header's name"),
        Mistake(shop("headers: {Accept-Encoding: ‸'gzip, compress'}"), "reads only `gzip`"),
        Mistake(shop("headers: {Accept-Encoding: 'GZIP, identity; q=0.5', ‸Content-Length: 1}"), "sets the header"),
        Mistake(shop("headers: {Accept: a, ‸accept: b}"), "repeated"),
        Mistake(shop("headers: {‸Authorization: hunter2}, auth: {bearer: {env: A}}"), "Keep one"),
        Mistake(shop("query: {‸key=hunter2}"), "no value"),
        Mistake(shop("auth: ‸hunter2"), "{bearer: …}"),
        Mistake(shop("auth: {bearer: ‸hunter2}"), "{env: NAME}"),
        Mistake(shop("auth: {bearer: {‸hunter2}}"), "unknown key"),
        Mistake(shop("auth: {bearer: {env: ‸$hunter2}}"), "without `$`"),
        Mistake(shop("auth: {bearer: ‸{env: A, file: b}}"), "{env: NAME}"),
        Mistake(shop("auth: {bearer: {credential: ‸../a}}"), "not a path"),
        Mistake(shop("auth: {basic: {user: ‸'a:hunter2', password: {env: A}}}"), "colon"),
        Mistake(shop("auth: {‸oauth2: {client_id: a, client_secret: {env: A}}}"), "needs `token_url`"),
        Mistake(shop("tls: {‸key: a.pem}"), "needs the `cert`"),
    ]

    static let paging: [Mistake] = [
        Mistake(shop("paginate: {style: ‸curser, path: a, param: b}"), "Did you mean `cursor`?"),
        Mistake(shop("‸paginate: {path: a}"), "needs `style`"),
        Mistake(shop("‸paginate: {style: cursor, path: a}"), "needs `param`"),
        Mistake(shop("paginate: {style: cursor, header: A, ‸path: a, param: b}"), "one or the other"),
        Mistake(shop("paginate: {style: offset, param: a, ‸total_pages: b}"), "does not apply to `style: offset`"),
        Mistake(shop("paginate: {style: next_url, path: ‸$last.a}"), "`$last`"),
        Mistake(shop("paginate: {style: page, ‸body_param: a}"), "`method: POST`"),
        Mistake(shop("method: POST, body: {a: 1}, paginate: {style: page, body_param: ‸a.b}"), "no object"),
        Mistake(shop("query: {a: {env: A}}, paginate: {style: page, param: ‸a}"), "secret"),
        Mistake(shop("‸paginate: {style: page, param: a}", url: "a.json"), "no pages"),
        Mistake(shop("map: {id: $index}, ‸incremental: {cursor: b, param: a}"), "the key holds `$index`"),
        Mistake(shop("paginate: {style: page, param: a}, incremental: {cursor: b, param: ‸a}"), "already uses"),
    ]

    static let parents: [Mistake] = [
        Mistake(shop(feeds: "b: {for_each: ‸itme, url: 'http://a/{id}', entity: tag}"), "`item`?"),
        Mistake(shop(feeds: "b: {for_each: item, url: ‸'http://a/{maker}', entity: tag}"), "`maker_id`?"),
        Mistake(shop(feeds: "b: {for_each: item, url: ‸'http://a/b', entity: tag}"), "needs a `{field}`"),
        Mistake(shop(feeds: "b: {for_each: item, url: ‸'http://{name}.a/b', entity: tag}"), "choose the server"),
        Mistake(shop(feeds: "b: {for_each: item, url: ‸'{name}/b', entity: tag}"), "nothing else"),
        Mistake(shop(feeds: "b: {for_each: item, url: '{name}', entity: tag, map: {name: ‸$parent.nme}}"), "`name`?"),
        Mistake(shop(feeds: "b: {for_each: {entity: item, where: {sold: ‸2}}, url: '{name}', entity: tag}"), "boolean"),
        Mistake(shop(feeds: "b: {for_each: ‸badge, url: 'http://a/{maker_id}', entity: badge}"), "no other feed fills"),
        Mistake(
            shop(
                feeds:
                    "b: {for_each: item, url: '{name}', entity: tag}\n  c: {for_each: ‸tag, url: '{name}', entity: item}"
            ),
            "(tag → item → tag)"),
    ]

    @Test(arguments: options + requests + paging + parents)
    func aMistakeIsReportedOnceAtItsPlace(_ mistake: Mistake) { mistake.check() }

    @Test func optionsReachTheFeed() throws {
        let feed = try load(
            shop(
                """
                every: 300ms, prune: no, missing: keep, on_reject: clear, max_shrink: 25%, shrink_wait: never, method: post,
                    headers: {A: 1.10, B: {env: KEY}}, query: {c: [d, {file: e}]}, body: [1, "2", 03, true, ~, no],
                    auth: {basic: {user: f, password: {credential: g}}}, tls: {ca: h.pem}, timeout: 2m, retries: 0,
                    rate: 900/15m, empty_on: 410, max_bytes: 1.5KiB, max_pages: 7, max_time: 1d
                """)
        ).feeds[0]
        var request = RequestOptions(location: .http("https://example.com/items"))
        request.method = "POST"
        request.headers = [
            Setting(name: "A", content: .plain("1.10")), Setting(name: "B", content: .secret(.environment("KEY"))),
        ]
        request.query = [
            Setting(name: "c", content: .plain("d")), Setting(name: "c", content: .secret(.file("/srv/mirror/e"))),
        ]
        request.body = .literal(try JSONLiteral(parsing: #"[1, "2", "03", true, null, "no"]"#))
        request.authentication = .basic(user: .plain("f"), password: .secret(.credential("g")))
        request.tls.authority = "/srv/mirror/h.pem"
        (request.timeout, request.spacing, request.maxTime) = (.seconds(120), .seconds(1), .seconds(86400))
        (request.retries, request.emptyOn, request.maxBytes, request.maxPages) = (0, [410], 1536, 7)
        var policy = FeedPolicy(name: "items")
        (policy.fingerprint, policy.entities) = (feed.policy.fingerprint, [0, 1, 2])
        (policy.prunes, policy.keepsMissing, policy.onReject, policy.maxShrink, policy.shrinkWait) = (
            false, true, .clear, 0.25, nil
        )
        #expect(feed.request == request)
        #expect(feed.policy == policy && feed.every == .milliseconds(300))
    }

    static let places: [(String, RequestOptions.Location)] = [
        ("a b.json", RequestOptions.Location.file("/srv/mirror/a b.json")), ("/a%20b", .file("/a%20b")),
        ("file:///a%20b", .file("/a b")), ("file://localhost/a", .file("/a")), ("file:a", .file("/srv/mirror/a")),
        (#"HTTP://[::1]:80/?f={"a":1}"#, .http(#"HTTP://[::1]:80/?f={"a":1}"#)),
    ]

    @Test(arguments: places) func locations(url: String, expected: RequestOptions.Location) throws {
        #expect(try load(shop(url: "'\(url)'")).feeds[0].request.location == expected)
    }

    static let styles: [(String, Pagination.Style)] = [
        ("none", .none), ("{rebase: true}", .link), ("{style: next_url, path: a}", .nextURL(Path(member: "a"))),
        ("{style: cursor, path: $last, param: a}", .cursor(.path(Path(root: .last)), .query("a"))),
        ("{style: cursor, header: A, body_param: b.c}", .cursor(.header("A"), .body(["b", "c"]))),
        ("{style: page, param: a, total_pages: b}", .page(.query("a"), start: 1, totalPages: Path(member: "b"))),
        ("{style: offset, param: a}", .offset(.query("a"), start: 0)),
    ]

    @Test(arguments: styles) func pagingStyles(text: String, expected: Pagination.Style) throws {
        #expect(try load(shop("method: POST, paginate: \(text)")).feeds[0].pagination.style == expected)
    }

    @Test func aLinkHasTheOriginsOfTheFeedsThatFillItsRow() throws {
        let feeds = try load(
            shop(
                "map: {maker: {create: false}}",
                feeds: """
                    makers: {for_each: {entity: item, where: {sold: {not: [yes, null]}}}, url: '{name}', entity: maker}
                      badges: {for_each: maker, url: '{code}', entity: badge, map: {maker: $parent.id}}
                      tags: {url: 'https://other.example.com', entity: tag}
                    """)
        ).feeds
        #expect(
            feeds.map(\.forEach?.parentURLs) == [
                nil, ["https://example.com/items"], ["https://example.com/items"], nil,
            ])
        #expect(
            feeds[1].forEach?.conditions == [
                ForEach.Condition(column: 4, values: [.integer(1), .null], isNegated: true)
            ])
        #expect(feeds[2].request.emptyOn == [204, 404] && feeds[2].policy.parentEntity == 1)
    }

    @Test func theFingerprintFollowsWhatChangesAResult() throws {
        func fingerprint(_ text: String) throws -> UInt64 { try load(text).feeds[0].policy.fingerprint }
        let different =
            [
                "", "query: {a: b}", "headers: {a: b}", "query: {a: {env: b}}", "auth: {bearer: {env: A}}",
                "method: POST",
                "method: POST, body: 1", "method: POST, body: '1'", "paginate: none", "paginate: {total: a}",
                "records: a",
                "where: {a: 1}", "where: {a: {not: 1}}", "columns: true", "map: {name: a}", "map: {name: {value: a}}",
                "map: {name: null}", "map: {name: {trim: true}}", "map: {maker: {by: code}}", "map: {maker: {map: {}}}",
                "map: {maker: {map: {name: a}}}", "prune: false", "missing: keep", "on_reject: fail", "deleted: a",
                "error: a",
                "format: ndjson", "nan_is_null: true", "encoding: cp1250", "encoding: koi8-r", "encoding: latin1",
                "encoding: utf-8", "empty_on: 404",
                "incremental: {cursor: a, param: b}",
            ].map { shop($0) } + [
                shop(url: "a.json"), shop().replacing("price: real", with: "price: text"),
                shop().replacing("code: text", with: "code: text, more: text"),
                shop().replacing("key: id\n    unique", with: "key: name\n    unique"),
            ]
        #expect(Set(try different.map(fingerprint)).count == different.count)
        let same = [
            shop("every: 1h, timeout: 1s, retries: 9, rate: 1/s, max_shrink: 1%"), shop("map: {name: $.name}"),
            shop().replacing("unique: [code]", with: "unique: [code]\n    indexes: [name]"),
            shop().replacing("entities:\n", with: "entities:\n  first: {key: id, attributes: {id: text}}\n"),
        ]
        // Stores keep the value, so it is the same in every process and release.
        let values = Set(try ([shop()] + same).map(fingerprint))
        #expect(values == [6_045_426_257_586_201_063])
    }
}
