import Foundation
import SyncdPosix
import SyncdSQLite
import SyncdTestSupport
import Testing

/// What other programs, the supervisor and the limits of the process do to syncd.
struct SurroundingsTests {
    private static let activator = "/usr/bin/systemd-socket-activate"

    @Test(arguments: ["", "-wal", "-shm"])
    func aDaemonThatLosesAFileExitsAndKeepsWhatItCan(suffix: String) async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        let daemon = try await site.daemon()
        #expect(unlink(site.store + suffix) == 0)
        site.serve(Site.rows(2))
        // The daemon also looks for its files by itself, and so may have gone already.
        if let answer = try? site.ask("/_refresh", method: "POST") { #expect(!answer.text.contains("updated")) }
        try await daemon.finish(status: 1)
        #expect(daemon.errors.contains("cache.db\(suffix) was removed or replaced"))
        #expect(try await site.select("select count(*) from item") == (suffix.isEmpty ? "0" : "1"))
        try await site.run("refresh")
        #expect(try await site.select("select count(*) from item") == "2")
    }

    @Test func reloadFailsUnlessTheDaemonTookTheFile() async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        try await site.run("reload", status: 1)
        let daemon = try await site.daemon()
        for (text, complaint) in [
            ("nonsense: 1\n" + Site.items(), "nonsense"), (Site.items(attributes: "name: text"), "would lose"),
            ("store: other.db\n" + Site.items(), "another store"),
        ] {
            try site.configure(text)
            #expect(try await site.run("reload", status: 2).errors.contains(complaint))
        }
        try site.configure(Site.items(attributes: "value: integer, name: text"))
        try await site.run("reload")
        #expect(try site.ask("/item?select=name").status == 200 && !site.files().contains("other.db"))
        daemon.stop()
    }

    @Test(.enabled(if: access(activator, X_OK) == 0), arguments: ["entities: [", Site.items(attributes: "name: text")])
    func aDaemonThatCannotStartAnswersWhoeverWokeIt(configuration: String) async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        try await site.run("refresh")
        try site.configure(configuration)
        let daemon = try site.start(["run"], under: [Self.activator, "--listen", site.socket])
        try await daemon.wait { daemon.errors.contains("Listening") }
        let answer = try site.ask("/item")
        #expect(answer.status == 503 && answer.text.contains("syncd cannot start"))
        try await daemon.finish(status: 2)
    }

    @Test(.enabled(if: access(activator, X_OK) == 0))
    func aRefreshWakesTheDaemonThatHasTheSecret() async throws {
        let site = try Site(Site.items(options: "auth: {bearer: {env: TOKEN}}"))
        site.serve(Site.rows(1))
        let daemon = try site.start(["run"], under: [Self.activator, "--listen", site.socket, "--setenv", "TOKEN=a"])
        try await daemon.wait { daemon.errors.contains("Listening") }
        try await site.run("refresh")
        #expect(daemon.stop() == 0)
    }

    @Test func idleClientsLeaveRoomForFeedsAndForStatus() async throws {
        let site = try Site(Site.items(options: "every: 100ms"))
        site.serve(Site.rows(1))
        // It would inherit the sockets that libcurl has open for other tests.
        let closing = #"for f in /proc/$$/fd/*; do n=${f##*/}; ((n > 2)) && eval "exec $n>&-"; done; "#
        let daemon = try await site.daemon(under: shell(closing + #"ulimit -n 128; exec "$@""#))
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: site.socket.utf8) }
        let clients = (0..<130).map { _ in
            let client = File(owning: socket(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0), name: "")
            let result = withUnsafePointer(to: &address) {
                $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { connect(client.descriptor, $0, 110) }
            }
            #expect(result == 0)
            return client
        }
        // Connections are accepted in order, so by this answer all the others have been.
        try await daemon.wait { (try? site.ask("/_status").status) == 200 }
        site.serve(Site.rows(2))
        try await daemon.wait { try await site.select("select count(*) from item") == "2" }
        #expect(try await site.run("status").output.contains("fresh"))
        withExtendedLifetime(clients) {}
    }

    @Test(.enabled(if: geteuid() == 0 && access("/usr/bin/setpriv", X_OK) == 0))
    func aUserWhoCannotWriteReadsAStoreThatHasNoWAL() async throws {
        let site = try Site("store: 'a?b%41.db'\n" + Site.items())
        let store = site.directory.path + "/a?b%41.db"
        site.serve(Site.rows(2))
        try await site.run("refresh", under: shell(#"umask 022; exec "$@""#))
        let program = site.directory.path + "/syncd"
        try await ChildProcess("/bin/cp", [ChildProcess.syncd, program]).finish()
        let stranger = shell("shift; exec setpriv --reuid 61001 --regid 61001 --clear-groups \(program) \"$@\"")
        try Connection(path: store, access: .write).execute("SELECT * FROM item")
        #expect(chmod(site.directory.path, 0o755) == 0 && access(store + "-wal", F_OK) != 0)
        #expect(try await site.run("query", "item", "--count", under: stranger).output == "2\n")
        #expect(try await site.run("status", under: stranger).output.contains("fresh"))
        let watcher = try site.start(["watch", "--since", "0"], under: stranger)
        try await watcher.wait { watcher.output.contains("upsert") }
        site.serve(Site.rows(3))
        try await site.run("refresh")
        try await watcher.wait { watcher.output.contains(#""id":2"#) }
    }

    @Test(arguments: [
        ("url: /home/absent/a.json", true), ("url: /srv/absent/a.json", false),
        ("url: UP/items, auth: {bearer: {file: /var/tmp/absent/a}}", true),
    ])
    func aFileThatTheSandboxHidesGetsAHint(options: String, isHidden: Bool) async throws {
        let site = try Site(Site.items().replacing("url: UP/items", with: options))
        let service = try await site.run("refresh", status: 1, environment: ["INVOCATION_ID": "1"])
        #expect(service.errors.contains("sandbox") == isHidden)
        #expect(try await !site.run("refresh", status: 1).errors.contains("sandbox"))
    }

    @Test func argumentsOutlastALibraryThatSetsAVariable() async throws {
        let site = try Site()
        try site.directory.write(
            "shim.c",
            "#include <stdlib.h>\n__attribute__((constructor)) static void set(void) { setenv(\"A\", \"1\", 1); }")
        let library = site.directory.path + "/shim.so"
        try await ChildProcess(
            "/usr/bin/env", ["clang", "-shared", "-fPIC", "-o", library, site.directory.path + "/shim.c"],
            environment: ["PATH": ThisProcess.variable("PATH") ?? ""]
        ).finish()
        try await site.run("check", environment: ["LD_PRELOAD": library])
    }
}
