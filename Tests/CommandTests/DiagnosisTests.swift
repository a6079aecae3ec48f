import Foundation
import SyncdJSONStream
import SyncdTestSupport
import Testing

struct DiagnosisTests {
    private func status(_ member: String, of site: Site) async throws -> String {
        try feedMembers(member, in: await site.run("status", "--json").output).last ?? ""
    }

    @Test func aRejectionLastsUntilItsRecordIsMendedOrGone() async throws {
        let site = try Site(Site.items(options: "incremental: {cursor: rev, param: since}"))
        let steps: [(records: String, force: Bool, exit: Int32, rejected: String)] = [
            (#"[{"id":1,"rev":1},{"id":2,"value":{"few":1}},{"id":3,"value":"many"},{"value":4}]"#, false, 3, "3"),
            (#"[{"id":1,"rev":2},{"value":4}]"#, false, 3, "3"), (#"[{"id":3,"rev":3}]"#, false, 0, "2"),
            (#"[{"id":1,"value":"oodles"}]"#, false, 1, "3"), ("cut", false, 1, "3"), (#"[{"id":1}]"#, true, 0, "0"),
        ]
        for (index, step) in steps.enumerated() {
            site.serve(step.records)
            try await site.start(step.force ? ["refresh", "--force"] : ["refresh"]).finish(status: step.exit)
            #expect(try await status("rejected", of: site) == step.rejected, "step \(index)")
            guard step.records == "cut" else { continue }
            let listed = try await status("rejections", of: site)
            #expect(listed.contains(#""entity":"item","key":{"id":2}"#) && listed.contains("few"), "\(listed)")
            #expect(try await site.run("why", "item", "1").output.contains(#"rejected, at [0].value: "oodles""#))
            #expect(try await !site.run("why", "item", "3").output.contains("rejected"))
        }
    }

    @Test func aRecordThatOnlyTheStoreRejectsLastsToo() async throws {
        let site = try Site(Site.items().replacing("key: id,", with: "key: id, unique: [value],"))
        site.serve(#"[{"id":1,"value":7},{"id":2,"value":7}]"#)
        let problems = try feedMembers("problems", in: await site.run("refresh", "--json", status: 3).output)
        #expect(problems[0].contains(#""key":{"id":"#))
        #expect(try await status("rejections", of: site) == problems[0])
    }

    @Test(arguments: [("value", "map: {value: value}"), ("value", ""), ("tags", "")])
    func driftIsToldOnceUntilTheMemberReturns(member: String, map: String) async throws {
        let site = try Site(
            """
            entities:
              item: {key: id, attributes: {id: integer, value: integer, note: text}, relationships: {tags: {to: item, many: true, inverse: null}}}
            feeds:
              items: {url: UP/items, entity: item, \(map)}
            """)
        let record = #"[{"id":1,"value":5,"tags":[1]}]"#
        let renamed = record.replacing(member, with: "other")
        var counts: [Int] = []
        for body in [renamed, record, renamed, renamed, record] {
            site.serve(body)
            try await site.run("refresh")
            let warnings = try await status("warnings", of: site)
            counts.append(
                warnings.components(separatedBy: "has emptied item.\(member). The nearest member is `other`").count - 1)
            #expect(warnings.components(separatedBy: "no record has").count <= 2, "\(warnings)")
        }
        #expect(counts == [0, 0, 1, 1, 0])
    }

    @Test func aForEachThatOnlyFinds404sHasAWarning() async throws {
        let site = try Site(Site.items() + "  details: {for_each: item, url: 'UP/items/{id}', entity: item}")
        site.serve(Site.rows(2))
        try await site.run("refresh")
        #expect(try await status("warnings", of: site).contains("404"))
        site.serve(#"{"id":1,"value":3}"#, at: "/items/1")
        #expect(try await site.run("fetch", "details").output == #"[{"id":1,"value":3}]"# + "\n")
        try await site.run("refresh")
        #expect(try await status("warnings", of: site) == "[]")
    }

    @Test func fetchShowsTheFirstRowsAndStoresNothing() async throws {
        let site = try Site(
            Site.items(attributes: "name: text", options: "query: {k: {env: KEY}}, paginate: {style: page, param: p}"))
        site.upstream.answer { .json(#"[{"id":"\#(9 - $0.index)", "name":"=\#($0.query["k"] ?? "")"}]"#) }
        let key = ["KEY": "quince"]
        let shown = try await site.run("fetch", "items", "--limit", "2", "--format", "csv", environment: key).output
        #expect(shown == "id,name\n9,'=quince\n8,'=quince\n" && site.upstream.requests.count == 2)
        #expect(
            try await site.run("fetch", "items", "--raw", environment: key).output
                == #"[{"id":"7", "name":"=[secret]"}]"#)
        #expect(try site.files() == ["syncd.yaml"])
        try await site.run("fetch", "items", "--limit", "0", status: 2)
    }

    @Test(arguments: [[], ["--raw"]])
    func fetchKeepsToMaxTime(options: [String]) async throws {
        let site = try Site(Site.items(options: "max_time: 50ms"))
        site.serve(.silence)
        let fetch = try site.start(["fetch", "items"] + options)
        try await fetch.wait { fetch.errors.contains("longer than max_time") }
    }

    @Test func theDaemonTracesFetchesAndSaysWhatItWaitsFor() async throws {
        let site = try Site(
            Site.items(options: "query: {k: {credential: key}}").replacing("retries: 0", with: "retries: 1"))
        try site.directory.write("key", "quince")
        site.serve(Site.rows(1))
        let daemon = try await site.daemon(environment: ["CREDENTIALS_DIRECTORY": site.directory.path])
        #expect(try await site.run("fetch", "items").output == #"[{"id":0,"value":0}]"# + "\n")
        #expect(try await site.run("fetch", "items", "--raw").output == Site.rows(1))
        #expect(try await site.run("refresh", "--verbose").errors.contains("/items?k=[secret] gave 200"))
        #expect(try await status("activity", of: site) == "null")
        site.serve(.json("{}", status: 429, headers: ["Retry-After": "600"]))
        let waiting = try site.start(["refresh", "--verbose"])
        try await waiting.wait { waiting.errors.contains("retrying in 10 min") }
        #expect(try await status("activity", of: site).contains(#""doing":"waiting","until":"2"#))
        daemon.stop()
    }
}
