import SyncdJSONStream
import SyncdModel
import SyncdPosix
import Testing

@testable import SyncdQueryServer

struct RouteTests {
    static let ranges: [(String, [String: String], String)] = [
        ("", [:], "200 0-5/*"), ("id=eq.0", [:], "200 */*"), ("", ["Range": "4-"], "200 4-5/*"),
        ("offset=1&limit=3", ["Range": "2-9"], "200 2-3/*"), ("", ["Prefer": "count=exact"], "200 0-5/6"),
        ("limit=2&offset=1", ["prefer": "a=b, count=planned"], "206 1-2/6"),
        ("limit=0", ["Prefer": "count=exact"], "206 */6"), ("offset=6", ["Prefer": "count=exact"], "206 */6"),
        ("offset=7", ["Prefer": "count=exact"], "416 */6"), ("id=eq.0", ["Prefer": "count=exact"], "200 */0"),
        ("select=studio_id,count()&limit=1", ["Prefer": "count=exact"], "206 0-0/3"),
        ("select=count()", ["Prefer": "count=exact"], "200 0-0/1"), ("", ["Range": "3-1"], "416 "),
    ]

    @Test(arguments: ranges, ["GET", "HEAD"])
    func statesItsRange(example: (query: String, headers: [String: String], expected: String), method: String) throws {
        let answer = try Library.shared.get().get("/film?" + example.query, method: method, example.headers)
        #expect("\(answer.status) \(answer.headers["Content-Range"] ?? "")" == example.expected)
    }

    static let formats: [(String, String, String)] = [
        (
            "text/csv", "/film?select=title,score,sequel,studio(id)&id=gt.2",
            #"""
            title,score,sequel,studio
            "Salt, ""Inc.""",,false,"{""id"":1}"
            Éléphant 50%*,7,,"{""id"":2}"
            '=1+1,-5,false,
            ,,,

            """#
        ),
        (
            "application/vnd.pgrst.array+json; nulls=stripped", "/film?select=score,id,extra,studio(name)&id=in.(2,6)",
            #"[{"score":8.25,"id":2,"extra":{"cut":{"min":100.0},"tags":["a"]},"studio":{"name":"Lantern"}},{"id":6}]"#
        ),
        ("application/vnd.pgrst.object+json;nulls=stripped", "/studio?select=name&id=eq.3", "{}"),
        ("text/csv", "/_sql?q=select 1 a, 'b;=2; @3;c;' t", "a,t\n1,b;'=2;' @3;c;\n"),
        ("text/csv", "/film?select=id,studio(%22;=1%22:id)&id=eq.4", #"id,studio\#n4,"{""\u003b=1"":2}"\#n"#),
        ("text/csv", "/studio?select=name&id=eq.3", "name\n\"\"\n"),
        ("text/csv;q=0.5, application/x-ndjson", "/film?select=id&limit=2", "{\"id\":1}\n{\"id\":2}\n"),
        ("*/*, application/vnd.pgrst.object+json", "/film?select=id&id=eq.1", #"{"id":1}"#),
        ("text/html,*/*;q=0.8", "/film?select=id&id=eq.1", #"[{"id":1}]"#),
        ("text/csv", "/_sql?q=select '@a' as \"-b\", x'00ff' as c", "'-b,c\n'@a,\\x00ff\n"),
        (
            "*/*", "/_sql?q=select 0.1%2B0.2 as n, cast(x'ff' as text) as t; -- end",
            #"[{"n":0.30000000000000004,"t":"�"}]"#
        ),
        ("*/*", "/_sql?q=select count(*) n from film, json_each(extra, '$.tags')", #"[{"n":3}]"#),
        ("*/*", "/_sql?q=select count(*) n from \"_search:film\"('paper')", #"[{"n":2}]"#),
    ]

    @Test(arguments: formats) func writesFormats(accept: String, target: String, body: String) throws {
        #expect(try Library.shared.get().get(target, ["Accept": accept]).text == body)
    }

    @Test func refusesWhatItCannotGive() throws {
        let library = try Library.shared.get()
        let many = try library.get("/film", ["Accept": "application/vnd.pgrst.object+json"])
        #expect(many.refusal == "406 PGRST116" && many["details"] == .string("The result contains 6 rows"))
        #expect(try library.get("/film", ["Accept": "text/html"]).refusal == "406 PGRST107")
        #expect(try library.get("/film", ["Accept-Profile": "other"]).refusal == "406 PGRST106")
        #expect(try library.get("/film", method: "PATCH").refusal == "405 PGRST117")
    }

    @Test(arguments: [
        "delete from film", "vacuum into 'DIR/copy.db'", "attach 'DIR/copy.db' as other", "pragma user_version=9",
        "select 1; delete from film", "create temp table t(a)", "commit", "-- nothing", "select load_extension('x')",
        "with gone as (select 1) delete from film returning id", "select length(randomblob(2000000))", "select 1%00;",
    ])
    func sqlOnlyReads(statement: String) throws {
        let library = try Library.shared.get()
        #expect(try library.get("/_sql?q=" + statement.replacing("DIR", with: library.directory.path)).status == 400)
        #expect(throws: SystemError.self) { try File(path: library.directory.path + "/copy.db") }
    }

    @Test(arguments: ["json_group_array(hex(zeroblob(20000)))", "json_group_object(i, hex(zeroblob(20000)))"])
    func sqlHasABoundOnMemory(aggregate: String) throws {
        let rows = "with recursive n(i) as (select 1 union all select i%2B1 from n limit 9000)"
        #expect(try Library.shared.get().get("/_sql?q=\(rows) select \(aggregate) from n").refusal == "400 54000")
    }

    @Test(arguments: [
        ("plfts.ΑΘΗΝΑ", "123"), ("plfts.αθήνα", "123"), ("phfts.ελληνικος+ηλιος", "4"), ("plfts.зеленый", "56"),
        ("fts.ЗЕЛЁ:*", "56"), ("not.plfts.αθηνα", "456"),
    ])
    func searchIgnoresAccents(filter: String, ids: String) throws {
        func films(_ titles: [String]) -> [Record] {
            titles.enumerated().map {
                Record(entity: Library.film, values: ["id": .integer($0 + 1), "title": .string($1)])
            }
        }
        let library = try Library(films(["зелёный", "зелёный", "ήλιος", "Αθήνα", "Αθήνα", "Αθήνα", "Αθήνα"]))
        try library.refresh(
            films(["Αθήνα", "Ἀθηνᾶ", "Α\u{313}θηνα\u{342}", "Ἑλληνικὸς ἥλιος", "зелёный", "Зеле\u{301}ный"]))
        let expected = ids.map { #"{"id":\#($0)}"# }.joined(separator: ",")
        #expect(try library.get("/film?select=id&title=" + filter).text == "[\(expected)]")
        #expect(try library.get("/_sql?q=select count(*) n from %22_search:film%22").text == #"[{"n":6}]"#)
    }

    @Test(arguments: [
        ("eq.2022-03-01T23:30:00-05:00", true), ("gte.2022-03-01T09:30:00.000Z", true), ("gt.2022-03-01 00:01", false),
    ])
    func aDateIsComparedWithTheDayOfATime(filter: String, passes: Bool) throws {
        let library = try Library(Library.records(Library.film, #"[{"id":1,"added":"2022-03-01"}]"#))
        var model = Library.model
        var day = Attribute(name: "day", type: .date)
        day.derived = "added"
        model.entities[Library.film].attributes.append(day)
        try library.adopt(model)
        #expect(try library.get("/film?select=id&day=" + filter).text == (passes ? #"[{"id":1}]"# : "[]"))
    }

    @Test(arguments: [
        ("http://a:1/film?id=eq.1", "/film?id=eq.1", "a:1"), ("HTTPS://a?b=/", "/?b=/", "a"),
        ("/http://a", "/http://a", "h"),
    ])
    func anAbsoluteTargetGivesItsPathAndHost(sent: String, target: String, host: String) {
        var request = Request(target: sent, headers: [Header("host", "h")])
        request.moveAuthorityToHost()
        #expect(request.target == Array(target.utf8) && request.headers["Host"] == host)
    }

    @Test func stopsRunaways() throws {
        let endless =
            "/film?select=" + String(repeating: "characters(films(", count: 30) + "id"
            + String(repeating: "))", count: 30)
        let hasty = try Library(
            Library.samples(), options: .init(queryTime: .milliseconds(50), sqlTime: .milliseconds(50)))
        #expect(try hasty.get(endless).refusal == "400 57014")
        let loop = "with recursive n(i) as (select 1 union all select i from n) select count(*) from n"
        #expect(try hasty.get("/_sql?q=" + loop).refusal == "400 57014")
        #expect(try hasty.get("/film?select=count()").text == #"[{"count":6}]"#)
        let cramped = try Library(Library.samples(), options: .init(answerBytes: 1 << 19))
        #expect(try cramped.get(endless).refusal == "400 54000")
    }

    @Test func tagsMoveWithDataModelAndVariant() throws {
        let library = try Library(Library.samples())
        let first = try library.get("/film")
        let known = ["If-None-Match": "\"x\", W/" + (first.headers["ETag"] ?? "")]
        try library.refresh(Library.samples(), at: WallClock.now - 90_000_000)
        let same = try library.get("/film", known)
        #expect(same.status == 304 && same.headers["Syncd-Version"] == first.headers["Syncd-Version"])
        #expect(same.headers["Vary"] == "Accept, Prefer, Range" && first.headers["Vary"] == same.headers["Vary"])
        #expect(Int(same.headers["Age"] ?? "") ?? 0 >= 90)
        for (name, value) in ["Accept": "text/csv", "Range": "0-9", "Prefer": "count=exact"] {
            #expect(try library.get("/film", known.merging([name: value]) { $1 }).status == 200)
        }
        var wider = Library.model
        wider.entities[Library.film].attributes.append(Attribute(name: "note", type: .text))
        try library.adopt(wider)
        #expect(try library.get("/film", known).text.contains(#""note":null"#))
    }

    @Test func asksForTheFeedsBehindAnAnswer() throws {
        let asked = Monitor<[String]>([])
        let library = try Library(Library.samples()) { entities, age in
            asked.withLock { $0.append("\(entities.sorted()) \(age.components.seconds)") }
        }
        for target in ["/film", "/studio?select=cast()", "/_sql?q=select count(*) from Scene", "/film?bad=eq.1"] {
            _ = try library.get(target, ["Cache-Control": "no-store, max-age=30"])
            _ = try library.get(target)
        }
        #expect(asked.withLock { $0 } == ["[1] 30", "[0, 1, 2] 30", "[3] 30"])
    }

    @Test func describesTheModel() throws {
        let library = try Library.shared.get()
        let api = try library.get("/")
        #expect(api["paths"]?["/film"]?["get"]?["parameters"]?.description.contains(#""name":"\"order\"""#) == true)
        #expect(api["paths"]?["/film"]?["get"]?["responses"]?["206"]?["content"]?["text/csv"] != nil)
        let rating = api["components"]?["schemas"]?["film"]?["properties"]?["rating"]
        #expect(rating?.description == #"{"type":["string","null"],"enum":["G","PG",null]}"#)
        let schema = try library.get("/_schema").text
        #expect(schema.contains(#""key":["film","number"]"#) && schema.contains(#""derived":"films.characters""#))
    }
}
