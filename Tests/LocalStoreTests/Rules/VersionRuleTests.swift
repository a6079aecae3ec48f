import SyncdLocalStore
import SyncdModel
import Testing

struct VersionRuleTests {
    private let mirror: Mirror

    init() throws {
        mirror = try Mirror(
            """
            entities:
              item:
                key: id
                version: v
                attributes: {id: integer, v: integer}
                relationships: {parts: {to: part, many: true, orphans: delete}}
              part: {key: id, attributes: {id: integer}}
            feeds:
              east: {url: e.json, entity: item}
              west: {url: w.json, entity: item}
              north: {url: n.json, entity: item}
            """)
    }

    private func send(_ versions: KeyValuePairs<String, Int?>) throws -> String {
        for (feed, version) in versions { try mirror.refresh(feed, version.map { "[{'id':1,'v':\($0)}]" } ?? "[]") }
        return try mirror.rows("SELECT v FROM item")
    }

    @Test func anOlderRecordDoesNotWinByNestingSomethingNew() throws {
        #expect(try send(["east": 1, "west": 5]) == "5")
        try mirror.refresh("east", "[{'id':1,'v':1,'parts':[{'id':7}]}]")
        #expect(try [mirror.rows("item"), mirror.rows("part")] == ["1:5", "7"])
    }

    @Test func aRecordThatLostToAnotherFeedIsReadAgain() throws {
        #expect(try send(["east": 1, "west": 5, "east": 4]) == "5")
        #expect(try mirror.validators(of: "east") == [[]])
        #expect(try send(["west": nil, "east": 4]) == "4")
    }

    @Test func versionsAreForgottenOnlyWhenTheirMapChanges() throws {
        func yaml(_ map: String) -> String {
            """
            entities: {item: {key: id, version: v, attributes: {id: integer, v: integer, name: text}}}
            feeds: {items: {url: i.json, entity: item, map: {\(map)}}}
            """
        }
        let mirror = try Mirror(yaml("v: ms"))
        try mirror.refresh("items", "[{'id':1,'ms':9000,'name':'a'}]")
        try mirror.configure(yaml("v: ms, name: title"))
        try mirror.refresh("items", "[{'id':1,'ms':8000,'title':'b'}]")
        try mirror.configure(yaml("v: count, name: title"))
        #expect(try mirror.rows("item") == "1:9000:a")
        for (count, title) in [(2, "c"), (1, "d")] {
            try mirror.refresh("items", "[{'id':1,'count':\(count),'title':'\(title)'}]")
            #expect(try mirror.rows("item") == "1:2:c")
        }
    }

    @Test func theNewestOfTheOlderRecordsTakesOver() throws {
        #expect(try send(["east": 1, "west": 5, "north": 4, "west": nil]) == "4")
        #expect(try send(["west": 3, "north": 2]) == "4")
    }

    @Test func theReferencesOfAnOlderRecordLeaveNothingBehind() throws {
        #expect(try send(["east": 5]) == "5")
        try mirror.refresh("east", "[{'id':1,'v':1,'parts':[7]}]")
        #expect(try mirror.rows("SELECT count(*) FROM _nodes") == "1")
    }
}
