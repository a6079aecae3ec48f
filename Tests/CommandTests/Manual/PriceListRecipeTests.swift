import Foundation
import SyncdJSONStream
import SyncdPosix
import SyncdTestSupport
import Testing

/// Follows the CSV recipe of docs/recipes.md, and then does syncd's side of the recipes that read its store. It needs
/// none of their tools.
struct PriceListRecipeTests {
    private let reader: Reader
    private let page: Page
    private var site: Site { reader.site }

    init() async throws {
        (reader, page) = try (Reader(), Page("docs/recipes.md"))
        try await reader.follow(page.section("A CSV export with history"))
    }

    @Test func eachExportLeavesItsVersions() async throws {
        #expect(
            try await site.select("SELECT item_no, price, valid_to IS NULL FROM item_history ORDER BY 1, valid_from")
                == "A-100,4.2,0 A-100,4.6,1 A-200,18.5,0 A-200,19.9,1 A-300,31,0 A-400,6.75,1")
    }

    @Test func theQueryForDatasetteRunsInAnotherSQLite() async throws {
        let section = try page.section("Reading from Datasette")
        try site.directory.write("query.sql", section.block("sql"))
        let daemon = try await site.daemon()
        let rows = try await site.runShell("sqlite3 -readonly -header -separator , cache.db < query.sql")
        #expect(try rows == section.block("text"))
        #expect(daemon.stop() == 0)
    }

    @Test func thePipesToDuckDBCarryEveryVersion() async throws {
        let section = try page.section("Reading from DuckDB")
        let table = try section.block("text").split(separator: "\n").dropFirst()
        for pipe in try section.blocks("sh", count: 2) {
            let lines = try await site.runShell("duckdb() { cat; }\n" + pipe).split(separator: "\n")
            let rows = try lines.map { try JSONLiteral(parsing: String($0)) }
            let ranges = Dictionary(grouping: rows) { $0["item_no"]?.scalarText ?? "" }.map { item, versions in
                let prices = versions.compactMap { Double($0["price"]?.scalarText ?? "") }
                return "\(item),\(prices.min() ?? 0),\(prices.max() ?? 0)"
            }
            #expect(rows.count == 6 && ranges.sorted() == table.map(String.init))
        }
    }

    @Test func theListenerAnswersTheRequestOfAGrafanaPanel() async throws {
        let address = try "127.0.0.1:\(TCPAddress(loopbackPort: 0).listen().port)"
        let section = try page.section("Reading from Grafana").replacing("127.0.0.1:8080", with: address)
        try site.configure(String(contentsOfFile: site.config, encoding: .utf8) + section.block("yaml"))
        try await reader.follow(section)

        let url = try section.span(startingWith: "http://\(address)/")
            .replacing("${__from:date:iso}", with: "2025-01-15T00:00:00.000Z")
            .replacing("${__to:date:iso}", with: "2025-02-15T00:00:00.000Z")
        #expect(
            try await site.runShell("curl -sS -H \"Authorization: Bearer $(cat reader.token)\" '\(url)'")
                == #"[{"valid_from":"2025-02-01T00:00:00.000000Z","price":4.6}]"#)
        #expect(try await site.runShell("curl -sS -o /dev/null -w '%{http_code}' '\(url)'") == "401")
        #expect(reader.daemon?.stop() == 0)
    }
}
