import Glibc
import SyncdLocalStore
import SyncdModel
import SyncdSQLite
import Testing

struct GraphRuleTests {
    private func staff(rule: String) throws -> Mirror {
        try Mirror(
            """
            entities:
              person:
                key: id
                attributes: {id: integer, name: text}
                search: [name]
                relationships:
                  boss: {to: person}
                  reports: {to: person, many: true, inverse: boss, delete: \(rule)}
            feeds:
              staff: {url: s.json, entity: person, max_shrink: 100%}
            """)
    }

    private func chain(_ ids: some Sequence<Int>) -> String {
        "[" + ids.map { "{'id':\($0),'name':'n\($0)','boss':\($0 == 0 ? "null" : "\($0 - 1)")}" }.joined(separator: ",")
            + "]"
    }

    @Test func aDeepChainIsHeldAndComesBack() throws {
        let mirror = try staff(rule: "cascade")
        try mirror.refresh("staff", chain(0..<5000))
        let gone = try mirror.refresh("staff", chain(1..<5000))
        #expect(gone.entities["person"] == Counts(deleted: 5000) && gone.held == 4999)
        #expect(try mirror.why(0, .integer(7)).contains("its boss waits for person 6"))
        #expect(try mirror.why(0, .integer(4999)).contains("waits for person 0, which no feed sends"))
        #expect(try mirror.refresh("staff", chain(0..<5000)).entities["person"] == Counts(inserted: 5000))
        #expect(try mirror.rows("SELECT count(*) FROM \"_search:person\" WHERE _name MATCH 'n77'") == "1")
    }

    @Test func oneSurvivorDeniesAWholeChain() throws {
        let mirror = try staff(rule: "deny")
        try mirror.refresh("staff", chain(0..<300))
        #expect(try mirror.refresh("staff", chain([299])).denied == 299)
        #expect(failure { try mirror.delete("person", where: "id < 5") }?.code == .denied)
        #expect(try mirror.refresh("staff", "[]").entities["person"] == Counts(deleted: 300))
    }

    @Test func aDenyBelowACascadeKeepsItsRoot() throws {
        let mirror = try Mirror(
            """
            entities:
              shop: {key: id, attributes: {id: integer}, relationships: {tills: {to: till, many: true, delete: cascade}}}
              till: {key: id, attributes: {id: integer}, relationships: {sales: {to: sale, many: true, delete: deny}}}
              sale: {key: id, attributes: {id: integer}, relationships: {till: {to: till}}}
            feeds:
              shops: {url: a.json, entity: shop}
              sales: {url: b.json, entity: sale}
            """)
        try mirror.refresh("shops", "[{'id':1,'tills':[{'id':1},{'id':2}]}]")
        try mirror.refresh("sales", "[{'id':1,'till':1}]")
        #expect(try mirror.refresh("shops", "[]").denied == 1 && mirror.rows("shop_tills") == "1:1 1:2")
        #expect(try mirror.why(0, .integer(1)).contains("till 1, whose sales has `delete: deny` and leads to sale 1"))
        try mirror.refresh("sales", "[]")
        #expect(try [mirror.rows("shop"), mirror.rows("till")] == ["", ""])
    }

    @Test func noActionKeepsADeletedKeyButNoKeyThatWasNeverThere() throws {
        let mirror = try staff(rule: "no_action")
        try mirror.refresh("staff", chain([0, 1, 5]))
        try mirror.refresh("staff", chain([1, 5]))
        #expect(try mirror.rows("SELECT id, boss_id FROM person") == "1:0 5:-")
        try mirror.refresh("staff", "[{'id':1}]")
        #expect(try mirror.rows("SELECT id, boss_id FROM person") == "1:-")
    }

    @Test func aBatchDeleteOutdatesTheFeedAndAFetchUnderWay() throws {
        let mirror = try staff(rule: "cascade")
        try mirror.refresh("staff", chain(0..<4))
        let basis = try mirror.store.basis(for: "staff")
        #expect(try mirror.delete("person", where: "id = 2")["person"] == Counts(deleted: 2))
        #expect(try mirror.store.feedRecords().map { "\($0.rows) \($0.isOutdated)" } == ["2 true"])
        #expect(
            failure { _ = try mirror.store.merge(Spool(directory: "/tmp"), basis: basis, now: 0) }?.code
                == .modelChanged)
        #expect(try mirror.refresh("staff", chain(0..<4)).entities["person"] == Counts(inserted: 2))
    }

    @Test func aBatchDeleteFollowsARowThatWouldHaveBeenHeld() throws {
        let mirror = try Mirror(
            """
            entities:
              tag: {key: id, attributes: {id: integer}}
              project:
                key: id
                attributes: {id: integer}
                relationships:
                  labels: {to: label, many: true, inverse: project}
                  pins: {to: label, many: true, inverse: pinners, delete: cascade}
              label:
                key: [project, id]
                attributes: {id: integer}
                relationships:
                  project: {to: project}
                  pinners: {to: project, many: true}
                  tags: {to: tag, many: true, delete: cascade}
            feeds:
              tags: {url: t.json, entity: tag}
              projects: {url: p.json, entity: project}
              labels: {url: l.json, entity: label}
            """)
        try mirror.refresh("tags", "[{'id':1},{'id':2}]")
        try mirror.refresh("projects", "[{'id':1},{'id':2}]")
        try mirror.refresh(
            "labels", "[{'project':1,'id':1,'pinners':[2],'tags':[1]},{'project':2,'id':1,'pinners':[1],'tags':[2]}]")
        try mirror.delete("project", where: "1")
        #expect(try mirror.rows("tag") == "" && mirror.store.standing(of: "labels").held == 0)
    }

    @Test func aParentGoesThoughTheRecordsOfItsForEachNestIt() throws {
        let mirror = try Mirror(
            """
            entities:
              org: {key: id, attributes: {id: integer}, relationships: {repos: {to: repo, many: true, orphans: delete}}}
              repo: {key: id, attributes: {id: integer}}
              issue: {key: id, attributes: {id: integer}, relationships: {repo: {to: repo}}}
            feeds:
              orgs: {url: o.json, entity: org}
              issues: {for_each: repo, url: "http://localhost/{id}", entity: issue}
            """)
        try mirror.refresh("orgs", "[{'id':1,'repos':[{'id':2}]}]")
        try mirror.refresh("issues", "[{'id':3,'repo':{'id':2}}]")
        try mirror.refresh("orgs", "[{'id':1,'repos':[]}]")
        #expect(try mirror.rows("repo") == "")
    }

    @Test func aStoreThatWasRemovedIsNotWrittenTo() throws {
        let mirror = try staff(rule: "cascade")
        try mirror.refresh("staff", chain(0..<2))
        unlink(mirror.store.path)
        #expect(failure { try mirror.refresh("staff", chain(0..<3)) }?.message.contains("removed or replaced") == true)
    }

    @Test func linksOutlastAnOutsideVacuum() throws {
        let mirror = try staff(rule: "cascade")
        try mirror.refresh("staff", "[{'id':8},{'id':9},{'id':0},{'id':1,'boss':0}]")
        try mirror.refresh("staff", chain(0..<2))
        let before = try mirror.rows("SELECT rowid, id FROM person")
        try Connection(path: mirror.store.path, access: .write).execute("VACUUM")
        #expect(try mirror.rows("SELECT rowid, id FROM person") == before)
    }

    @Test func eachParentKeepsItsOwnList() throws {
        let mirror = try Mirror(
            """
            entities:
              repo: {key: id, attributes: {id: integer, stars: integer}}
              topic: {key: id, attributes: {id: integer}}
            feeds:
              repos: {url: r.json, entity: repo}
              topics: {for_each: repo, url: "http://localhost/{id}", entity: topic}
              details: {for_each: repo, url: "http://localhost/{id}", entity: repo}
            """)
        func topics(_ first: Mirror.Pass, _ second: Mirror.Pass) throws -> String {
            try mirror.refresh("topics") { $0?.values[0] == .integer(1) ? first : second }
            return try mirror.rows("topic")
        }
        let unchanged = Mirror.Pass(pages: [], coverage: .partial)
        try mirror.refresh("repos", "[{'id':1},{'id':2}]")
        #expect(try topics(.init(pages: ["[{'id':1},{'id':2}]"]), .init(pages: ["[{'id':2},{'id':3}]"])) == "1 2 3")
        #expect(try topics(.init(pages: ["[]"]), unchanged) == "2 3")
        let shifted = Mirror.Pass(pages: ["[{'id':2}]", "[{'id':2}]"])
        #expect(try [topics(unchanged, shifted), topics(unchanged, shifted)] == ["2 3", "2"])

        try mirror.refresh("details") { .init(pages: ["{'id':\($0?.values[0] == .integer(1) ? 1 : 2),'stars':5}"]) }
        try mirror.refresh("repos", "[{'id':1}]")
        #expect(try mirror.rows("repo") == "1:5" && mirror.store.standing(of: "details").held == 0)
        #expect(try topics(unchanged, unchanged) == "")
    }

    @Test func parentsThatShareARowAreAskedInFullAndOneThatGoesTripsNoGuard() throws {
        let mirror = try Mirror(
            """
            entities:
              team: {key: id, attributes: {id: integer}, relationships: {users: {to: user, many: true, delete: cascade}}}
              user: {key: id, attributes: {id: integer, a: text, b: text}, relationships: {team: {to: team}}}
            feeds:
              teams: {url: t.json, entity: team}
              users: {for_each: team, url: "http://localhost/{id}", entity: user, map: {team: $parent.id}}
            """)
        func refresh(_ lists: [Int64: String]) throws {
            try mirror.refresh("users") { parent in
                let list = lists.first { parent?.values[0] == .integer($0.key) }?.value
                return .init(pages: list.map { [$0] } ?? [], coverage: list == nil ? .partial : .complete)
            }
        }
        let many = "[" + (100..<300).map { "{'id':\($0)}" }.joined(separator: ",") + "]"
        try mirror.refresh("teams", "[{'id':1},{'id':2},{'id':3}]")
        try refresh([1: "[{'id':1,'a':'x'}]", 2: "[]", 3: many])
        try refresh([2: "[{'id':1,'b':'y'}]"])
        #expect(try mirror.rows("SELECT a, b FROM user WHERE id = 1") == "x:y")
        #expect(try mirror.validators(of: "users").count { $0.isEmpty } == 2)
        try mirror.refresh("teams", "[{'id':1},{'id':2}]")
        try refresh([:])
        #expect(try mirror.store.feedRecords().map(\.rows) == [2, 1])
    }

    @Test func followersPageThroughChangesUntilTheHistoryEnds() throws {
        let mirror = try staff(rule: "cascade")
        let layout = Layout(mirror.configuration.model)
        func follow(from start: Version?) throws -> [String]? {
            var (seen, since) = ([String](), start)
            while let page = try mirror.view().changes(since: since, entities: nil, limit: 2, layout: layout) {
                seen += page.changes.map { if case .delete(_, let cause) = $0.operation { cause } else { "upsert" } }
                since = Version(page.version.description)
                if !page.hasMore { return seen.sorted() }
            }
            return nil
        }
        try mirror.refresh("staff", chain(0..<6))
        let version = try mirror.view().header().version
        try mirror.refresh("staff", chain([0, 1, 2, 4, 5]))
        #expect(try follow(from: version) == ["cascade", "cascade", "unlisted", "upsert"])
        mirror.now += 8 * 86_400_000_000
        try mirror.refresh("staff", chain([0, 1, 2, 4, 5]))
        #expect(try follow(from: version) == nil)
        #expect(try follow(from: nil) == ["upsert", "upsert", "upsert"])
    }
}
