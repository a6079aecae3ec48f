import SyncdLocalStore
import SyncdModel
import Testing

struct RowRuleTests {
    private func users(_ feed: String = "", login: String = "text", more: String = "unique: [login]") throws -> Mirror {
        try Mirror(
            """
            entities:
              user: {key: id, attributes: {id: integer, login: \(login)}, \(more)}
              post:
                key: id
                attributes: {id: integer}
                relationships: {author: {to: user}, readers: {to: user, many: true, ordered: true}}
            feeds:
              users: {url: u.json, entity: user, \(feed)}
              others: {url: o.json, entity: user}
              posts: {url: p.json, entity: post, map: {author: {by: login}, readers: {by: login}}}
            """)
    }

    @Test func aTakenUniqueValueRejectsItsRecordAndThoseThatCountedOnIt() throws {
        let mirror = try users()
        try mirror.refresh("users", "[{'id':1,'login':'a'},{'id':2,'login':'b'},{'id':3,'login':'c'}]")
        let result = try mirror.refresh(
            "users", "[{'id':1,'login':'a'},{'id':2,'login':'a'},{'id':3,'login':'b'},{'id':4,'login':'d'}]")
        #expect(try mirror.rows("user") == "1:a 2:b 3:c 4:d")
        #expect(result.problems.map { "\($0.code) \($0.path ?? "")" } == ["unique [1]", "unique [2]"])
        #expect(result.rejected == 2 && result.entities == ["user": Counts(inserted: 1)])
    }

    @Test func theFirstRecordGetsAFreeValueThoughALaterOneIsNew() throws {
        let mirror = try users()
        try mirror.refresh("users", "[{'id':1,'login':'a'}]")
        try mirror.refresh("users", "[{'id':1,'login':'b'},{'id':2,'login':'b'}]")
        #expect(try mirror.rows("user") == "1:b")
    }

    @Test func aClashThatEndsWithARejectionHoldsNoRow() throws {
        let mirror = try Mirror(
            """
            entities:
              user:
                key: id
                unique: [login]
                attributes: {id: integer, login: text}
                relationships: {friend: {to: user, inverse: null}}
            feeds: {old: {url: o.json, entity: user}, new: {url: n.json, entity: user}}
            """)
        try mirror.refresh("old", "[{'id':3,'login':'a'}]")
        try mirror.refresh("new", "[{'id':1,'login':'a'},{'id':2,'login':'b','friend':{'id':3,'login':'c'}}]")
        // If 2 were stored, 3 would go back to the login that 1 has.
        let result = try mirror.refresh("new", "[{'id':1,'login':'a'},{'id':2,'login':'a'}]")
        #expect(try mirror.rows("SELECT id, login FROM user") == "1:a 2:b 3:c" && result.rejected == 1)
    }

    @Test func onRejectClearStoresARecordWithoutItsTakenValue() throws {
        let mirror = try users("on_reject: clear")
        for _ in 0..<2 {
            let result = try mirror.refresh("users", "[{'id':1,'login':'a'},{'id':2,'login':'a'}]")
            #expect(try mirror.rows("user") == "1:a 2:-" && result.cleared == 1 && result.problems.count == 1)
        }
    }

    @Test func aRecordAfterATombstoneStartsAnew() throws {
        let mirror = try users("deleted: gone")
        let history = "[{'id':1,'login':'a'},{'id':1,'gone':true},{'id':1},{'id':2,'login':'b'},{'id':2}]"
        try mirror.refresh("users", history)
        #expect(try mirror.rows("user") == "1:- 2:b")
        #expect(try mirror.refresh("users", history).entities == [:])
        try mirror.refresh("users", "[{'id':2,'login':'b'},{'id':2},{'id':2,'gone':true},{'id':2}]", coverage: .partial)
        #expect(try mirror.rows("user") == "1:- 2:-")
    }

    @Test func endingMissingKeepTakesBackWhatWasKept() throws {
        let yaml =
            "{entities: {a: {key: id, attributes: {id: integer, v: text}}}, feeds: {f: {url: f, entity: a, missing: keep}}}"
        let mirror = try Mirror(yaml)
        try mirror.refresh("f", "[{'id':1,'v':'x'}]")
        try mirror.refresh("f", "[{'id':1}]")
        #expect(try mirror.rows("a") == "1:x")
        try mirror.configure(yaml.replacing("keep", with: "clear"))
        try mirror.refresh("f", "[{'id':1}]")
        #expect(try mirror.rows("a") == "1:-")
    }

    @Test func aRowThatFallsBackToATakenValueIsHeldUntilItIsFree() throws {
        let mirror = try users()
        try mirror.refresh("others", "[{'id':1,'login':'a'}]")
        try mirror.refresh("users", "[{'id':1,'login':'b'},{'id':2,'login':'a'}]")
        try mirror.refresh("users", "[{'id':2,'login':'a'}]")
        #expect(try mirror.rows("user") == "2:a")
        #expect(try mirror.store.standing(of: "others").held == 1)
        #expect(try mirror.why(0, .integer(1)).contains(#"its login "a" must be unique, and user 2 has it"#))
        try mirror.refresh("users", "[{'id':2,'login':'z'}]")
        #expect(try mirror.rows("user") == "1:a 2:z")
    }

    @Test func referencesByAUniqueValueWaitAndFollowIt() throws {
        let mirror = try users()
        try mirror.refresh("posts", "[{'id':1,'author':'a','readers':['a','b']}]")
        let steps = [
            ("[{'id':1,'login':'a'}]", "1:1", "1:1"), ("[{'id':1,'login':'b'},{'id':2,'login':'a'}]", "1:2", "1:1 1:2"),
            ("[{'id':1,'login':'a'},{'id':2,'login':'b'}]", "1:1", "1:1 1:2"), ("[{'id':3,'login':'a'}]", "1:3", "1:3"),
            ("[{'id':3,'login':'x'}]", "1:-", ""),
        ]
        for (users, post, readers) in steps {
            try mirror.refresh("users", users)
            #expect(try [mirror.rows("post"), mirror.rows("post_readers")] == [post, readers], "after \(users)")
        }
    }

    @Test func takingBackARequiredFieldRejectsWhatIsNestedToo() throws {
        let mirror = try Mirror(
            """
            entities:
              box:
                key: id
                attributes: {id: integer, name: {type: text, required: true}}
                relationships: {toys: {to: toy, many: true, delete: cascade}}
              toy: {key: id, attributes: {id: integer}}
            feeds:
              boxes: {url: b.json, entity: box}
            """)
        try mirror.refresh("boxes", "[{'id':1,'name':'a','toys':[{'id':1}]}]")
        let result = try mirror.refresh("boxes", "[{'id':2,'name':'b','toys':[{'id':3}]},{'id':1,'toys':[{'id':2}]}]")
        #expect(try [mirror.rows("box"), mirror.rows("toy"), "\(result.rejected)"] == ["1:a 2:b", "1 3", "1"])
        #expect(failure { try mirror.refresh("boxes", "[{'id':1}]") }?.code == .rejected)
    }

    @Test func anOlderRecordLosesButWinsOnceItIsAlone() throws {
        let mirror = try Mirror(
            """
            entities:
              item: {key: id, version: v, attributes: {id: integer, v: integer, a: text, b: text}}
            feeds:
              east: {url: e.json, entity: item}
              west: {url: w.json, entity: item}
            """)
        try mirror.refresh("east", "[{'id':1,'v':9,'a':'new'},{'id':1,'v':3,'a':'older'}]")
        try mirror.refresh("west", "[{'id':1,'v':8,'a':'old','b':'old'}]")
        #expect(try mirror.rows("item") == "1:9:new:-")
        try mirror.refresh("east", "[]")
        #expect(try mirror.rows("item") == "1:8:old:old")
    }

    @Test func aStubInAnIncrementalPassErasesNothing() throws {
        let mirror = try Mirror(
            """
            entities:
              post: {key: id, attributes: {id: integer}, relationships: {by: {to: user, orphans: delete}}}
              user: {key: id, attributes: {id: integer, name: text}}
            feeds:
              posts: {url: p.json, entity: post, deleted: gone}
            """)
        try mirror.refresh("posts", "[{'id':1,'by':{'id':7,'name':'Ada'}}]")
        try mirror.refresh("posts", "[{'id':2,'by':{'id':7}}]", coverage: .partial)
        #expect(try mirror.rows("user") == "7:Ada")
        try mirror.refresh("posts", "[{'id':1,'gone':true},{'id':2,'gone':true}]", coverage: .partial)
        #expect(try mirror.rows("user") == "")
    }

    @Test func aNestedRecordInAReplacedListIsStillSent() throws {
        let mirror = try Mirror(
            """
            entities:
              box: {key: id, attributes: {id: integer}, relationships: {toys: {to: toy, many: true, delete: cascade}}}
              toy: {key: id, attributes: {id: integer}}
            feeds:
              boxes: {url: b.json, entity: box}
            """)
        try mirror.refresh("boxes", "[{'id':1,'toys':[{'id':1}]},{'id':1,'toys':[{'id':2}]}]")
        #expect(try [mirror.rows("toy"), mirror.rows("box_toys")] == ["1 2", "1:2"])
        try mirror.refresh("boxes", "[{'id':1,'toys':[{'id':2}]}]")
        #expect(try mirror.rows("toy") == "2")
    }

    @Test func theShrinkGuardWaitsAndIgnoresExpiredRows() throws {
        let mirror = try Mirror(
            """
            entities:
              item: {key: id, attributes: {id: integer, at: timestamp}, expire: {attribute: at, after: 1d}}
            feeds:
              items: {url: i.json, entity: item, shrink_wait: 1h}
            """)
        func items(_ count: Int) -> String {
            "[" + (0..<count).map { "{'id':\($0),'at':'\(Timestamp.format(mirror.now))'}" }.joined(separator: ",") + "]"
        }
        try mirror.refresh("items", items(400))
        #expect(failure { try mirror.refresh("items", items(199)) }?.code == .shrinkGuard)
        mirror.now += 3_600_000_000
        #expect(try mirror.refresh("items", items(199)).entities["item"]?.deleted == 201)
        mirror.now += 90_000_000_000
        #expect(try mirror.refresh("items", "[]").entities["item"]?.deleted == 199)
    }

    @Test func aBoundBrokenFromTheOtherSideIsReported() throws {
        let mirror = try Mirror(
            """
            entities:
              box: {key: id, attributes: {id: integer}, relationships: {toys: {to: toy, many: true, max: 1}}}
              toy: {key: id, attributes: {id: integer}, relationships: {box: {to: box}}}
            feeds:
              toys: {url: t.json, entity: toy}
            """)
        let result = try mirror.refresh("toys", "[{'id':1,'box':{'id':1}},{'id':2,'box':{'id':1}}]")
        #expect(try result.problems.map(\.code) == ["cardinality"] && mirror.rows("toy") == "1:1 2:1")
    }
}
