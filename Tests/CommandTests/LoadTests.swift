import SyncdTestSupport
import Testing

/// Feeds with several kinds of record in a document.
struct LoadTests {
    private func site(_ options: String) throws -> Site {
        try Site(
            """
            entities:
              post: {key: id, attributes: {id: integer}}
              user: {key: id, attributes: {id: integer}}
            feeds:
              all: {url: UP/items, \(options)}
            """)
    }

    private func paged(users: String, _ pages: [String]) throws -> Site {
        let site = try site(
            """
            paginate: {style: page, param: p}, load: [{entity: post, records: posts}, {entity: user, records: "\(users)"}]
            """)
        site.upstream.answer { .json(pages[min(Int($0.query["p"] ?? "") ?? 1, pages.count) - 1]) }
        return site
    }

    @Test func pagingGoesOnWhileALaterListBringsNewRecords() async throws {
        let site = try paged(
            users: "users",
            [#"{"posts": [{"id": 1}], "users": [{"id": 7}]}"#]
                + [8, 9].map { #"{"posts": [], "users": [{"id": \#($0)}]}"# })
        try await site.run("refresh")
        #expect(try await site.select("SELECT id FROM user ORDER BY id") == "7 8 9")
        #expect(site.upstream.requests.count == 4)
    }

    @Test(arguments: [("users", true), ("users[*]", false)])
    func anOffsetOverTwoListsIsWarnedOf(users: String, isWarned: Bool) async throws {
        let site = try site(
            """
            paginate: {style: offset, param: o}, load: [{entity: post, records: posts}, {entity: user, records: "\(users)"}]
            """)
        site.upstream.answer { request in
            let list = request.index < 2 ? #"[{"id": \#(request.index)}]"# : "[]"
            return .json(#"{"posts": \#(list), "users": \#(list)}"#)
        }
        #expect(try await site.run("refresh").errors.contains("Put the paged list first") == isWarned)
    }

    @Test func aSideListMayBeAbsentOrRepeatItsRecords() async throws {
        let pages = [1, 2].map { #"{"posts": [{"id": \#($0)}], "users": [{"id": 7}]}"# }
        let side = try paged(users: "users[*]", pages + [#"{"posts": []}"#])
        #expect(try await feedMembers("problems", in: side.run("refresh", "--json").output) == ["[]"])
        #expect(try await side.select("SELECT id FROM post UNION SELECT id FROM user") == "1 2 7")

        try await paged(users: "users", pages + [#"{"posts": []}"#]).run("refresh", status: 1)
        let plain = try paged(users: "users", pages + [#"{"posts": [], "users": []}"#])
        #expect(try await plain.run("refresh", "--json").output.contains("unstable_pages"))
    }

    @Test func aSideListMovesNoCursorAndHidesNoRepeat() async throws {
        let site = try site(
            """
            paginate: {style: page, param: p, repeat: end}, incremental: {cursor: id, param: since}, max_pages: 9, \
            load: [{entity: post, records: posts}, {entity: user, records: "users[*]"}]
            """)
        site.upstream.answer { .json(#"{"posts": [{"id": 5}], "users": [{"id": \#(50 + $0.index)}]}"#) }
        for _ in 0..<2 { try await site.run("refresh") }
        #expect(site.upstream.requests.map { $0.query["since"] } == [nil, nil, "5", "5"])
    }

    @Test(arguments: [
        (#"{"posts": [{"nodes": {}}], "users": []}"#, "no page has `posts[*].node`"),
        (#"{"posts": [], "user": []}"#, "no page has `users[*]`, which `records` reads. The nearest member is `user`"),
        (#"{"posts": [{}, {"node": {"id": 1}}]}"#, ""), (#"{"posts": []}"#, ""),
    ])
    func aWildcardThatFindsNothingIsWarnedOf(body: String, warning: String) async throws {
        let site = try site(#"load: [{entity: post, records: "posts[*].node"}, {entity: user, records: "users[*]"}]"#)
        site.serve(body)
        let errors = try await site.run("refresh").errors
        #expect(warning.isEmpty ? errors.isEmpty : errors.contains(warning))
    }

    @Test func aTombstoneOfNoKindIsWarnedOf() async throws {
        let site = try site(
            "deleted: gone, load: [{entity: post, where: {is: post}}, {entity: user, where: {is: user}}]")
        for (kind, isWarned) in [(#", "is": "post""#, false), ("", true)] {
            site.serve(#"[{"id": 1, "gone": true\#(kind)}, {"id": 2, "is": "user"}]"#)
            #expect(try await site.run("refresh").errors.contains("a tombstone was passed over") == isWarned)
        }
    }

    /// A feed of stops and lines: that of city 1, or with `for_each` as the option, that of each city.
    private func network(option: String) throws -> Site {
        try Site(
            """
            entities:
              city: {key: id, attributes: {id: integer}}
              stop: {key: id, attributes: {id: integer}}
              line: {key: id, attributes: {id: integer}}
            feeds:
              cities: {url: UP/cities, entity: city}
              network:
                {url: "UP/\(option.isEmpty ? "1" : "{id}")", \(option)
                 load: [{entity: stop, records: stops}, {entity: line, records: lines}]}
            """)
    }

    /// When a server renames the key of one kind of record, the other kinds keep rule 2 from failing the refresh.
    @Test(arguments: ["", "for_each: city,"])
    func aLoadWithNoKeysDeletesNothing(option: String) async throws {
        let site = try network(option: option)
        site.serve(#"[{"id": 1}]"#, at: "/cities")
        func refresh(stops: String, lines: String, status: Int32) async throws -> (rows: String, isWarned: Bool) {
            site.serve(#"{"stops": [\#(stops)], "lines": [\#(lines)]}"#, at: "/1")
            let errors = try await site.run("refresh", status: status).errors
            let rows = try await site.select("SELECT id FROM stop UNION SELECT id FROM line ORDER BY id")
            return (rows, errors.contains("no record at `stops` has a usable key, so the rows of stop stay listed"))
        }
        let (stops, lines) = (#"{"id": 1}, {"id": 2}"#, #"{"id": 8}, {"id": 9}"#)
        #expect(try await refresh(stops: stops, lines: lines, status: 0) == ("1 2 8 9", false))
        #expect(
            try await refresh(stops: #"{"uid": 1}, {"uid": 2}"#, lines: #"{"id": 8}"#, status: 3) == ("1 2 8", true))
        #expect(try await refresh(stops: #"{"id": 1}, {"uid": 2}"#, lines: lines, status: 3) == ("1 8 9", false))
        #expect(try await refresh(stops: "", lines: lines, status: 0) == ("8 9", false))
    }

    @Test func aSparedRowGoesOnceTheOtherParentIsMended() async throws {
        let site = try network(option: "for_each: city,")
        func stops(first: String, second: String, status: Int32) async throws -> String {
            let bodies = [
                "/cities": #"[{"id": 1}, {"id": 2}]"#,
                "/1": #"{"stops": [\#(first)], "lines": [{"id": 8}]}"#,
                "/2": #"{"stops": [\#(second)], "lines": [{"id": 9}]}"#,
            ]
            site.upstream.answer { request in
                let body = bodies[request.path] ?? ""
                let tag = "\(body.utf8.count)"
                return request.headers["if-none-match"] == tag
                    ? .init(status: 304) : .json(body, headers: ["ETag": tag])
            }
            try await site.run("refresh", status: status)
            return try await site.select("SELECT id FROM stop ORDER BY id")
        }
        #expect(try await stops(first: #"{"id": 1}"#, second: #"{"id": 2}"#, status: 0) == "1 2")
        #expect(try await stops(first: #"{"uid": 1}"#, second: "", status: 3) == "1 2")
        #expect(try await stops(first: #"{"id": 1}"#, second: "", status: 0) == "1")
    }
}
