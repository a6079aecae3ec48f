import SyncdLocalStore
import SyncdModel
import Testing

/// Loads so large that the key's index is set aside and sorted afterwards.
struct BulkLoadTests {
    private static let count = 20_010
    private static let schema = "SELECT type, name, sql FROM sqlite_master"

    private func library(onReject: String = "skip") throws -> Mirror {
        try Mirror(
            """
            entities:
              shelf: {key: id, search: [label], attributes: {id: integer, label: text}}
              book:
                key: id
                unique: [code]
                attributes: {id: text, code: integer}
                relationships: {sequel: {to: book, inverse: null}, shelf: {to: shelf}}
            feeds:
              few: {url: f.json, entity: book}
              many: {url: m.json, entity: book, on_reject: \(onReject)}
            """)
    }

    private func books(_ special: [String]) -> String {
        let plain = (0..<Self.count).map { "{'id':'\($0 * 7919 % 100_003)'}" }
        return "[" + (["{'id':'b0','shelf':{'id':3,'label':'ash'}}"] + plain + special).joined(separator: ",") + "]"
    }

    @Test func itLinksToOldRowsAndLeavesTheSchemaAsItWas() throws {
        let mirror = try library()
        try mirror.refresh("few", "[{'id':'old','code':1,'sequel':'late'},{'id':'c','shelf':{'id':1,'label':'oak'}}]")
        let (before, version) = try (mirror.rows(Self.schema), mirror.rows("PRAGMA schema_version"))
        // The taken code undoes the first try, and the shelves' search index is written on both sides of the swap.
        let result = try mirror.refresh(
            "many",
            books([
                "{'id':'x','sequel':'old','shelf':{'id':2,'label':'pine'}}", "{'id':'taken','code':1}",
                "{'id':'late','sequel':'b0','shelf':{'id':1,'label':'elm'}}", "{'id':'y','sequel':'never'}",
            ]))
        #expect(result.entities["book"]?.inserted == Self.count + 4 && result.rejected == 1)
        #expect(try mirror.rows("SELECT id, sequel_id FROM book WHERE sequel_id NOT NULL") == "late:b0 old:late x:old")
        #expect(try mirror.rows(#"SELECT rowid > 0 FROM "_search:shelf"('pine OR elm OR ash')"#) == "1 1 1")
        #expect(try mirror.rows(#"SELECT 1 FROM "_search:shelf"('oak')"#) == "")
        #expect(try mirror.rows(Self.schema) == before && mirror.rows("PRAGMA integrity_check") == "ok")
        // Three indexes are dropped and made, and the swap takes four steps.
        let steps = try (Int(mirror.rows("PRAGMA schema_version")) ?? 0) - (Int(version) ?? 0)
        #expect(steps == 10)
        #expect(try mirror.rows("SELECT name FROM pragma_table_info('book') WHERE pk") == "id")
    }

    @Test func aRewriteSortsOnlyTheIndexesThatItChanges() throws {
        let mirror = try Mirror(
            """
            entities: {item: {key: id, indexes: [a, b], attributes: {id: integer, a: integer, b: integer}}}
            feeds: {items: {url: f.json, entity: item}}
            """)
        func steps(adding step: Int, toFirst count: Int) throws -> Int {
            let version = try Int(mirror.rows("PRAGMA schema_version")) ?? 0
            let items = (0..<4000).map { "{'id':\($0),'a':\($0 < count ? $0 + step : $0),'b':1}" }
            try mirror.refresh("items", "[" + items.joined(separator: ",") + "]")
            return try (Int(mirror.rows("PRAGMA schema_version")) ?? 0) - version
        }
        _ = try steps(adding: 0, toFirst: 0)
        let before = try mirror.rows(Self.schema + " ORDER BY name")
        #expect(try steps(adding: 1, toFirst: 1500) == 0)
        // The index of `a` and that of the changes are each dropped and made.
        #expect(try steps(adding: 2, toFirst: 4000) == 4)
        #expect(try mirror.rows("SELECT id FROM item WHERE a = 3000") == "2998")
        #expect(try mirror.rows(Self.schema + " ORDER BY name") == before)
        #expect(try mirror.rows("PRAGMA integrity_check") == "ok")
    }

    @Test func aFailedOneLeavesTheWriterUsable() throws {
        let mirror = try library(onReject: "fail")
        let before = try mirror.rows(Self.schema)
        let twins = books(["{'id':'x','code':1}", "{'id':'y','code':1}"])
        #expect(failure { try mirror.refresh("many", twins) }?.code == .rejected)
        try mirror.refresh("few", "[{'id':'x'}]")
        #expect(try mirror.rows("SELECT id FROM book") == "x" && mirror.rows(Self.schema) == before)
        #expect(try mirror.rows("PRAGMA integrity_check") == "ok")
    }
}
