import Foundation
import SyncdTestSupport
import Testing

/// Runs the examples that open the pages of the configuration, and follows the links of all pages.
struct ReferencePageTests {
    @Test(arguments: [("entities", "film", "2"), ("feeds", "stop", "2"), ("maps", "tag", "2")])
    func theExamplePrintsWhatItSays(page: String, entity: String, rows: String) async throws {
        let reader = try Reader()
        try await reader.follow(Page("docs/\(page).md"))
        #expect(try await reader.site.select("SELECT count(*) FROM \(entity)") == rows)
    }

    @Test func theTokenOfAPageIsSentBack() async throws {
        let page = try Page("docs/paging.md")
        let (site, first) = try (Site(), page.block("json"))
        try site.configure(site.withLocalServer(page.blocks("yaml", count: 2)[0]))
        site.upstream.answer {
            .json($0.query["after"] == nil ? first : #"{"items": [{"id": 3}], "meta": {"next": null, "count": 3}}"#)
        }
        try await site.run("refresh")
        #expect(
            try site.upstream.requests.map(\.target) == ["/tickets", "/tickets" + page.span(startingWith: "?after")])
        #expect(try await site.select("SELECT id FROM ticket") == "1 2 3")
    }

    @Test func theSecondPassSendsTheCursorLessItsLookback() async throws {
        let (site, section) = try (Site(), Page("docs/paging.md").section("Incremental passes"))
        try site.configure(site.withLocalServer(section.block("yaml")))
        site.serve(#"[{"id": 1, "updated_at": "\#(try section.span(startingWith: "2025"))"}]"#, at: "/tickets")
        try await site.run("refresh")
        try await site.run("refresh")
        let since = try section.span(startingWith: "?since=").replacing("?since=", with: "")
        #expect(site.upstream.requests.map { $0.query["since"] } == [nil, since])
    }

    @Test func articlesAreLinkedToTheirIncludedAuthors() async throws {
        let site = try Site()
        try site.configure(site.withLocalServer(Page("docs/maps.md").section("Several kinds of record").block("yaml")))
        site.serve(
            """
            {"links": {"next": null},
             "data": [{"id": "1", "attributes": {"title": "Tides"}, "relationships": {"author": {"data": {"id": "9"}}}}],
             "included": [{"type": "people", "id": "9", "attributes": {"name": "Editor"}}, {"type": "tags", "id": "4"}]}
            """, at: "/articles")
        try await site.run("refresh")
        #expect(try await site.select("SELECT title, author_id FROM article") == "Tides,9")
        #expect(try await site.select("SELECT id, name FROM person") == "9,Editor")
    }

    private func pages() throws -> [String] {
        try FileManager.default.contentsOfDirectory(atPath: projectFile("docs").path).filter { $0.hasSuffix(".md") }
            .map { "docs/" + $0 }
    }

    @Test func theReadmeListsEveryPage() throws {
        let table = try Page("README.md").section("Manual").text
        #expect(try pages().filter { !table.contains("](\($0))") } == [])
    }

    @Test func everyLinkLeadsToAFileAndAHeading() throws {
        for path in try ["README.md"] + pages() {
            let folder = path.hasPrefix("docs/") ? "docs/" : ""
            for link in try projectText(path).matches(of: /\]\(([^):#]*)(?:#([^)]+))?\)/) {
                let target = link.1.isEmpty ? path : folder + link.1
                #expect(FileManager.default.fileExists(atPath: projectFile(target).path), "\(path): \(link.0)")
                guard let anchor = link.2 else { continue }
                let anchors = try projectText(target).split(separator: "\n").filter { $0.hasPrefix("#") }.map {
                    $0.drop { $0 != " " }.dropFirst().lowercased().replacing(" ", with: "-")
                        .filter { $0.isLetter || $0.isNumber || "-_".contains($0) }
                }
                #expect(anchors.contains(String(anchor)), "\(path): \(link.0)")
            }
        }
    }
}
