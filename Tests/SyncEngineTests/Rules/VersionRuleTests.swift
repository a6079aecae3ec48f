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
        #expect(try mirror.store.basis(for: "east").checkpoints[[]]?.validators == [])
        #expect(try send(["west": nil, "east": 4]) == "4")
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
