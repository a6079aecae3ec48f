import Foundation
import SyncdTestSupport
import Testing

struct CommandTests {
    private static let zoo = """
        entities:
          pen:
            key: id
            attributes: {id: text}
            relationships: {animals: {to: animal, many: true, inverse: pen, delete: RULE}}
          animal: {key: id, attributes: {id: text}, relationships: {pen: {to: pen}}}
        feeds:
          animals: {url: UP/animals, entity: animal, every: 1h}
          pens: {url: UP/pens, entity: pen, every: 1h}
        """

    private func zoo(rule: String) throws -> Site {
        let site = try Site(Self.zoo.replacingOccurrences(of: "RULE", with: rule))
        site.serve(#"[{"id": "cat", "pen": "north"}]"#, at: "/animals")
        site.serve(#"[{"id": "north"}]"#, at: "/pens")
        return site
    }

    @Test func nothingIsCreatedBeforeTheFirstRefresh() async throws {
        let site = try Site()
        let scratch = try TemporaryDirectory()
        site.serve(Site.rows(2))
        #expect(try await site.run("query", "item").output == "[]\n")
        #expect(try await site.select("select count(*) from item") == "0")
        #expect(try await feedMembers("state", in: site.run("status", "--json").output) == ["never"])
        let report = try await site.run("refresh", "--dry-run", environment: ["TMPDIR": scratch.path]).output
        #expect(report.contains("item: 2 inserted"))
        try await site.run("check")
        try await site.run("migrate", "--dry-run", environment: ["TMPDIR": scratch.path])
        try await site.run("query", "item", "valeu=eq.1", status: 2)
        try await site.run("refresh", "itmes", status: 2)
        try await site.run("delete", "item", status: 2)
        try await site.run("backup", site.directory.path + "/copy.db", status: 1)
        #expect(try site.files() + FileManager.default.contentsOfDirectory(atPath: scratch.path) == ["syncd.yaml"])
    }

    @Test(arguments: [false, true])
    func exitStatusTellsHowARefreshWent(withDaemon: Bool) async throws {
        let site = try Site(Site.items(options: "every: 1h, on_reject: clear"))
        site.serve(Site.rows(2))
        let daemon = withDaemon ? try await site.daemon() : nil
        try await site.run("refresh")
        site.serve(Site.rows(3))
        #expect(try await site.run("refresh", "--dry-run").output.contains("1 inserted"))
        #expect(try await site.run("query", "item", "--count", "offset=9").output == "2\n")
        site.serve(#"[{"id": 0, "value": "many"}]"#)
        #expect(try await site.run("refresh", status: 3).errors.contains("[0].value"))
        site.serve(.json("{}", status: 500))
        #expect(try await feedMembers("status", in: site.run("refresh", "--json", status: 1).output) == ["failed"])
        #expect(try await site.run("status").output.contains("500"))
        #expect(try await site.run("refresh", "itmes", status: 2).errors.contains("Did you mean items?"))
        #expect(daemon?.stop() ?? 0 == 0)
    }

    @Test(arguments: [false, true])
    func reportsDescribeTheEndOfARefreshOfSeveralFeeds(withDaemon: Bool) async throws {
        let site = try zoo(rule: "cascade")
        let daemon = withDaemon ? try await site.daemon() : nil
        #expect(try await feedMembers("held", in: site.run("refresh", "--json").output) == ["0", "0"])
        site.serve("[]", at: "/pens")
        #expect(try await feedMembers("held", in: site.run("refresh", "--json").output) == ["1", "0"])
        #expect(try await site.run("why", "animal", "cat").output.contains("north"))
        #expect(daemon?.stop() ?? 0 == 0)
    }

    @Test func feedsThatDisagreeMergeInTheOrderOfTheFile() async throws {
        let site = try Site(Site.items() + "  later: {url: UP/later, entity: item}")
        site.serve(.json(Site.rows(1, value: 1)).delayed(by: .milliseconds(200)))
        site.serve(Site.rows(1, value: 2), at: "/later")
        try await site.run("refresh")
        #expect(try await site.select("select value from item") == "2")
    }

    @Test(arguments: [false, true])
    func deleteObeysTheRules(withDaemon: Bool) async throws {
        let site = try zoo(rule: "deny")
        let daemon = withDaemon ? try await site.daemon() : nil
        try await site.run("refresh")
        try await site.run("delete", "pen", "--all", status: 1)
        try await site.run("delete", "animal", status: 2)
        #expect(try await site.run("delete", "animal", "id=eq.cat").output == "animal: 1 deleted\n")
        #expect(try await site.run("delete", "pen", "--all", "--json").output.contains(#""deleted":1"#))
        #expect(daemon?.stop() ?? 0 == 0)
    }

    @Test(arguments: [false, true])
    func aLossyModelWaitsForConsent(withDaemon: Bool) async throws {
        let site = try Site()
        site.serve(Site.rows(2, value: 5))
        let daemon = withDaemon ? try await site.daemon() : nil
        try await site.run("refresh")
        try site.configure(Site.items(attributes: "name: text"))
        #expect(try await site.run("migrate", status: 2).errors.contains("value"))
        #expect(try await site.run("migrate", "--dry-run").output.contains("would lose"))
        let behind = try await site.run("query", "item", "limit=1")
        #expect(behind.output == #"[{"id":0,"value":5}]"# + "\n" && behind.errors.contains("syncd migrate"))
        try await site.run("migrate", "--allow-loss")
        try await site.run("refresh")
        #expect(try await site.select("select * from item") == "0,n0 1,n1")
        #expect(daemon?.stop() ?? 0 == 0)
    }

    @Test func writersQueueBeforeTheyFetch() async throws {
        let site = try Site()
        site.serve(.silence)
        let first = try site.start(["refresh"])
        try await first.wait { site.upstream.requests.count == 1 }
        site.serve(Site.rows(1))
        let second = try site.start(["refresh"])
        try await second.wait { second.errors.contains("waiting") }
        #expect(site.upstream.requests.count == 1)
        first.stop(with: SIGKILL)
        #expect(try await second.finish().contains("1 inserted"))
    }

    @Test func aSocketIsAllThatCommandsNeed() async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        let daemon = try await site.daemon()
        try FileManager.default.removeItem(atPath: site.config)
        for (line, word) in [
            ("query item", #""id":0"#), ("query item --count", "1"), ("status", "fresh"), ("why item 0", "items"),
            ("schema", "item (key id)"), ("refresh", "unchanged"), ("delete item --all", "1 deleted"),
        ] {
            let words = line.split(separator: " ").map(String.init)
            let command = try ChildProcess(ChildProcess.syncd, words, environment: ["SYNCD_SOCKET": site.socket])
            #expect(try await command.finish().contains(word), "\(line)")
        }
        daemon.stop()
        #expect(try await site.run("status", "--socket", site.socket, status: 1).errors.contains(site.socket))
    }

    @Test func tableFitsItsWindowAndShowsControlCharacters() async throws {
        let site = try Site(Site.items(attributes: "name: text, value: integer"))
        site.serve(
            #"[{"id":1,"name":"日本語のとても長い名前","value":100},{"id":2,"name":"a\u001b[2J\n"},{"id":3,"name":"e\u0301","value":7}]"#
        )
        try await site.run("refresh")
        #expect(
            try await site.run("query", "item", "--format=table", environment: ["COLUMNS": "25"]).output == """
                id  name            value
                --  --------------  -----
                 1  日本語のとて…     100
                 2  a\\u001b[2J\\n
                 3  e\u{301}                   7

                """)
    }

    @Test(.enabled(if: access("/usr/bin/script", X_OK) == 0))
    func aTerminalGetsProgressATableAndNoRawControls() async throws {
        let site = try Site(Site.items(attributes: "name: text"))
        let terminal = shell(#"exec script -qec "$*" /dev/null"#)
        site.serve(.silence)
        let stalled = try site.start(["refresh"], under: terminal)
        try await stalled.wait { stalled.output.contains("items: 0 pages") }
        stalled.stop(with: SIGKILL)
        site.serve(.json(#"[{"id":1,"name":"\u001b\u009bé"}]"#).delayed(by: .milliseconds(300)))
        #expect(try await !site.run("refresh").errors.contains("page"))
        #expect(try await site.run("query", "item", under: terminal).output.hasPrefix("id  name"))
        #expect(try await site.run("query", "item", "--format=csv", under: terminal).output.contains(#"\u001b\u009bé"#))
        #expect(try await site.run("query", "item", "--format=csv").output.contains("\u{1b}\u{9b}é"))
    }

    @Test func aClosedPipeEndsACommandQuietly() async throws {
        let site = try Site()
        site.serve(Site.rows(10_000))
        try await site.run("refresh")
        let piped = shell(#"set -o pipefail; "$@" | head -c 1"#)
        for words in [["query", "item"], ["watch", "--since", "0"]] {
            let command = try site.start(words, under: piped)
            #expect(try await command.finish().count == 1 && command.errors == "")
        }
        #expect(try await site.run("query", "item", status: 1, under: shell(#""$@" >/dev/full"#)).errors != "")
    }

    @Test(arguments: [false, true])
    func watchMissesNothingAcrossARestart(bySocket: Bool) async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        var daemon = try await site.daemon()
        let watch = try site.start(["watch", "item", "--since", "0"] + (bySocket ? ["--socket", site.socket] : []))
        try await watch.wait { watch.output.contains(#""id":0"#) }
        daemon.stop()
        site.serve(Site.rows(2))
        try await site.run("refresh")
        daemon = try await site.daemon()
        try await watch.wait { watch.output.contains(#""id":1"#) }
        #expect(watch.stop() == 0 && watch.output.split(separator: "\n").count == 2 && watch.errors.contains("--since"))
        daemon.stop()
    }

    @Test func aPassWhosePagesShiftedIsMadeAgainOnce() async throws {
        let site = try Site(Site.items(options: "incremental: {cursor: value, param: since}"))
        site.upstream.answer { request in
            let records = #"[{"id": 1, "value": \#(request.index / 2)}]"#
            return .json(records, headers: request.query["p"] == nil ? ["Link": "<?p=2>; rel=next"] : [:])
        }
        for _ in 0..<5 { try await site.run("refresh") }
        let firsts = site.upstream.requests.filter { $0.query["p"] == nil }
        #expect(firsts.map { $0.query["since"] } == [nil, nil, "1", "1", "3"])
    }

    @Test func aRemovedFeedsRowsAreWarnedOf() async throws {
        let site = try zoo(rule: "nullify")
        try await site.run("refresh")
        let feeds = Self.zoo.replacing("RULE", with: "nullify").split(separator: "\n").dropLast()
        try site.configure(feeds.joined(separator: "\n"))
        #expect(try await site.run("refresh").errors.contains("the feed pens is gone"))
        #expect(try await site.run("refresh").errors.isEmpty)
    }

    @Test func schemaShowsAnExpiryExactly() async throws {
        let site = try Site(
            "entities: {log: {key: at, attributes: {at: timestamp}, expire: {attribute: at, after: 60h}}}")
        #expect(try await site.run("schema").output.hasPrefix("log (key at; expires 60h after at)"))
    }

    @Test func schemaShowsInverses() async throws {
        let site = try zoo(rule: "deny")
        #expect(try await site.run("schema").output.contains("pen  to one pen, inverse animals, delete nullify"))
        let diagram = try await site.run("schema", "--format", "mermaid").output
        #expect(diagram.hasSuffix(#""pen" |o--o{ "animal" : "animals / pen""# + "\n"))
        try site.configure(Self.zoo.replacing("RULE", with: "deny").replacing("{key: id,", with: "{key: [pen, id],"))
        #expect(try await site.run("schema", "--format", "mermaid").output.contains(#""pen" ||--o{ "animal""#))
    }

    @Test(arguments: [("skip", ["[0].value", "[1].value"]), ("fail", ["[0].value"])])
    func aRefreshThatRejectionsFailListsThem(rule: String, paths: [String]) async throws {
        let site = try Site(Site.items(options: "on_reject: \(rule), auth: {bearer: {env: KEY}}"))
        site.serve(#"[{"id": 1, "value": "hunter2"}, {"id": 2, "value": "b"}]"#)
        let report = try await site.run("refresh", "--json", status: 1, environment: ["KEY": "hunter2"]).output
        #expect(try feedMembers("rejected", in: report) == ["\(paths.count)"] && !report.contains("hunter2"))
        #expect(report.matches(of: /"path":"([^"]*)"/).map { String($0.1) } == paths)
    }
}
