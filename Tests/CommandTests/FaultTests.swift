import Foundation
import SyncdSQLite
import SyncdTestSupport
import Testing

/// After each fault the cache is one whole snapshot, and the next refresh works.
struct FaultTests {
    private static let size = 2000
    private static let summary = "select value, count(*) from item group by value"

    private func isIntact(_ site: Site) throws -> Bool {
        try Connection(path: site.store, access: .read)
            .integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check") == 1
    }

    /// Kills the command at a random moment within `span`, and gives whether it was still running.
    /// A miss shortens the span, which was measured under whatever load there was then.
    private func kill(_ command: ChildProcess, within span: inout Duration, dice: inout SeededGenerator) -> Bool {
        // A task's sleep can end much later than asked while other tests keep the pool busy.
        usleep(UInt32(span / .microseconds(1) * .random(in: 0...1.1, using: &dice)))
        let wasRunning = command.stop(with: SIGKILL) != 0
        if !wasRunning { span /= 2 }
        return wasRunning
    }

    /// How long the command takes.
    private func time(_ command: ChildProcess) -> Duration { ContinuousClock().measure { command.stop(with: 0) } }

    @Test func killsDuringARefresh() async throws {
        let site = try Site(Site.items().replacing("key: id", with: "key: id, keep_history: forever"))
        var dice = SeededGenerator(seed: 1)
        site.serve(Site.rows(Self.size))
        var span = time(try site.start(["refresh"]))
        var (current, kills) = (0, 0)
        for next in 1...10 {
            site.serve(Site.rows(Self.size + next, value: next))
            if kill(try site.start(["refresh"]), within: &span, dice: &dice) { kills += 1 }
            let found = try await site.select(Self.summary)
            if found == "\(next),\(Self.size + next)" { current = next }
            #expect(found == "\(current),\(Self.size + current)")
        }
        try await site.run("refresh")
        #expect(try await site.select(Self.summary) == "10,\(Self.size + 10)")
        let breaks = """
            select count(*) from (select valid_to, lead(valid_from) over (partition by id order by valid_from) as next
            from item_history) where valid_to is not next
            """
        #expect(try await site.select(breaks) == "0")
        #expect(try await site.select("select count(*) from item_history where value = 10") == "\(Self.size + 10)")
        #expect(try isIntact(site))
        #expect(kills > 0)
    }

    @Test func killsDuringAMigration() async throws {
        let site = try Site()
        var dice = SeededGenerator(seed: 2)
        site.serve(Site.rows(Self.size, value: 7))
        try await site.run("refresh")
        let typed = "select typeof(value), sum(value + 0), count(*) from item group by 1"
        try site.configure(Site.items(attributes: "value: text"))
        var span = time(try site.start(["migrate"]))
        var kills = 0
        for _ in 1...8 {
            let before = try await site.select(typed)
            try site.configure(Site.items(attributes: before.hasPrefix("text") ? "value: integer" : "value: text"))
            if kill(try site.start(["migrate"]), within: &span, dice: &dice) { kills += 1 }
            #expect(
                try await ["text", "integer"].map { "\($0),\(Self.size * 7),\(Self.size)" }.contains(site.select(typed))
            )
        }
        site.serve(Site.rows(Self.size, value: 8))
        try await site.run("refresh")
        #expect(try await site.select(Self.summary) == "8,\(Self.size)")
        #expect(try isIntact(site))
        #expect(kills > 0)
    }

    /// ThreadSanitizer cannot start under a limit on the size of files.
    @Test(.disabled(if: dlsym(nil, "__tsan_init") != nil), arguments: [false, true])
    func aFullDisk(withDaemon: Bool) async throws {
        let site = try Site(Site.items(attributes: "value: integer, name: text"))
        site.serve(Site.rows(10))
        try await site.run("refresh")
        let cramped = shell(#"ulimit -f 200; exec "$@""#)
        let daemon = withDaemon ? try await site.daemon(under: cramped) : nil
        site.serve(Site.rows(6000, value: 1))
        let report = try await site.run("refresh", "--json", status: 1, under: cramped).output
        #expect(try feedMembers("error", in: report).first?.contains("disk_full") == true, "\(report)")
        #expect(try await site.select(Self.summary) == "0,10")
        site.serve(Site.rows(20, value: 2))
        try await site.run("refresh")
        #expect(try await site.select(Self.summary) == "2,20")
        #expect(try isIntact(site) && daemon?.stop() ?? 0 == 0)
    }

    @Test func anOutageAndItsEnd() async throws {
        let site = try Site(Site.items(options: "every: 200ms, error: error, records: data"))
        site.serve(#"{"data": \#(Site.rows(3))}"#)
        let daemon = try await site.daemon()
        site.serve(#"{"error": "down\n<0>forged \u001b[2J"}"#)
        try await daemon.wait { try site.ask("/_health").text.contains("failing") }
        #expect(try site.ask("/_health").status == 503)
        #expect(try site.ask("/_metrics").text.contains(#"syncd_feed_fresh{feed="items"} 0"#))
        #expect(try site.ask("/item?select=count()").text == #"[{"count":3}]"#)
        site.serve(#"{"data": \#(Site.rows(4))}"#)
        try await daemon.wait { daemon.errors.contains("recovered after") }
        #expect(try site.ask("/item?select=count()").text == #"[{"count":4}]"#)
        #expect(
            daemon.errors.contains("forged") && !daemon.errors.contains("\n<0>") && !daemon.errors.contains("\u{1b}"))
    }

    @Test(arguments: [false, true])
    func anOutsideReaderThatHoldsItsSnapshot(withDaemon: Bool) async throws {
        let site = try Site()
        site.serve(Site.rows(100))
        try await site.run("refresh")
        let daemon = withDaemon ? try await site.daemon() : nil
        let outsider = try Connection(path: site.store, access: .read)
        try outsider.execute("BEGIN; SELECT count(*) FROM item")
        for value in 1...2 {
            site.serve(Site.rows(100, value: value))
            try await site.run("refresh")
        }
        try await site.run("backup", site.directory.path + "/copy.db")
        #expect(try outsider.integer("SELECT sum(value) FROM item") == 0)
        #expect(daemon?.stop() ?? 0 == 0)
        try site.configure("store: copy.db\n" + Site.items())
        #expect(try await site.select(Self.summary) == "2,100")
        #expect(try await site.run("refresh").output.contains("unchanged"))
    }

    @Test(arguments: ["newer", "not a syncd store", "is not a syncd", "damaged"])
    func aStoreThatCannotBeUsedIsLeftAsItIs(complaint: String) async throws {
        let site = try Site()
        site.serve(Site.rows(2000))
        let file = URL(filePath: site.store)
        switch complaint {
        case "newer":
            try await site.run("refresh")
            try Connection(path: site.store, access: .write).execute("PRAGMA user_version = 999")
        case "not a syncd store":
            try Connection(path: site.store, access: .create).execute("CREATE TABLE notes (text)")
        case "is not a syncd":
            try site.directory.write("cache.db", String(repeating: "some other file\n", count: 100))
        default:
            try await site.run("refresh")
            let whole = try Data(contentsOf: file)
            try (whole.prefix(100) + Data(repeating: 0xa5, count: whole.count - 100)).write(to: file)
        }
        let before = try Data(contentsOf: file)
        for words in [["refresh"], ["run"], ["query", "item"], ["status"], ["migrate", "--allow-loss"]] {
            let command = try site.start(words)
            try await command.finish(status: 1)
            #expect(command.errors.contains(complaint), "\(words): \(command.errors)")
        }
        #expect(try Data(contentsOf: file) == before)
    }
}
