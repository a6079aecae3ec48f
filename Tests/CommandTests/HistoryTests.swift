import Foundation
import SyncdTestSupport
import Testing

/// Reading and loading the past.
struct HistoryTests {
    private static func shelves(tags: String = "tags: {to: tag, many: true, ordered: true}", tag: String = "tag")
        -> String
    {
        """
        entities:
          shelf: {key: id, keep_history: forever, attributes: {id: integer, name: text}}
          book:
            key: id
            keep_history: forever
            search: [title]
            attributes: {id: integer, title: text}
            relationships: {shelf: {to: shelf}, owner: {to: owner}, \(tags)}
          \(tag):
            key: id
            original_name: tag
            keep_history: forever
            attributes: {id: text}
            relationships: {books: {to: book, many: true}}
          owner: {key: id, attributes: {id: integer}}
          item: {key: id, keep_history: forever, attributes: {id: integer, value: integer}}
        feeds:
          shelves: {url: UP/shelves, entity: shelf}
          books: {url: UP/books, entity: book, map: {tags: {create: true}}}
          items: {url: UP/items, entity: item, auth: {bearer: {env: UNSET}}}
          details: {url: "UP/items/{id}", for_each: item, entity: item}
        """
    }

    private let site: Site

    init() throws { site = try Site(Self.shelves()) }

    /// In the document, `'` stands for `"`.
    @discardableResult
    private func load(_ feed: String, _ document: String, on day: String, status: Int32 = 0) async throws -> String {
        let file = try site.directory.write("past.json", document.replacing("'", with: "\""))
        return try await site.run("refresh", feed, "--from", file, "--as-of", day, status: status).errors
    }

    private func query(_ entity: String, _ parameter: String, at day: String) async throws -> String {
        try await site.run("query", entity, parameter, "--at", day).output.filter { $0 != "\"" && !$0.isNewline }
    }

    /// Commits feed.json, or its removal, to the repository `scraped`.
    private func commit(_ content: String?, on day: String) async throws {
        let change = content.map { "echo '\($0)' > feed.json" } ?? "rm feed.json"
        try await site.runShell(
            """
            git init -q scraped; cd scraped; \(change); git add -A
            GIT_COMMITTER_DATE=\(day)T00:00:00Z git -c user.name=a -c user.email=a@example.com commit -qm Latest
            """)
    }

    @discardableResult
    private func replay(_ path: String = "feed.json", in repository: String = "scraped", status: Int32) async throws
        -> String
    {
        let directory = site.directory.path + "/" + repository
        return try await site.run(
            "replay", "items", "--git", directory, path, status: status, environment: ["PATH": "/usr/bin:/bin"]
        ).errors
    }

    @Test func theManualsExampleGivesWhatItShows() async throws {
        let page = try Page("docs/history.md")
        try site.configure(page.block("yaml"))
        try await site.runShell(page.blocks("sh", count: 2)[0])
        let lines = try page.block("console").split(separator: "\n")
        let commands = lines.filter { $0.hasPrefix("$ ") }.map { $0.dropFirst(2) }
        let shown = try await site.runShell(commands.joined(separator: "\n"))
        #expect(shown == lines.filter { !$0.hasPrefix("$ ") }.joined(separator: "\n"))
    }

    @Test func embedsAndTheirOrderAreAsTheyWereEvenAfterAMigration() async throws {
        try await load("shelves", "[{'id':7,'name':'Hall'}]", on: "2025-01-01")
        try await load("books", "[{'id':1,'shelf':7,'tags':['tin','sea']},{'id':2,'tags':['sea']}]", on: "2025-01-02")
        try await load("books", "[{'id':1,'shelf':7,'tags':['sea','tin']}]", on: "2025-01-03")
        try await load("shelves", "[]", on: "2025-01-04")
        let select = "select=id,shelf(name),tags(id)"
        #expect(try await query("book", select, at: "2025-01-01") == "[]")
        #expect(
            try await query("book", select, at: "2025-01-02T23:59:59.999999Z")
                == "[{id:1,shelf:{name:Hall},tags:[{id:tin},{id:sea}]},{id:2,shelf:null,tags:[{id:sea}]}]")
        #expect(try await query("book", select, at: "-1d") == "[{id:1,shelf:null,tags:[{id:sea},{id:tin}]}]")
        #expect(try await query("book", "id=eq.1", at: "2025-01-03") == "[{id:1,title:null,shelf_id:7,owner_id:null}]")

        // Without the order, the other side comes first in the table of links.
        try site.configure(Self.shelves(tags: "tags: {to: atag, many: true}", tag: "atag"))
        try await site.run("migrate")
        #expect(
            try await query("atag", "select=id,books(id)", at: "2025-01-02")
                == "[{id:sea,books:[{id:1},{id:2}]},{id:tin,books:[{id:1}]}]")
        #expect(try await site.select("SELECT count(*) FROM book_history") == "3")
    }

    @Test func whatIsNotKeptIsRefusedWithTheReason() async throws {
        try await load("books", "[{'id':1}]", on: "2025-01-02")
        for (entity, parameter, time, reason) in [
            ("book", "limit=1", "2025-01-01", "which begins at 2025-01-02T00:00:00.000000Z"),
            ("book", "limit=1", "teatime", "is not a time"),
            ("book", "order=owner(id)", "-1s", "owner keeps no history"),
            ("book", "title=fts.tin", "-1s", "full-text"),
            ("book_history", "limit=1", "-1s", "no history of its own"),
            ("item", "limit=1", "-1s", "has not begun"),
        ] {
            #expect(try await site.run("query", entity, parameter, "--at", time, status: 2).errors.contains(reason))
        }
        #expect(try await site.run("log", "owner", status: 2).errors.contains("owner keeps no history"))
        try await site.run("delete", "book_history", "--all", status: 2)
    }

    @Test func aDurationIsKeptToItsVeryEnd() async throws {
        try site.configure(Site.items().replacing("key: id", with: "key: id, keep_history: 10d"))
        try await load("items", "[{'id':1}]", on: "-30d")
        #expect(try await query("item", "select=id", at: "-10d") == "[{id:1}]")
        try await site.run("query", "item", "--at", "-241h", status: 2)
    }

    @Test func theLinksOfALargeFirstLoadAreKept() async throws {
        let books = (0..<1000).map { "{'id':\($0),'tags':['t\($0 % 3)','sea']}" }
        try await load("books", "[\(books.joined(separator: ","))]", on: "2025-01-01")
        try await load(
            "books", "[\(books.dropFirst().joined(separator: ",")),{'id':0,'tags':['sea']}]", on: "2025-01-02")
        #expect(try await query("book", "select=tags(id)", at: "2025-01-01").hasPrefix("[{tags:[{id:t0},{id:sea}]},"))
        #expect(
            try await query("tag", "select=books(count)", at: "2025-01-02").matches(of: /\d+/).map(\.0) == [
                "1000", "333", "333", "333",
            ])
    }

    @Test func aPastIsLoadedOnlyAfterWhatIsJoinedToIt() async throws {
        try await load("books", "[{'id':1}]", on: "2025-01-02")
        #expect(try await load("shelves", "[{'id':7}]", on: "2025-01-02", status: 2).contains("is not after"))
        #expect(try await load("shelves", "[{'id':7}]", on: "9000-01-01", status: 2).contains("in the future"))
        #expect(try await load("details", "[]", on: "2025-01-05", status: 2).contains("for_each"))
        try await load("items", "[{'id':1}]", on: "2020-01-01")
        #expect(try await site.select("SELECT valid_from FROM item_history") == "2020-01-01T00:00:00.000000Z")

        let daemon = try await site.daemon(synced: false)
        #expect(try await load("shelves", "[{'id':7}]", on: "2025-01-05", status: 1).contains("while a daemon runs"))
        #expect(try site.ask("/_changes?since=0&entity=book").text.contains(#""at":"2025-01-02T00:00:00.000000Z""#))
        #expect(daemon.stop() == 0)
    }

    @Test func aReplayTakesEachCommitOnce() async throws {
        try await commit(Site.rows(200, value: 1), on: "2025-01-01")
        try await commit("<html>", on: "2025-01-02")
        try await commit(Site.rows(1, value: 2), on: "2025-01-04")
        try await commit(Site.rows(1, value: 3), on: "2025-01-03")
        try await commit(nil, on: "2025-01-05")
        #expect(try await replay("other.json", status: 2).contains("no commit"))
        #expect(try await replay(in: "absent", status: 2).contains("is not a git repository"))
        #expect(try await replay(status: 3).matches(of: /is skipped/).count == 2)
        try await replay("./feed.json", status: 0)
        try await commit(Site.rows(1, value: 4), on: "2025-01-06")
        try await replay(status: 0)
        #expect(
            try await site.select("SELECT value || substr(valid_from, 8) FROM item_history WHERE id = 0 ORDER BY 1")
                == "1-01T00:00:00.000000Z 2-04T00:00:00.000000Z 3-04T00:00:00.000001Z 4-06T00:00:00.000000Z")

        try await load("items", "[]", on: "2025-01-08")
        try await commit(Site.rows(1, value: 5), on: "2025-01-07")
        #expect(try await replay(status: 2).contains("goes on to 2025-01-08"))
    }

    @Test func aSavedRefusalDeletesNothing() async throws {
        try site.configure(Site.items(options: "records: all, responses: [{when: {busy: true}, then: retry}]"))
        try await load("items", "{'all':[{'id':1}]}", on: "2025-01-01")
        #expect(try await load("items", "{'busy':true,'all':[]}", on: "2025-01-02", status: 1).contains("rule 1"))
        #expect(try await site.select("SELECT id FROM item") == "1")
    }
}
