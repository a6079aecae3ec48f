import Foundation
import SyncdTestSupport
import Testing

struct InitTests {
    @Test func whatInitPrintsMirrorsTheFeed() async throws {
        let site = try Site()
        site.serve(#"[{"id":1,"user":{"id":5}},{"id":2,"user":{"id":6}}]"#)
        let printed = try await site.run("init", site.upstream.url + "/items", "-H", "Authorization: Bearer abcdef")
        #expect(printed.errors.contains("ITEMS_TOKEN"))
        try site.configure(printed.output)
        try await site.run("refresh", environment: ["ITEMS_TOKEN": "abcdef"])
        site.serve(#"[{"id":2,"user":{"id":6}}]"#)
        try await site.run("refresh", environment: ["ITEMS_TOKEN": "abcdef"])
        #expect(try await site.select("select id from user") == "6")
        try await site.run("init", "ftp://localhost/", status: 2)
    }

    @Test(arguments: [
        "# Mine\nentities:\n    Item: {key: id, attributes: {id: integer}}  # one\n\n# Next\nfeeds:\n items: {url: UP/items, entity: Item}",
        "feeds:\r\n  items: {url: UP/items, entity: Item}\r\nentities:\r\n  Item: {key: id, attributes: {id: integer}}\r\n",
        "{\n  entities: {\n    Item: {key: id, attributes: {id: integer}}\n  },\n  feeds: {\n    items: {url: UP/items, entity: Item}\n  }\n}\n",
    ])
    func addKeepsEachLineAndRenamesWhatClashes(configuration: String) async throws {
        let site = try Site(configuration)
        func lines() throws -> [Substring] {
            try String(contentsOfFile: site.config, encoding: .utf8).split(whereSeparator: \.isNewline)
        }
        let before = try lines()
        try await site.run("init", site.upstream.url + "/items", "--add", status: 1)
        #expect(try lines() == before)
        site.serve(#"[{"id":1},{"id":2}]"#)
        #expect(try await site.run("init", site.upstream.url + "/items", "--add").output == "")
        #expect(try lines().difference(from: before).removals.isEmpty)
        try await site.run("refresh")
        #expect(try await site.select("select count(*) from Item, item_2") == "4")
    }

    @Test(arguments: [
        "entities: {Item: {key: id, attributes: {id: integer}}}  # {one}\nfeeds: {}\n",
        "entities: {Item: {key: id, attributes: {id: integer}}}\r\nfeeds: {}\r\n",
        #"{"x-ééééé": {}, "entities": {"Item": {"key": "id", "attributes": {"id": "integer"}}}, "feeds": {}}"#,
    ])
    func addBreaksAMappingThatIsOnOneLine(configuration: String) async throws {
        let site = try Site(configuration)
        site.serve(#"[{"id":1},{"id":2}]"#)
        try await site.run("init", site.upstream.url + "/items", "--add")
        #expect(try String(contentsOfFile: site.config, encoding: .utf8).difference(from: configuration).removals == [])
        try await site.run("refresh")
        #expect(try await site.select("select count(*) from item_2 left join Item") == "2")
    }

    @Test func addSaysWhatToDoWithAnAlias() async throws {
        let configuration = "x-all: &all {Item: {key: id, attributes: {id: integer}}}\nentities: *all\n"
        let site = try Site(configuration)
        site.serve(#"[{"id":1}]"#)
        let refusal = try await site.run("init", site.upstream.url + "/items", "--add", status: 2).errors
        #expect(refusal.contains("Write `entities:` as a mapping of its own"))
        #expect(try String(contentsOfFile: site.config, encoding: .utf8) == configuration)
    }
}
