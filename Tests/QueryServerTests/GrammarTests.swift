import SyncdJSONStream
import Testing

@testable import SyncdQueryServer

struct GrammarTests {
    static let filters: [(String, String)] = [
        ("year=gte.2001&year=lt.2010", "34"), ("year=neq.1995", "234"), ("year=isdistinct.1995", "23456"),
        ("year=not.in.(1995,2001)", "24"), ("year=in.()", ""), ("year=not.in.()", "123456"),
        ("year=gt(all).{1995, 2001}", "24"), ("year=eq(any).{}", ""), ("rating=eq.pg", "2"),
        (#"title=in.("Salt, \"Inc.\"",Paper Moon 2)"#, "23"), (#"title=eq.Salt, "Inc.""#, "3"),
        ("title=eq.x' or '1'='1", ""), ("title=eq.null", ""), ("title=eq.%3D1%2B1", "5"),
        ("title=like.paper*", ""), ("title=like.Paper+Moon__", "2"), ("title=not.like.Paper*", "345"),
        ("title=like._l_phant*", "4"), (#"title=like.*\%25\*"#, "4"), ("title=ilike.éLÉ*", "4"),
        ("title=like(any).{Salt*,*2}", "23"), (#"title=match.\d$"#, "25"), ("title=imatch.^(PAPER|él)", "124"),
        ("sequel=is.false", "135"), ("sequel=not.is.false", "246"), ("sequel=eq.TRUE", "2"),
        ("score=is.not_null", "1245"), ("score=eq.8.3", "1"), ("added=gt.2024-01-02 04:04:04%2B01:00", "2"),
        ("added=eq.2024-01-02T03:04:05.000Z", "2"), (#""order"=eq.1"#, "2"), ("or=(order.eq.1,order.eq.2)", "12"),
        ("extra->cut->>min=eq.81", "1"), ("extra->cut->min=gt.90", "2"), ("extra->cut->min=eq.100", "2"),
        ("extra->cut->>min=gt.85", "3"), ("extra->>ok=eq.true", "1"), ("extra->>ok=is.null", "23456"),
        ("extra->ok=eq.null", "2"), ("extra->tags->>-1=eq.b", "1"), (#"extra->>"a.b"=eq.x"#, "1"),
        (#"extra=cs.{"tags":["b"],"cut":{}}"#, "1"), (#"extra->tags=cd.["a","z"]"#, "2"), ("extra=cs.2.50", "4"),
        (#"or=(extra->tags.cs.["a","b"],id.eq.6)"#, "16"), ("order=extra->cut->min.desc.nullslast&limit=3", "213"),
        ("extra->tags=cs.{b, a}", "1"), (#"extra->tags=cd.{"a",z}"#, "2"), ("extra=cs.{2.5,x,1}", "4"),
        (#"extra=cs.{"1"}"#, ""), ("extra=cd.{1,2.5,x,true}", "4"), ("extra->tags=cs.{}", "12"),
        ("extra->cut->min=cs.{}", ""), ("or=(extra->tags.cs.{b},id.eq.6)", "16"), ("extra=not.cs.{x}", "123"),
        ("year=eq(any).{1995,NULL}", "1"), ("year=not.eq(any).{1995, null}", ""), ("year=gt(all).{1995,NULL}", ""),
        ("year=not.gt(all).{2001,NULL}", "13"), ("title=like(any).{NULL,S*}", "3"),
        ("title=fts.paper%26!river", "2"), ("title=fts.!paper", "345"), ("title=fts.(salt|riv:*)%26!inc", "1"),
        ("title=fts.moon<->river", "1"), ("title=plfts.river's+paper", ""), ("title=plfts.river-paper", "1"),
        ("title=phfts.paper+moon", "12"), ("title=phfts.moon+paper", ""), ("title=plfts.", ""),
        (#"title=wfts."paper moon" -river or salt"#, "23"), ("or=(title.plfts.NOT,id.eq.6)", "6"),
        ("or=(year.lt.2000,and(score.gt.6,sequel.not.is.false))", "124"), ("not.or=(year.eq.1995,id.gt.3)", "23"),
        (#"or=( title.eq."Paper Moon 2", not.and(id.gt.1,id.lt.6))"#, "126"),
        ("order=score", "542136"), ("order=score.desc", "361245"), ("order=score.nullsfirst&limit=3&offset=1", "654"),
        ("order=studio(name).desc,id.desc", "654321"), ("limit=4&limit=2", "12"), ("limit=0", ""),
        ("offset=4&limit=99999999999999999999999", "56"),
        ("select=characters!inner()&characters.name=in.(Wren,Bo)", "12"),
        ("select=characters()&characters=is.null", "456"), ("select=c:characters!inner()&c.offset=2", "2"),
        ("select=studio()&studio.name=eq.Orchard", "123456"), ("select=scene!inner()", "15"),
        ("select=s:studio()&s.name=eq.Orchard&or=(s.not.is.null,year.eq.1995)", "14"),
        ("select=studio!inner(films!inner())&studio.films.title=plfts.salt", "123"),
    ]

    @Test(arguments: filters) func filtersAndOrders(query: String, ids: String) throws {
        let answer = try Library.shared.get().get("/film?select=id&" + query)
        #expect(answer.text == "[" + ids.map { #"{"id":\#($0)}"# }.joined(separator: ",") + "]")
    }

    static let shapes: [(String, String)] = [
        (
            "/film?id=eq.2",
            #"""
            [{"id":2,"title":"Paper Moon 2","year":2010,"score":8.25,"sequel":true,\#
            "added":"2024-01-02T03:04:05.000000Z","extra":{"cut":{"min":100.0},"ok":null,"tags":["a"]},\#
            "rating":"PG","order":1,"studio_id":1}]
            """#
        ),
        (
            "/film?id=eq.1&select=a:year::text,score::int,added::date,sequel::text,extra->cut->>min::int,extra->tags->0",
            #"[{"a":"1995","score":8,"added":"2024-01-01","sequel":"false","min":81,"tags":"a"}]"#
        ),
        (
            "/film?id=in.(4,5)&select=studio(name),...studio(by:name,films(id))",
            #"[{"studio":{"name":"Orchard"},"by":"Orchard","films":[{"id":4}]},{"studio":null,"by":null,"films":null}]"#
        ),
        (
            "/film?id=eq.2&select=characters(name),sorted:characters(name)&sorted.order=name&sorted.limit=1",
            #"[{"characters":[{"name":"Wren"},{"name":"Bo"},{"name":"Ash"}],"sorted":[{"name":"Ash"}]}]"#
        ),
        (
            "/studio?id=eq.1&select=cast(name)",
            #"[{"cast":[{"name":"Ash"},{"name":"Bo"},{"name":"Pip"},{"name":"Wren"}]}]"#
        ),
        (
            "/scene?number=eq.2&select=maker(name),character!villain(name),h:character!hero_name(name)",
            #"[{"maker":{"name":"Lantern"},"character":{"name":"Bo"},"h":{"name":"Wren"}}]"#
        ),
        (
            "/studio?select=films(count),cast(n:count(),age.avg())&limit=2",
            #"[{"films":[{"count":3}],"cast":[{"n":4,"avg":24.5}]},{"films":[{"count":1}],"cast":[{"n":0,"avg":null}]}]"#
        ),
        (
            "/film?select=studio_id,count(),year.max()",
            #"""
            [{"studio_id":1,"count":3,"max":2010},{"studio_id":2,"count":1,"max":2003},\#
            {"studio_id":null,"count":2,"max":null}]
            """#
        ),
        ("/film?select=...studio(name),n:count()&order=n.desc&limit=1", #"[{"name":"Lantern","n":3}]"#),
        ("/film?select=studio(name),count()&limit=1", #"[{"studio":{"name":"Lantern"},"count":3}]"#),
        (
            "/film?select=order.sum(),low:score.min(),negative:score::int.sum()::text&id=gt.4",
            #"[{"sum":18446744073709551614,"low":-5,"negative":"-5"}]"#
        ),
        ("/film?id=eq.4&select=studio_id(name),s:studio_id(id)", #"[{"studio_id":{"name":"Orchard"},"s":{"id":2}}]"#),
        (
            "/studio?select=...films(n:id,...characters(name),studio(id))&films.order=year.desc&films.limit=2&id=in.(1,3)",
            #"""
            [{"n":[2,3],"name":[["Wren","Bo","Ash"],["Pip"]],"studio":[{"id":1},{"id":1}]},\#
            {"n":[],"name":[],"studio":[]}]
            """#
        ),
        ("/film?id=in.(4,5)&select=...studio(...films(year))", #"[{"year":[2003]},{"year":null}]"#),
        (
            "/scene?select=number,film(id:score)&order=film(id)&limit=1", #"[{"number":1,"film":{"id":-5}}]"#
        ),
        (
            "/film?select=count(),...studio(by:name)&order=studio(by).desc.nullslast&limit=1",
            #"[{"count":1,"by":"Orchard"}]"#
        ),
        ("/film?select=count(),year.sum()&id=eq.0", #"[{"count":0,"sum":null}]"#),
    ]

    @Test(arguments: shapes) func shapesRows(target: String, json: String) throws {
        #expect(try Library.shared.get().get(target).text == json)
    }

    static let refusals: [(String, String, String)] = [
        ("/flim", "404 PGRST205", "film"), ("/film?yeer=eq.1", "400 42703", "year"),
        ("/film?select=studio", "400 42703", "studio(*)"), ("/film?order=titel", "400 42703", "title"),
        ("/film?year=eq.soon", "400 22P02", ""), ("/film?year=eq.", "400 22P02", ""),
        ("/film?year=eq.null", "400 22P02", "is.null"), ("/film?rating=eq.PGG", "400 22P02", "PG"),
        ("/film?extra->a=eq.x", "400 22P02", "->>"), ("/film?select=title::int", "400 22P02", ""),
        ("/film?year=gtee.1", "400 PGRST100", "gte"), ("/film?stray", "400 PGRST100", "eq."),
        ("/film?title=eq.%zz", "400 PGRST100", "%25"), ("/film?title=eq.%ff", "400 PGRST100", ""),
        ("/film?id=in.(1", "400 PGRST100", ""), ("/film?id=in.(1)2", "400 PGRST100", ""),
        ("/film?or=()", "400 PGRST100", ""), ("/film?select=id,", "400 PGRST100", ""),
        ("/film?order=id.up", "400 PGRST100", ""), ("/film?limit=ten", "400 PGRST100", ""),
        ("/film?title=fts.two+words", "400 PGRST100", "plfts"), ("/film?limit=-1", "416 PGRST103", ""),
        ("/film?select=charactrs(*)", "400 PGRST200", "characters"), ("/film?select=studio!x(*)", "400 PGRST200", ""),
        ("/scene?select=character(*)", "300 PGRST201", "hero, villain"),
        ("/film?studio.name=eq.x", "400 PGRST108", "select"), ("/film?studio=is.null", "400 PGRST108", "select"),
        ("/film?order=studio(name)&studio.id=eq.1", "400 PGRST108", ""),
        ("/film?order=characters(name)", "400 PGRST118", ""), (#"/film?extra=cs.{"a":1,}"#, "400 22P02", ""),
        ("/film?year=ov.[1,2]", "400 PGRST127", ""), ("/studio?name=fts.x", "400 PGRST127", "search"),
        ("/film?year=like.1*", "400 42883", ""), ("/film?title->a=eq.1", "400 42883", ""),
        ("/film?select=title.sum()", "400 42883", ""), ("/film?select=count()&order=id", "400 42803", ""),
        ("/film?title=match.(a", "400 2201B", ""), ("/_schema?x=1", "400 PGRST100", ""),
        ("/_stauts", "404 PGRST205", "/_status"),
        ("/_sql?q=select * from pragma_table_info('film')", "400 42601", "syncd schema"),
    ]

    @Test(arguments: refusals) func refuses(target: String, refusal: String, hint: String) throws {
        let answer = try Library.shared.get().get(target)
        #expect(answer.refusal == refusal)
        #expect(hint.isEmpty || answer["hint"]?.scalarText?.contains(hint) == true)
    }

    /// Character, film, character and so on, each tested for from the one before.
    private func chain(levels: Int, lastFilter: String) -> String {
        var (select, prefix, filters) = ("", "", "")
        for level in 0..<levels {
            select += level % 2 == 0 ? "e:films(" : "e:characters("
            filters += "&\(prefix)or=(e.not.is.null,e.not.is.null)"
            prefix += "e."
        }
        return
            "/character?select=name,\(select)\(String(repeating: ")", count: levels))\(filters)&\(prefix)\(lastFilter)"
    }

    @Test func nestsToTheLimitAndNoFurther() throws {
        let library = try Library.shared.get()
        #expect(try library.get(chain(levels: 64, lastFilter: "age=eq.9")).text.count { $0 == "{" } == 3)
        // With a key the rows are asked one by one, which would take 2^64 steps without a memory.
        #expect(try library.get(chain(levels: 64, lastFilter: "age=eq.1&name=eq.Wren")).text == "[]")
        #expect(try library.get(chain(levels: 65, lastFilter: "id=eq.1")).refusal == "400 PGRST100")

        func tree(_ levels: Int) -> String {
            let opening = (1..<levels).map { $0 % 2 == 0 ? "id.gt.0,or(" : "id.eq.0,and(" }.joined()
            return "/film?select=id&or=(\(opening)id.eq.2\(String(repeating: ")", count: levels))"
        }
        #expect(try library.get(tree(64)).text == #"[{"id":2}]"#)
        #expect(try library.get(tree(65)).refusal == "400 PGRST100")
        let wide = (6..<3000).map { "id.eq.\($0)" }.joined(separator: ",")
        #expect(try library.get("/film?select=id&or=(\(wide))").text == #"[{"id":6}]"#)
        #expect(try library.get("/film?select=" + String(repeating: "*,", count: 300) + "id").refusal == "400 54001")
    }

    @Test func selectsRowsToDelete() throws {
        let library = try Library(Library.samples())
        func selection(_ query: String) throws -> RowSelection {
            try RowSelection(
                entity: "film", parameters: Request(target: "?" + query).parameters(), model: Library.model)
        }
        #expect(try !selection("limit=99&offset=1").isNarrowed)
        for idle in ["select=characters()&characters.name=eq.Ash&id=gt.0", "select=studio(films!inner())&id=gt.0"] {
            #expect(throws: RequestError.self) { try selection(idle) }
        }
        for query in ["select=characters!inner()&characters.name=like.A*", "title=ilike.*A*&order=year.desc&limit=1"] {
            let counts = try library.store.delete(from: "film", now: 0, select: selection(query).rowids)
            #expect(counts["film"]?.deleted == 1)
        }
        #expect(try library.get("/film?select=id&id=lt.5").text == #"[{"id":1},{"id":3}]"#)
    }
}
