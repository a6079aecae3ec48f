import Foundation
import SyncdJSONStream
import SyncdTestSupport
import Testing

struct RunsTests {
    private func entries(_ json: String) throws -> [String] {
        guard case .array(let runs)? = try JSONLiteral(parsing: json)["runs"] else { return ["no list"] }
        return runs.map { run in ["name", "status", "count"].compactMap { run[$0]?.scalarText }.joined(separator: " ") }
    }

    @Test func unchangedRunsFoldAndOutlastTheDaemon() async throws {
        let site = try Site()
        #expect(try await entries(site.run("runs", "--json").output) == [])
        site.serve(Site.rows(1))
        let daemon = try await site.daemon()
        for target in ["/_refresh", "/_refresh", "/_refresh?dry_run"] { _ = try site.ask(target, method: "POST") }
        site.serve(.json("{}", status: 500))
        _ = try site.ask("/_refresh", method: "POST")
        let expected = ["items failed 1", "items unchanged 2", "items updated 1"]
        #expect(try entries(site.ask("/_runs?feed=items").text) == expected)
        #expect(try site.ask("/_runs?feed=itmes").status == 404 && daemon.stop() == 0)
        #expect(try await entries(site.run("runs", "--json").output) == expected)
        #expect(try await site.run("runs", "items").output.contains("2 times in a row"))
        #expect(try await site.run("runs", "itmes", status: 2).errors.contains("Did you mean items?"))
    }

    @Test func onlyTheLastTwoHundredAreKept() async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        let daemon = try await site.daemon()
        site.serve(.json("{}", status: 404))
        for _ in 0..<200 { _ = try site.ask("/_refresh", method: "POST") }
        #expect(try entries(site.ask("/_runs").text) == Array(repeating: "items failed 1", count: 200))
        #expect(daemon.stop() == 0)
    }
}
