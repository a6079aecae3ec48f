import Foundation
import SyncdTestSupport
import Testing

struct ViewTests {
    private static let model = Site.items(attributes: "value: integer, name: text, sold: boolean, extra: json")
    private static let rows = """
        [{"id": 1, "value": 9, "name": "007", "sold": true, "extra": {"a": 1}}, {"id": 2, "value": 10, "name": "7"},
         {"id": 3, "name": "x"}]
        """

    @Test func aViewIsReadLikeAnEntity() async throws {
        let site = try Site(
            Self.model + """
                views:
                  outer_view: SELECT id FROM worked WHERE twice > 18
                  worked: |
                    SELECT id, sold, extra, value * 2 AS twice, trim(name) AS code, value > 9 AS "is big"
                    FROM item ORDER BY id DESC; -- newest first
                  mixed: SELECT extra FROM (SELECT extra FROM item WHERE id = 1 UNION ALL SELECT 'no JSON' UNION ALL SELECT extra FROM item WHERE 0)
                  dice: SELECT random() AS roll
                """)
        site.serve(Self.rows)
        let daemon = try await site.daemon()
        let ids: [String: [Int]] = [
            "": [3, 2, 1], "limit=1&offset=1": [2], "order=twice": [1, 2, 3], "twice=gt.19": [2],
            "twice=lt.100": [2, 1],
            "twice=eq.18.0": [1], "twice=not.in.(18,5)": [2], "twice=isdistinct.18": [3, 2],
            "twice=not.isdistinct.18": [1],
            "code=eq.x": [3], "code=eq.007": [1], "code=in.(7)": [2], "code=like.*7": [2, 1], "is+big=is.true": [2],
            "sold=eq.true": [1], "extra->a=eq.1": [1],
        ]
        for (filter, expected) in ids {
            let rows = expected.map { #"{"id":\#($0)}"# }.joined(separator: ",")
            #expect(
                try site.ask("/worked?select=id&" + filter).text.filter { !$0.isNewline } == "[\(rows)]", "\(filter)")
        }
        let answers = [
            "/worked?id=eq.1": #"[{"id":1,"sold":true,"extra":{"a":1},"twice":18,"code":"007","is big":0}]"#,
            "/worked?select=twice.sum()": #"[{"sum":38}]"#, "/outer_view": #"[{"id":2}]"#,
            "/worked?id=eq.1&select=a:twice::text,b:code::integer": #"[{"a":"18","b":7}]"#,
            "/mixed": #"[{"extra":{"a":1}},{"extra":"no JSON"}]"#,
        ]
        for (target, json) in answers { #expect(try site.ask(target).text.filter { !$0.isNewline } == json) }
        #expect(try site.ask("/_schema").text.contains(#"{"name":"twice","type":null}"#))
        for (view, status) in [("/worked", 304), ("/dice", 200)] {
            let tag = try #require(site.ask(view).headers["ETag"])
            #expect(try site.ask(view, headers: ["If-None-Match": tag]).status == status)
        }
        #expect(try site.ask("/_changes?entity=worked").status == 404)
        #expect(try site.ask("/_delete/worked?_all", method: "POST").status == 404)
        #expect(daemon.stop() == 0)
    }

    @Test func viewsComeAndGoWithNoLossAndNoFetch() async throws {
        let site = try Site(Self.model)
        site.serve(Self.rows)
        let daemon = try await site.daemon()
        let version = try site.ask("/item").headers["Syncd-Version"]
        for least in [9, 10] {
            try site.configure(Self.model + "views: {dear: SELECT id FROM item WHERE value >= \(least)}")
            try await site.run("reload")
            #expect(try await site.select("select min(id) from dear") == "\(least - 8)")
        }
        try site.configure(Self.model)
        try await site.run("reload")
        #expect(try site.ask("/dear").status == 404 && site.ask("/item").headers["Syncd-Version"] == version)
        #expect(
            daemon.stop() == 0 && site.upstream.requests.count == 1 && daemon.errors.contains("change the view dear"))
    }

    @Test(arguments: [
        ("v: SELECT vlaue FROM item", "Did you mean `value`?"), ("v: DELETE FROM item", "one SELECT"),
        ("v: SELECT 1; DROP TABLE item", "one SELECT"), ("v: SELECT * FROM v", "circularly"),
        ("v: SELECT ?1", "parameters"), ("Item: SELECT 1", "collides with the entity"), ("v: [SELECT 1]", "not a list"),
    ])
    func aWrongViewIsToldWithItsPlace(view: String, words: String) async throws {
        let errors = try await Site("views:\n  \(view)\n" + Self.model).run("check", status: 2).errors
        #expect(errors.contains("syncd.yaml:2:") && errors.contains(words), "\(errors)")
    }

    @Test func viewsThatDoubleAnExpressionAreRefusedPastTheMemoryLimit() async throws {
        let views = (1...24).map { "  v\($0): SELECT x + x AS x FROM v\($0 - 1)\n" }.joined()
        let site = try Site("views:\n  v0: SELECT value AS x FROM item\n" + views + Self.model)
        #expect(try await site.run("check", status: 2).errors.contains("48 MiB of memory to compile"))
    }
}
