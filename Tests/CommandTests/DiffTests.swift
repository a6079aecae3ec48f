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

    @Test func aChangedListIsToldOnTheRowThatStatesIt() async throws {
        let site = try Site(
            """
            entities:
              item:
                key: id
                attributes: {id: integer}
                relationships:
                  tags: {to: tag, many: true, ordered: true}
                  steps: {to: step, many: true, ordered: true}
              tag: {key: name, attributes: {name: text}, relationships: {items: {to: item, many: true}}}
              step: {key: id, attributes: {id: integer}, relationships: {item: {to: item}}}
            feeds:
              items: {url: UP/items, entity: item, map: {tags: {create: true}, steps: {create: true}}}
            """)
        site.serve(
            #"[{"id":1,"tags":["a","b"]},{"id":2,"tags":["a","b","c"]},{"id":3,"steps":[1,2]},{"id":4,"tags":["a"]}]"#)
        try await site.run("refresh")
        site.serve(
            #"[{"id":1,"tags":["b","c"]},{"id":2,"tags":["c","a","b"]},{"id":3,"steps":[2,1]},{"id":5,"tags":["a"]}]"#)
        let lines = try await site.run("refresh", "--dry-run", "--diff").output.split(separator: "\n").dropFirst()
        #expect(
            lines.sorted() == [
                "  item 1  tags: added c, removed a", "  item 2  tags: reordered", "  item 3  steps: reordered",
                "  item 4  deleted  tags: removed a  (unlisted)", "  item 5  inserted  tags: added a",
            ])
        let links =
            #""changes":{},"links":{"tags":{"added":[{"name":"c"}],"removed":[{"name":"a"}],"reordered":false}}"#
        #expect(try await site.run("refresh", "--dry-run", "--diff", "--json").output.contains(links))
    }

    @Test func aVerboseReportFromTheDaemonHasNoDiff() async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        let daemon = try await site.daemon()
        #expect(try await feedMembers("diff", in: site.run("refresh", "--verbose", "--json").output) == ["absent"])
        daemon.stop()
    }

    @Test(arguments: [
        ("for_each: {values: [a]}, query: {v: '{value}'}", "[a]", "[a, b]"),
        (
            "windows: {from: 2024-01-01, to: 2024-01-01, step: 1d}, query: {v: '{$from}'}", "to: 2024-01-01",
            "to: 2024-01-02"
        ),
    ])
    func aDryRunHasThePartsThatTheDaemonHasNotLoaded(options: String, old: String, new: String) async throws {
        let site = try Site(Site.items(options: options))
        site.serve(Site.rows(1))
        let daemon = try await site.daemon()
        try site.configure(Site.items(options: options.replacing(old, with: new)))
        #expect(try await site.run("refresh", "--dry-run").output.contains("of 2 parts"))
        #expect(try await site.run("refresh").errors.contains("has not loaded"))
        daemon.stop()
    }
}
