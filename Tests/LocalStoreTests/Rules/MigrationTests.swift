import SyncdLocalStore
import SyncdModel
import Testing

struct MigrationTests {
    private static let films =
        "[{'id':1,'year':1995,'tags':[{'id':7},{'id':8}],'studio':5},{'id':2,'year':1995,'studio':6}]"

    private func yaml(
        film: String = "film", id: String = "integer", year: String = "year: integer", more: String = "",
        tags: String = "tags: {to: tag, many: true, ordered: true, orphans: delete}", back: String = "",
        feed: String = "films"
    ) -> String {
        """
        entities:
          \(film):
            key: id
            attributes: {id: \(id), \(year)}
            relationships: {studio: {to: studio}, \(tags)}
            \(more)
          tag: {key: id, attributes: {id: \(id)}, relationships: {\(back)}}
          studio:
            key: id
            attributes: {id: \(id)}
            relationships: {films: {to: \(film), many: true, inverse: studio, delete: cascade}}
        feeds:
          \(feed): {url: f.json, entity: \(film), prune: false}
          studios: {url: s.json, entity: studio}
        """
    }

    /// Film 1 is in the cache, and film 2 is held.
    private func filled() throws -> Mirror {
        let mirror = try Mirror(yaml())
        try mirror.refresh("studios", "[{'id':5}]")
        try mirror.refresh("films", Self.films)
        return mirror
    }

    @Test func renamesKeepRowsLinksAndHeldRows() throws {
        let mirror = try filled()
        let migration = try mirror.configure(
            yaml(
                film: "movie", year: "title: {type: text, default: x}, made: {type: real, original_name: year}",
                more: "original_name: film",
                tags: "labels: {to: tag, many: true, inverse: movies, original_name: tags}",
                back: "movies: {to: movie, many: true, ordered: true}"))
        #expect(migration.steps.contains("rename movie.year to made") && migration.losses.isEmpty)
        try mirror.refresh("studios", "[{'id':5},{'id':6}]")
        #expect(try [mirror.rows("movie"), mirror.rows("tag_movies")] == ["1:x:1995.0:5 2:x:1995.0:6", "7:1 8:1"])
        #expect(try mirror.rows("PRAGMA foreign_key_check") == "")
    }

    @Test func aWiderKeyStillMatchesItsRecords() throws {
        let mirror = try filled()
        let version = try mirror.view().header().version
        try mirror.configure(yaml(id: "text"))
        #expect(try mirror.refresh("films", Self.films).entities.isEmpty)
        try mirror.refresh("studios", "[{'id':'6'}]")
        #expect(try mirror.rows("SELECT typeof(id), * FROM film") == "text:2:1995:6")
        let layout = Layout(mirror.configuration.model)
        #expect(try mirror.view().changes(since: version, entities: nil, limit: 9, layout: layout) == nil)
    }

    @Test func aLossIsRefusedByNameUntilItIsAllowed() throws {
        let changes = [
            (yaml(year: "title: text"), "2 values of film.year"),
            (yaml(year: "year: boolean"), "2 values of film.year"),
            (yaml(tags: ""), "2 links of film.tags"), (yaml(tags: "tags: {to: tag}"), "1 link of film.tags"),
            (yaml(film: "movie"), "2 rows of film"), (yaml(id: "boolean"), "a key does not convert"),
            (yaml(year: "year: integer, title: {type: text, required: true}"), "required field title"),
        ]
        for (changed, loss) in changes {
            let mirror = try filled()
            let refusal = failure { try mirror.configure(changed) }
            #expect(
                refusal?.code == .dataLoss && refusal?.message.contains(loss) == true,
                "\(loss): \(refusal?.message ?? "")")
            #expect(try [mirror.rows("film"), mirror.rows("film_tags")] == ["1:1995:5", "1:7 1:8"])
            try mirror.configure(changed, allowLoss: true)
            #expect(try mirror.refresh("studios", "[]").rejected == 0 && mirror.rows("PRAGMA foreign_key_check") == "")
        }
    }

    @Test func aNewUniqueRuleThatRowsBreakIsALoss() throws {
        let mirror = try filled()
        try mirror.refresh("studios", "[{'id':5},{'id':6}]")
        #expect(
            failure { try mirror.configure(yaml(more: "unique: [year]")) }?.message.contains("1 row of film") == true)
    }

    @Test func anIndexMovesNoVersionAndFetchesNothing() throws {
        let mirror = try filled()
        let version = try mirror.view().header().version
        #expect(try mirror.configure(yaml(more: "indexes: [year]")).steps == ["change the indexes of film"])
        #expect(try mirror.view().header().version == version)
        #expect(try mirror.rows("SELECT count(*) FROM pragma_index_list('film')") == "3")
    }

    @Test(arguments: [
        ("new: {url: b.json, entity: item}", "1"),
        ("new: {url: b.json, entity: item}, more: {url: c.json, entity: item}", "1 2"),
        ("new: {url: b.json, load: [{entity: item}, {entity: note}]}", "1 2"),
    ])
    func aFeedThatIsRenamedAndEditedCarriesOn(feeds: String, rows: String) throws {
        let (item, note) = ("item: {key: id, attributes: {id: integer", "note: {key: id, attributes: {id: integer}}")
        let mirror = try Mirror("entities: {\(item)}}, \(note)}\nfeeds: {old: {url: a.json, entity: item}}")
        try mirror.refresh("old", "[{'id':1},{'id':2}]")
        try mirror.configure("entities: {\(note), \(item), name: text}}}\nfeeds: {\(feeds)}")
        try mirror.refresh("new", "[{'id':1}]")
        #expect(try mirror.rows("SELECT id FROM item") == rows)
    }

    @Test func feedsThatAreRenamedTogetherCarryOn() throws {
        func yaml(_ suffix: String) -> String {
            """
            entities: {item: {key: id, attributes: {id: integer}}}
            feeds:
              each\(suffix): {url: "\(suffix){id}.json", entity: item, for_each: item}
              east\(suffix): {url: e\(suffix).json, entity: item}
              west\(suffix): {url: w\(suffix).json, entity: item}
            """
        }
        let steps = try Mirror(yaml("1")).configure(yaml("2")).steps.filter { !$0.hasPrefix("fetch") }
        #expect(steps == ["each", "east", "west"].map { "rename the feed \($0)1 to \($0)2" })
    }

    @Test(arguments: [
        ("[pg]", "[PG]", false), ("to: b}", "to: c}", false), ("ordered: true", "ordered: false", false),
        ("inverse: null", "inverse: peers", false), ("[pg]", "[pg, r]", true),
        ("relationships: {}", "relationships: {all: {to: a, many: true, inverse: owner}}", true),
    ])
    func followersStartOverWhenKeysOrLinksReadDifferently(old: String, new: String, canFollow: Bool) throws {
        let yaml = """
            entities:
              a:
                key: id
                attributes: {id: {type: enum, values: [pg]}}
                relationships: {owner: {to: b}, peers: {to: a, many: true, ordered: true, inverse: null}}
              b: {key: id, attributes: {id: integer}, relationships: {}}
              c: {key: id, attributes: {id: integer}}
            feeds: {all: {url: a.json, entity: a}}
            """
        let mirror = try Mirror(yaml)
        try mirror.refresh("all", "[{'id':'pg','owner':{'id':5},'peers':['pg']}]")
        let version = try mirror.view().header().version
        try mirror.configure(yaml.replacing(old, with: new), allowLoss: true)
        let layout = Layout(mirror.configuration.model)
        #expect(
            try (mirror.view().changes(since: version, entities: nil, limit: 9, layout: layout) != nil) == canFollow)
    }

    @Test func aRemovedFeedLeavesItsRowsToTheNext() throws {
        let mirror = try filled()
        #expect(try mirror.configure(yaml(feed: "movies")).steps == ["rename the feed films to movies"])
        try mirror.configure(
            yaml(feed: "others").replacing("f.json, entity: film, prune: false", with: "g.json, entity: film"))
        #expect(try [mirror.rows("film"), mirror.rows("tag")] == ["1:1995:5", "7 8"])
        try mirror.refresh("others", "[{'id':1,'year':1996}]")
        #expect(try [mirror.rows("film"), mirror.rows("tag")] == ["1:1996:-", ""])
        try mirror.refresh("others", "[]")
        #expect(try mirror.rows("film") == "")
    }
}
