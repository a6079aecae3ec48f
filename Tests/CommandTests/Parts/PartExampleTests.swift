import Foundation
import SyncdPosix
import SyncdTestSupport
import Testing

/// Runs the files in config/ that have parts, with only the server's address changed.
struct PartExampleTests {
    private func example(_ name: String) throws -> Site {
        try Site(try projectText("config/" + name).replacing(/https:\/\/[a-z.-]+\//, with: "UP/"))
    }

    /// The paths that a refresh asks for, sorted.
    private func refresh(_ site: Site, status: Int32 = 0) async throws -> [String] {
        let before = site.upstream.requests.count
        try await site.run("refresh", status: status, environment: ["GITHUB_TOKEN": "t0ken"])
        return site.upstream.requests[before...].map(\.path).sorted()
    }

    @Test func anOrganisationCostsWhatChangedAndSurvivesOneRepository() async throws {
        let site = try example("github-organization.yaml")
        let (engine, wiki) = ("/repos/acme/engine", "/repos/acme/wiki")
        func issues(edited day: Int) -> String {
            """
            [{"id": 11, "number": 1, "state": "open", "comments": 1, "updated_at": "2025-03-01T00:00:00Z"},
             {"id": 12, "number": 2, "state": "open", "comments": 0, "updated_at": "2025-03-0\(day)T00:00:00Z",
              "pull_request": {"url": "\(site.upstream.url)\(engine)/pulls/2"}}]
            """
        }
        let repositories = """
            [{"id": 1, "full_name": "acme/engine", "archived": false},
             {"id": 2, "full_name": "acme/wiki", "archived": false}]
            """
        site.serve(repositories, at: "/orgs/ORGANISATION/repos")
        site.serve(issues(edited: 1), at: engine + "/issues")
        site.serve(.json("{}", status: 410), at: wiki + "/issues")
        site.serve(#"[{"id": 7, "user": {"login": "ada"}}]"#, at: engine + "/issues/1/comments")
        site.serve(#"[{"id": 8, "state": "COMMENTED"}]"#, at: engine + "/pulls/2/reviews")
        #expect(try await refresh(site, status: 3).count == 5)
        #expect(try await site.select("SELECT author, issue_id FROM comment") == "ada,11")

        site.serve("[]", at: wiki + "/issues")
        let lists = ["/orgs/ORGANISATION/repos", engine + "/issues", wiki + "/issues"]
        #expect(try await refresh(site) == lists)
        site.serve(issues(edited: 2), at: engine + "/issues")
        site.serve(#"[{"id": 8, "state": "APPROVED"}]"#, at: engine + "/pulls/2/reviews")
        #expect(try await refresh(site) == (lists + [engine + "/pulls/2/reviews"]).sorted())
        #expect(try await site.select("SELECT state, issue_id FROM review") == "APPROVED,12")
    }

    @Test func onlyTheMonthsThatAreNotOverAreAskedForAgain() async throws {
        let site = try example("prices.yaml")
        site.upstream.answer { .json(#"{"bars": [{"date": "\#($0.query["start"] ?? "")", "close": 1.5}]}"#) }
        let first = try await refresh(site)
        #expect(first.count >= 36 && first.count.isMultiple(of: 3))
        #expect(try await site.select("SELECT count(*) FROM price") == "\(first.count)")
        #expect(site.upstream.requests.contains { $0.target == "/v1/history/ACME?start=2024-02-01&end=2024-02-29" })
        #expect([3, 6].contains(try await refresh(site).count))
        #expect(try await site.select("SELECT count(*) FROM price WHERE day = '2024-01-01'") == "3")
    }

    @Test func aTreeOfCommentsComesAndGoesInOneRefresh() async throws {
        let site = try example("hacker-news.yaml")
        site.serve("[1, 2]", at: "/v0/topstories.json")
        for (id, kids) in [1: [4, 3], 2: [], 3: [5], 4: [], 5: [6], 6: []] as [Int: [Int]] {
            site.serve(#"{"id": \#(id), "time": 1700000000, "kids": \#(kids)}"#, at: "/v0/item/\(id).json")
        }
        #expect(try await refresh(site).count == 7)
        #expect(try await site.select("SELECT id FROM item WHERE time IS NOT NULL ORDER BY id") == "1 2 3 4 5 6")
        site.serve("[2]", at: "/v0/topstories.json")
        _ = try await refresh(site)
        #expect(try await site.select("SELECT id FROM item") == "2")
    }
}
