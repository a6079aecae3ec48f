import SyncdLocalStore
import SyncdModel
import Testing

struct HeldRowTests {
    /// Sales, their buyers and those buyers' lands, with a feed of sales and one more.
    private func market(beside feed: String, sale: String = "") throws -> Mirror {
        try Mirror(
            """
            entities:
              land:
                key: id
                attributes: {id: integer}
                relationships: {buyers: {to: buyer, many: true, inverse: land, delete: cascade}}
              buyer:
                key: id
                attributes: {id: integer}
                relationships: {land: {to: land}, sales: {to: sale, many: true, inverse: buyer, delete: cascade}}
              sale: {key: id, attributes: {id: integer, \(sale)}, relationships: {buyer: {to: buyer}}}
            feeds:
              sales: {url: s.json, entity: sale}
              \(feed)
            """)
    }

    @Test func aRowEntersOnceWhatIsNestedInItCan() throws {
        let mirror = try market(beside: "lands: {url: l.json, entity: land}")
        #expect(try mirror.refresh("sales", "[{'id':1,'buyer':{'id':2,'land':3}}]").held == 1)
        try mirror.refresh("lands", "[{'id':3}]")
        #expect(try [mirror.rows("sale"), mirror.rows("buyer")] == ["1:2", "2:3"])
    }

    @Test(arguments: [["sales", "buyers"], ["buyers", "sales"]])
    func whyGoesDownToTheAbsentRow(order: [String]) throws {
        let mirror = try market(beside: "buyers: {url: b.json, entity: buyer}")
        for feed in order {
            try mirror.refresh(feed, feed == "sales" ? "[{'id':1,'buyer':{'id':2,'land':3}}]" : "[{'id':2}]")
        }
        #expect(try [mirror.rows("sale"), mirror.rows("buyer")] == ["", ""])
        let chain = "sale 1 is held: its buyer waits for buyer 2, whose land waits for land 3, which no feed sends"
        #expect(try mirror.why(2, .integer(1)).hasPrefix(chain))
    }

    @Test func aRecordInAHeldRowHoldsARowWhenWhatItNamesGoes() throws {
        let mirror = try market(
            beside: "buyers: {url: b.json, entity: buyer}\n  lands: {url: l.json, entity: land}",
            sale: "total: {type: integer, required: true}")
        try mirror.refresh("lands", "[{'id':3}]")
        try mirror.refresh("buyers", "[{'id':2}]")
        try mirror.refresh("sales", "[{'id':1,'buyer':{'id':2,'land':3}}]")
        #expect(try mirror.rows("buyer") == "2:-")
        try mirror.refresh("lands", "[]")
        #expect(try mirror.rows("buyer") == "")
    }

    @Test func aRowEntersOnceAnotherFeedStopsHoldingWhatIsNestedInIt() throws {
        let mirror = try market(beside: "buyers: {url: b.json, entity: buyer}")
        try mirror.refresh("buyers", "[{'id':2,'land':3}]")
        #expect(try mirror.refresh("sales", "[{'id':1,'buyer':{'id':2}}]").held == 1)
        try mirror.refresh("buyers", "[]")
        #expect(try [mirror.rows("sale"), mirror.rows("buyer")] == ["1:2", "2:-"])
    }

    @Test(arguments: ["[%,{'id':2,'guests':[{'id':7,'trips':[1]}]}]", "[{'id':2,'guests':[{'id':7,'trips':[1]}]},%]"])
    func aLinkThatComesOnlyInAHeldRowMeetsNoNeed(trips: String) throws {
        let mirror = try Mirror(
            """
            entities:
              user:
                key: id
                attributes: {id: integer}
                relationships: {trips: {to: trip, many: true, inverse: driver, delete: cascade}}
              trip:
                key: id
                attributes: {id: integer}
                relationships: {driver: {to: user, required: true}, guests: {to: user, many: true, inverse: null}}
            feeds:
              users: {url: u.json, entity: user}
              trips: {url: t.json, entity: trip}
            """)
        try mirror.refresh("users", "[{'id':7}]")
        let report = try mirror.refresh("trips", trips.replacing("%", with: "{'id':1}"))
        #expect(try mirror.rows("trip") == "")
        #expect(report.held == 2)
    }

    @Test func aRowThatLeavesAndReturnsInOneRefreshIsStillOneThatWasUnlisted() throws {
        let mirror = try Mirror(
            """
            entities:
              firm:
                key: id
                attributes: {id: integer}
                relationships: {users: {to: user, many: true, inverse: firm, delete: cascade}}
              team: {key: id, attributes: {id: integer}, relationships: {users: {to: user, many: true, inverse: team}}}
              user: {key: id, attributes: {id: integer}, relationships: {team: {to: team}, firm: {to: firm}}}
            feeds:
              teams: {url: t.json, entity: team}
              users: {url: u.json, entity: user}
            """)
        try mirror.refresh("teams", "[{'id':3,'users':[{'id':2,'firm':9}]}]")
        #expect(try mirror.refresh("users", "[{'id':2,'team':{'id':3}}]").held == 1)
        // The team takes along the record that held the user, who then sends the team.
        try mirror.refresh("teams", "[]")
        #expect(try [mirror.rows("team"), mirror.rows("user")] == ["3", "2:3:-"])
        try mirror.refresh("users", "[]")
        #expect(try mirror.rows("team") == "")
    }

    private func teams(delete rule: String, required: Bool) throws -> Mirror {
        try Mirror(
            """
            entities:
              team:
                key: id
                unique: [name]
                attributes: {id: integer, name: text}
                relationships: {users: {to: user, many: true, inverse: team, delete: \(rule)}}
              user:
                key: id
                unique: [login]
                attributes: {id: integer, login: text}
                relationships: {team: {to: team, required: \(required)}}
            feeds:
              users: {url: u.json, entity: user}
              teams: {url: t.json, entity: team, map: {users: {by: login}}}
              archive: {url: a.json, entity: team}
            """)
    }

    @Test func aReferenceByAUniqueValueFindsAHeldRow() throws {
        let mirror = try teams(delete: "cascade", required: true)
        #expect(try mirror.refresh("users", "[{'id':1,'login':'a'},{'id':2,'login':'b'}]").held == 2)
        try mirror.refresh("teams", "[{'id':7,'users':['a']}]")
        #expect(try mirror.rows("user") == "1:a:7")
    }

    @Test func aDeniedRowWithATakenValueIsHeldOnceNothingKeepsIt() throws {
        let mirror = try teams(delete: "deny", required: false)
        try mirror.refresh("users", "[{'id':1,'team':1}]")
        try mirror.refresh("archive", "[{'id':1,'name':'a'}]")
        try mirror.refresh("teams", "[{'id':1,'name':'b'},{'id':2,'name':'a'}]")
        try mirror.refresh("teams", "[{'id':2,'name':'a'}]")
        try mirror.refresh("users", "[{'id':1,'team':1},{'id':2}]")
        #expect(try mirror.rows("team") == "1:a 2:a" && mirror.store.standing(of: "archive").denied == 1)
        try mirror.refresh("users", "[]")
        #expect(try mirror.rows("team") == "2:a" && mirror.store.standing(of: "archive").held == 1)
    }

    @Test func aRowOfTwoFeedsCanNameItsOwnNewValue() throws {
        let mirror = try Mirror(
            """
            entities:
              user:
                key: id
                unique: [login]
                attributes: {id: integer, login: text}
                relationships: {boss: {to: user}, staff: {to: user, many: true, inverse: boss, delete: cascade}}
            feeds:
              users: {url: u.json, entity: user, map: {boss: {by: login}}}
              others: {url: o.json, entity: user}
            """)
        try mirror.refresh("others", "[{'id':1,'login':'a'}]")
        try mirror.refresh("users", "[{'id':1,'login':'b','boss':'b'}]")
        #expect(try mirror.rows("user") == "1:b:1")
    }
}
