import Foundation
import SyncdLocalStore
import SyncdModel
import Testing

/// Film a has two feeds, b is held, c is denied and d is deleted.
@Test func aStoreOfFormatOneOpensWhole() throws {
    let fixture = URL(fileURLWithPath: #filePath).deletingLastPathComponent().path + "/Format1"
    let mirror = try Mirror(
        String(contentsOfFile: fixture + "/syncd.yaml", encoding: .utf8), copying: fixture + "/cache.db")
    #expect(
        try ["film", "film_cast", "prize", "SELECT count(*) FROM \"_search:film\"('ash')"].map(mirror.rows)
            == ["a:Ash:2001:9.25:ASH:1 c:Cedar:-:0.5:CEDAR:1", "a:Al a:Zoe", "2020:c", "1"])
    #expect(try mirror.rows("SELECT count(*) FROM \"_search:film\"") == "2")
    #expect(try mirror.why(1, Value("d")).contains("stopped listing it"))

    let same = try mirror.refresh(
        "films",
        """
        [{'id':'a','title':'Ash','year':2001,'score':1.5,'studio':'N','cast':['Zoe','Al']},
         {'id':'b','title':'Birch','studio':'S','cast':['Al','Bo']}]
        """)
    #expect(same.entities.isEmpty && same.held == 1 && same.denied == 1)

    try mirror.refresh("studios", "[{'id':1,'code':'N','name':'North'},{'id':2,'code':'S','name':'South'}]")
    try mirror.refresh("scores", "[]")
    try mirror.refresh("prizes", "[]")
    #expect(
        try ["film", "film_cast"].map(mirror.rows) == [
            "a:Ash:2001:1.5:ASH:1 b:Birch:-:0.5:BIRCH:2", "a:Al a:Zoe b:Al b:Bo",
        ])
}
