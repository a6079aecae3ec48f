import SyncdTestSupport
import Testing

struct InitTests {
    @Test func whatInitPrintsMirrorsTheFeed() async throws {
        let site = try Site()
        site.serve(#"[{"id":1,"user":{"id":5}},{"id":2,"user":{"id":6}}]"#)
        let printed = try await site.run("init", site.upstream.url + "/items", "-H", "Authorization: Bearer abcdef")
        #expect(printed.errors.contains("ITEMS_TOKEN"))
        try site.configure(printed.output)
        try await site.run("refresh", environment: ["ITEMS_TOKEN": "abcdef"])
        site.serve(#"[{"id":2,"user":{"id":6}}]"#)
        try await site.run("refresh", environment: ["ITEMS_TOKEN": "abcdef"])
        #expect(try await site.select("select id from user") == "6")
        try await site.run("init", "ftp://localhost/", status: 2)
    }
}
