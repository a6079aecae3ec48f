import Foundation
import SyncdJSONStream
import SyncdTestSupport
import Testing

struct DiffTests {
    @Test(arguments: [false, true])
    func eachFeedHasTheRowsThatItWouldChange(throughDaemon: Bool) async throws {
        let site = try Site(
            "history: 0\n" + Site.items(attributes: "value: integer, name: text")
                + "  more: {url: UP/more, entity: item}")
        site.serve(#"[{"id": 1, "value": 1}, {"id": 2, "value": 2}, {"id": 3, "value": 3}]"#)
        site.serve("[]", at: "/more")
        try await site.run("refresh")
        let daemon = throughDaemon ? try await site.daemon() : nil
        site.serve(#"[{"id": 1, "value": 1}, {"id": 2, "value": 20}]"#)
        site.serve(#"[{"id": 4, "name": "a\n\u001b[2J"}]"#, at: "/more")
        let expected = [
            #"[{"entity":"item","op":"update","key":{"id":2},"changes":{"value":[2,20]}},"#
                + #"{"entity":"item","op":"delete","key":{"id":3},"changes":{"value":[3,null]},"cause":"unlisted"}]"#,
            #"[{"entity":"item","op":"insert","key":{"id":4},"changes":{"name":[null,"a\n\u001b[2J"]}}]"#,
        ]
        #expect(
            try await feedMembers("diff", in: site.run("refresh", "--dry-run", "--diff", "--json").output) == expected)
        let text = try await site.run("refresh", "--dry-run", "--diff").output
        #expect(text.contains("item 2  value: 2 → 20") && text.contains("(unlisted)") && !text.contains("\u{1b}"))
        #expect(try await site.select("select sum(value) from item") == "6")
        try await site.run("refresh", "--diff", status: 2)
        daemon?.stop()
    }
}
