import Foundation
import SyncdSQLite
import SyncdTestSupport
import Testing

/// The commands on a store of each format, as the release that introduced it wrote it.
struct StoreFormatTests {
    private let site: Site

    init() throws { site = try Site() }

    /// Gives its configuration.
    @discardableResult
    private func install(format: Int) throws -> String {
        let fixture =
            URL(filePath: #filePath).deletingLastPathComponent().path + "/../LocalStoreTests/Rules/Format\(format)"
        let yaml = try String(contentsOfFile: fixture + "/syncd.yaml", encoding: .utf8)
        try site.directory.copy(fixture + "/cache.db", to: "cache.db")
        try site.configure(yaml)
        return yaml
    }

    @Test func onlyAWriterUpgradesAStoreOfFormatOne() async throws {
        let yaml = try install(format: 1)
        func format() throws -> Int64? {
            try Connection(path: site.store, access: .read).integer("PRAGMA user_version")
        }

        #expect(try await site.run("query", "film", "--count").output == "2\n")
        try await site.run("status")
        try await site.run("why", "film", "b")
        let watch = try site.start(["watch", "--since", "0"])
        try await watch.wait { watch.output.contains(#""at":"#) }
        watch.stop()
        #expect(try await site.run("migrate", "--dry-run").output.contains("upgrade the store to format 2"))
        try site.configure(Site.items())
        try await site.run("migrate", status: 2)
        #expect(try format() == 1)

        try site.configure(yaml)
        try await site.run("migrate")
        #expect(try format() == 2)
    }

    /// Film a has two feeds, b is held, c is denied and d is deleted. On January 3 the cast of a was turned round.
    @Test func aStoreOfFormatTwoOpensWhole() async throws {
        try install(format: 2)
        func films(at day: String) async throws -> String {
            try await site.run("query", "film", "select=id,score,cast(name)", "--at", day).output
                .filter { $0 != "\"" && !$0.isNewline }
        }
        let first = "[{id:a,score:1.5,cast:[{name:Al},{name:Zoe}]},{id:c,score:0.5,cast:[]},{id:d,score:0.5,cast:[]}]"
        #expect(try await films(at: "2025-01-02") == first)
        #expect(
            try await films(at: "2025-01-05")
                == "[{id:a,score:9.25,cast:[{name:Zoe},{name:Al}]},{id:c,score:0.5,cast:[]}]")
        #expect(try await site.run("query", "film", "title=fts.ash", "--count").output == "1\n")
        #expect(try await site.run("log", "film", "d").output.contains("2025-01-03T00:00:00Z  d  deleted"))

        try site.directory.write(
            "studios.json", #"[{"id":1,"code":"N","name":"North"},{"id":2,"code":"S","name":"South"}]"#)
        try site.directory.write("prizes.json", "[]")
        try await site.run("refresh", "studios", "prizes")
        #expect(try await site.select("SELECT id, studio_id, seen < '2025-02' FROM film ORDER BY id") == "a,1,1 b,2,0")
        #expect(try await films(at: "2025-01-02") == first)
    }
}
