import Foundation
import SyncdTestSupport
import Testing

struct DerivedTests {
    @Test(arguments: [
        ("boolean", "value", "true"), ("boolean", "value - 5", "false"), ("integer", "value / 2.0", "2"),
        ("real", "value || '.5'", "5.5"), ("date", "at", #""2024-01-01""#),
        ("timestamp", "datetime(at, '+1 hour')", #""2024-01-01T11:00:00.000000Z""#),
        ("boolean", "iif(value, 'Yes', NULL)", "true"), ("integer", "value || 'e3'", "5000"),
        (#"enum, values: [Low, "O'High"]"#, "iif(value, ' o''high', 'other')", #""O'High""#),
        ("timestamp", "iif(value, '2025-03-04T10:00:00+0130', NULL)", #""2025-03-04T08:30:00.000000Z""#),
        ("timestamp", "iif(value, '2025-03-04t10:00:00,5-01', NULL)", #""2025-03-04T11:00:00.500000Z""#),
        ("date", "iif(value, '2025-03-04 10:00 +0100', NULL)", #""2025-03-04""#),
        ("date", "iif(value, '2025-03-04', NULL)", #""2025-03-04""#),
        ("timestamp", "coalesce(at, 'now')", #""2024-01-01T10:00:00.123456Z""#),
    ])
    func aValueTakesItsDeclaredType(type: String, expression: String, served: String) async throws {
        let site = try Site(
            Site.items(attributes: #"value: integer, at: timestamp, x: {type: \#(type), derived: "\#(expression)"}"#))
        site.serve(#"[{"id": 1, "value": 5, "at": "2024-01-01T10:00:00.123456Z"}, {"id": 2}]"#)
        try await site.run("refresh")
        let found = try await site.run("query", "item", "select=id,x", "x=eq." + served.filter { $0 != "\"" })
        #expect(found.output.filter { !$0.isNewline } == #"[{"id":1,"x":\#(served)}]"#)
    }

    @Test func jsonStaysOnOneLine() async throws {
        let site = try Site(Site.items(attributes: "body: text, doc: {type: json, derived: body}"))
        site.serve(#"[{"id": 1, "body": "[\n1\n]"}]"#)
        try await site.run("refresh")
        #expect(try await site.run("query", "item", "select=doc", "--format", "ndjson").output == "{\"doc\":[1]}\n")
    }

    @Test func anExpressionThatFailsNamesItsAttributeAndRow() async throws {
        let derived = #"s: text, ok: {type: text, derived: upper(s)}, a: {type: integer, derived: "s ->> 'a'"}"#
        let site = try Site(Site.items(attributes: derived))
        let complaint = "the derived attribute item.a fails for the row 2: malformed JSON"
        let (good, bad) = (
            #"[{"id": 1, "s": "{}"}, {"id": 2, "s": "{}"}]"#, #"[{"id": 1, "s": "{}"}, {"id": 2, "s": ""}]"#
        )
        // As a new row, as a changed one, and in a migration.
        for (body, status) in [(bad, Int32(1)), (good, 0), (bad, 1)] {
            site.serve(body)
            #expect(try await site.run("refresh", status: status).errors.contains(complaint) == (status == 1))
        }
        try site.configure(Site.items(attributes: "s: text"))
        try await site.run("refresh")
        try site.configure(Site.items(attributes: derived))
        #expect(try await site.run("migrate", status: 1).errors.contains(complaint))
    }

    @Test func anyBytesAreServedAsValidText() async throws {
        let site = try Site(
            Site.items(
                attributes: """
                    cut: {type: text, derived: "CAST(x'61c3' AS TEXT)"}, raw: {type: text, derived: "x'ff00'"}
                    """))
        site.serve(Site.rows(1))
        try await site.run("refresh")
        // Decoding the output would mend it, so it is compared in hexadecimal.
        func hex(_ text: String) -> String { text.utf8.map { String(format: "%02x", $0) }.joined() }
        for (select, format, expected) in [
            ("*", "ndjson", #"{"id":0,"cut":"a\#u{FFFD}","raw":"\\xff00"}"#),
            ("cut.max()", "ndjson", #"{"max":"a\#u{FFFD}"}"#), ("cut,raw", "csv", "a\u{FFFD},\\xff00"),
        ] {
            let dump = try await site.run(
                "query", "item", "select=" + select, "--format", format, under: shell(#""$@" | od -An -v -tx1"#))
            #expect(dump.output.filter(\.isHexDigit).contains(hex(expected)), "\(select)")
        }
    }
}
