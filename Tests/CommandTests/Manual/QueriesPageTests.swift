import Foundation
import SyncdJSONStream
import SyncdTestSupport
import Testing

/// Runs the blocks of docs/queries.md beside config/films.yaml. scripts/check-clients runs those in Python and
/// JavaScript.
struct QueriesPageTests {
    private let site: Site
    private let page: Page

    init() throws {
        site = try Site()
        page = try Page("docs/queries.md")
        try FileManager.default.createDirectory(
            atPath: site.directory.path + "/config", withIntermediateDirectories: true)
        for path in ["config/films.yaml", "config/samples"] {
            try site.directory.copy(projectFile(path).path, to: path)
        }
        // Where `Site.ask` looks for the daemon.
        try FileManager.default.createSymbolicLink(atPath: site.socket, withDestinationPath: "config/films.sock")
    }

    private func startDaemon() async throws -> ChildProcess {
        let daemon = try site.startShell("exec " + page.span(startingWith: "syncd run"))
        try await daemon.wait { (try? site.ask("/_health"))?.status == 200 }
        return daemon
    }

    @Test func theCommandAndCurlGiveWhatThePageSays() async throws {
        let daemon = try await startDaemon()
        let answer = try page.section("One query, four ways").span(startingWith: "[")
        for block in try page.blocks("sh", count: 2) {
            #expect(try await site.runShell(block).filter { !$0.isNewline } == answer, "\(block)")
        }
        #expect(daemon.stop() == 0)
    }

    @Test func theURLGivesTheCharactersOfOneStudio() async throws {
        let daemon = try await startDaemon()
        let answer = try JSONLiteral(parsing: site.ask(page.block("")).text)
        #expect(answer == (try JSONLiteral(parsing: #"[{"name":"Ember"},{"name":"Wick"}]"#)))
        #expect(daemon.stop() == 0)
    }

    @Test func eachFormatIsServed() async throws {
        let daemon = try await startDaemon()
        let types = try page.section("Formats").spans.filter { $0.contains("/") }
        #expect(types.count == 6)
        for type in types {
            let response = try site.ask("/film?limit=1", headers: ["Accept": type])
            #expect(response.status == 200, "\(type)")
            #expect(response.headers["Content-Type"]?.hasPrefix(type == "*/*" ? "application/json" : type) == true)
        }
        #expect(daemon.stop() == 0)
    }

    @Test func theChangesAreThoseOfARealAnswer() async throws {
        let daemon = try await startDaemon()
        let section = try page.section("Following changes")
        let version = try #require(site.ask("/film").headers["Syncd-Version"])
        // Northlight leaves the feed, and Kelp joins another film.
        try site.directory.write(
            "config/samples/studios.json",
            """
            {"data": [{"id": 1, "attributes": {"name": "Paper Lantern"}, "releases": [
              {"slug": "tin-tide-3", "cast": [{"name": "Kelp", "design": {"species": "otter"}}]}]}]}
            """)
        _ = try site.ask("/_refresh", method: "POST")
        let target = try section.span(startingWith: "/_changes").replacing("VERSION", with: version)
        let answer = try JSONLiteral(parsing: site.ask(target).text)
        let example = try JSONLiteral(parsing: section.block("json"))

        #expect(example.members.map(\.name).sorted() == answer.members.map(\.name).sorted())
        for change in try #require(example["changes"]).items {
            let real = answer["changes"]?.items.first { $0["key"] == change["key"] }
            #expect(real?.shape == change.shape, "\(answer)")
            #expect(real?.members.filter { $0.name != "at" } == change.members.filter { $0.name != "at" })
        }
        #expect(daemon.stop() == 0)
    }
}
