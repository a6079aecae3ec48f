import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdSQLite
import Testing

private let day: Int64 = 86_400_000_000
private let stamps = "seen: {type: timestamp, stamp: inserted}, changed: {type: timestamp, stamp: updated}"

private func fires(
    _ attributes: String = "acres: integer", keep: String = "forever", key: String = "text", name: String = "fire"
) -> String {
    """
    entities:
      \(name): {key: id, original_name: fire, keep_history: \(keep), attributes: {id: \(key), \(attributes)}}
    feeds:
      fires: {url: fires.json, entity: \(name)}
    """
}

extension Mirror {
    /// Refreshes on these days of January 1970.
    fileprivate func load(_ documents: KeyValuePairs<Int64, String>) throws {
        for (number, document) in documents {
            now = (number - 1) * day
            try refresh("fires", document)
        }
    }

    /// The rows, with each such time as its day.
    fileprivate func days(_ sql: String) throws -> String {
        try rows(sql).replacing(/1970-01-0?(\d+)T00:00:00.000000Z/) { "d\($0.1)" }
    }

    fileprivate func loss(of yaml: String) -> String? { failure { try configure(yaml) }?.message }
}

struct HistoryTests {
    @Test func versionsAndStampsFollowTheRows() throws {
        let mirror = try Mirror(fires("acres: integer, polls: integer, " + stamps, keep: "{ignore: polls}"))
        try mirror.load([
            1: "[{'id':'elm','acres':5},{'id':'oak','acres':1,'seen':'never'}]",
            2: "[{'id':'oak','acres':2}]",
            3: "[{'id':'elm','acres':5},{'id':'oak','acres':2}]",
            4: "[{'id':'elm','acres':5},{'id':'oak','acres':2,'polls':9}]",
        ])
        #expect(try mirror.days("SELECT id, seen, changed FROM fire") == "elm:d3:d3 oak:d1:d4")
        #expect(
            try mirror.days("SELECT id, acres, valid_from, valid_to FROM fire_history")
                == "elm:5:d1:d2 elm:5:d3:- oak:1:d1:d2 oak:2:d2:-")
    }

    @Test func timeGrowsThoughTheClockIsSetBack() throws {
        let mirror = try Mirror(fires())
        try mirror.load([5: "[{'id':'oak','acres':1}]", 2: "[{'id':'oak','acres':2}]"])
        let next = "1970-01-05T00:00:00.000001Z"
        #expect(try mirror.days("fire_history") == "oak:1:d5:\(next) oak:2:\(next):-")
    }

    @Test func deletionsAreForgottenAfterAClockThatWasAhead() throws {
        let mirror = try Mirror(fires(keep: "null"))
        mirror.now = WallClock.now + 400 * day
        try mirror.refresh("fires", "[{'id':'ash'},{'id':'elm'}]")
        mirror.now -= 400 * day
        let (ahead, layout) = (try mirror.view().header().version, Layout(mirror.configuration.model))
        try mirror.refresh("fires", "[{'id':'ash'}]")
        #expect(try mirror.view().changes(since: ahead, entities: nil, limit: 9, layout: layout)?.changes.count == 1)
        mirror.now += 8 * day
        try mirror.refresh("fires", "[{'id':'ash'}]")
        #expect(try mirror.view().changes(since: ahead, entities: nil, limit: 9, layout: layout) == nil)
        // A row that is still there keeps the time of its change.
        let all = try mirror.view().changes(since: nil, entities: nil, limit: 9, layout: layout)
        #expect(all?.changes.map(\.time) == [mirror.now + 392 * day])
    }

    @Test func oldVersionsGoAndAShorterDurationIsALoss() throws {
        let mirror = try Mirror(fires(keep: "10d"))
        for (acres, age) in [30, 20, 5, 1].enumerated() {
            mirror.now = WallClock.now - Int64(age) * day
            try mirror.refresh("fires", "[{'id':'oak','acres':\(acres)}]")
        }
        #expect(try mirror.rows("SELECT acres FROM fire_history") == "1 2 3")
        #expect(try mirror.configure(fires(keep: "6d")).steps == ["change the history of fire"])
        #expect(mirror.loss(of: fires(keep: "2d"))?.contains("1 version from the history of fire") == true)
        try mirror.configure(fires(keep: "2d"), allowLoss: true)
        #expect(try mirror.rows("SELECT acres FROM fire_history") == "2 3")
    }

    @Test func aMigrationCarriesVersionsAndStamps() throws {
        let mirror = try Mirror(fires("acres: integer, " + stamps))
        try mirror.load([1: "[{'id':'oak','acres':1}]", 2: "[{'id':'oak','acres':2}]"])
        let attributes = """
            size: {type: real, original_name: acres}, kind: {type: text, default: wild}, \
            twice: {type: integer, derived: size * 2}, born: {type: timestamp, stamp: inserted, original_name: seen}, \
            changed: {type: timestamp, stamp: updated}
            """
        try mirror.configure(fires(attributes, name: "blaze"))
        #expect(try mirror.days("blaze") == "oak:2.0:wild:4:d1:d2")
        #expect(try mirror.days("blaze_history") == "oak:1.0:wild:2:d1:d1:d1:d2 oak:2.0:wild:4:d1:d2:d2:-")
    }

    @Test(
        arguments: [
            (fires("cause: text", keep: "null"), "the history of fire (3 versions)", nil),
            (fires(""), "2 values of fire.cause from its history", "07:d1:d2 7:d1:d3 7:d3:-"),
            (fires("cause: integer"), "1 value of fire.cause from its history (", "07:-:d1:d2 7:-:d3:- 7:4:d1:d3"),
            (fires("cause: text", key: "integer"), "1 version from the history of fire", "7:-:d3:- 7:4:d1:d3"),
        ] as [(String, String, String?)])
    func whatOnlyOldVersionsHoldIsALoss(yaml: String, loss: String, kept: String?) throws {
        let mirror = try Mirror(fires("cause: text"))
        try mirror.load([
            1: "[{'id':'07','cause':'arson'},{'id':'7','cause':'4'}]", 2: "[{'id':'7','cause':'4'}]", 3: "[{'id':'7'}]",
        ])
        let before = try mirror.rows("fire_history")
        #expect(mirror.loss(of: yaml)?.contains(loss) == true)
        #expect(try mirror.rows("fire_history") == before)
        try mirror.configure(yaml, allowLoss: true)
        #expect((try? mirror.days("fire_history")) == kept)
    }

    @Test func whatAUserAddedFollowsRenamesOrIsALoss() throws {
        let mirror = try Mirror(fires("acres: integer, cause: text", keep: "null"))
        try mirror.load([1: "[{'id':'oak','acres':1}]"])
        try Connection(path: mirror.store.path, access: .write).execute(
            """
            CREATE TABLE my_log (acres); CREATE INDEX my_sizes ON fire (acres); CREATE INDEX my_causes ON fire (cause);
            CREATE VIEW my_view AS SELECT acres FROM fire;
            CREATE TRIGGER my_growth AFTER UPDATE ON fire BEGIN INSERT INTO my_log VALUES (old.acres); END;
            CREATE TRIGGER my_ends AFTER DELETE ON fire BEGIN INSERT INTO my_log VALUES (old.cause); END
            """)
        let next = fires("size: {type: integer, original_name: acres}", keep: "null", name: "blaze")
        #expect(mirror.loss(of: next)?.contains("the trigger my_ends (no such column: old.cause)") == true)
        #expect(try mirror.configure(next, allowLoss: true).losses.last?.hasPrefix("the index my_causes") == true)
        try mirror.load([2: "[{'id':'oak','size':2}]"])
        #expect(try ["my_log", "my_view"].map(mirror.rows) == ["1", "2"])
        #expect(
            try mirror.rows("SELECT name FROM sqlite_master WHERE name LIKE 'my%'")
                == "my_growth my_log my_sizes my_view")
    }
}
