import Foundation
import SyncdPosix
import SyncdTestSupport
import Testing

struct DaemonTests {
    @Test func oneDaemonHasAStoreAndARestartFetchesNothing() async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        let first = try await site.daemon()
        #expect(try await site.run("run", status: 1).errors.contains("already running"))
        #expect(try FileSystem.status(of: site.socket).map { $0.st_mode & 0o777 } == 0o660)
        first.stop(with: SIGKILL)
        let second = try await site.daemon()
        #expect(try site.ask("/_health").status == 200)
        #expect(second.stop() == 0 && site.upstream.requests.count == 1)
        #expect(try !site.files().contains("syncd.sock"))
    }

    @Test func whatIsAtTheSocketsPathIsLeftAlone() async throws {
        let site = try Site()
        try site.directory.write("syncd.sock", "notes")
        try await site.run("run", status: 1)
        #expect(try String(contentsOfFile: site.socket, encoding: .utf8) == "notes")
        try FileManager.default.removeItem(atPath: site.socket)
        let daemon = try await site.daemon()
        try site.configure("store: other.db\n" + Site.items())
        #expect(try await site.run("run", status: 1).errors.contains("already listening"))
        site.serve(Site.rows(1))
        try await site.run("refresh")
        #expect(try await site.run("query", "item", "--count").output == "1\n", "the command wrote to its own store")
        daemon.stop()
    }

    @Test func aLongSocketPathWorks() async throws {
        let site = try Site("socket: \(String(repeating: "d", count: 120))/s\n" + Site.items())
        site.serve(Site.rows(1))
        let daemon = try site.start(["run"])
        try await daemon.wait { daemon.errors.contains("1 inserted") }
        #expect(try await site.run("refresh").output.contains("unchanged"))
    }

    @Test func reloadKeepsTheOldConfigurationUntilTheNewIsRight() async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        let daemon = try await site.daemon()
        let wrong = ["entities: [", Site.items(attributes: "name: text"), "store: other.db\n" + Site.items()]
        for (earlier, text) in wrong.enumerated() {
            try site.configure(text)
            daemon.send(SIGHUP)
            try await daemon.wait { daemon.errors.ranges(of: "the reload failed").count > earlier }
            #expect(try site.ask("/item").text == #"[{"id":0,"value":0}]"#)
        }
        try site.configure(Site.items(attributes: "value: integer, name: text"))
        #expect(try await site.run("refresh").errors.contains("SIGHUP"))
        daemon.send(SIGHUP)
        try await daemon.wait { try site.ask("/item").text.contains("n0") }
    }

    @Test func aStalledFetchHoldsUpNeitherAReloadNorAStop() async throws {
        let site = try Site(Site.items() + "  stuck: {url: UP/items, entity: item, timeout: 1h}")
        site.serve(.silence)
        site.serve(Site.rows(1), at: "/moved")
        let daemon = try await site.daemon(synced: false)
        try await daemon.wait { site.upstream.requests.count == 2 }
        let text = try String(contentsOfFile: site.config, encoding: .utf8)
        try site.configure(text.replacing("/items", with: "/moved", maxReplacements: 1))
        daemon.send(SIGHUP)
        try await daemon.wait { try feedMembers("state", in: site.ask("/_status").text) == ["fresh", "never"] }
        #expect(daemon.stop() == 0)
        #expect(try await feedMembers("state", in: site.run("status", "--json").output) == ["fresh", "never"])
    }

    @Test func routesRefuseWhatTheyDoNotKnow() async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        let daemon = try await site.daemon()
        for (method, target, status) in [
            ("GET", "/_refresh", 405), ("POST", "/_status", 405), ("POST", "/_refresh?feed=none", 404),
            ("POST", "/_refresh?fed=items", 400), ("POST", "/_refresh?force=perhaps", 400),
            ("POST", "/_delete/item", 400), ("POST", "/_delete/none?id=eq.0", 404),
            ("GET", "/_delete/item?id=eq.0", 405),
        ] {
            #expect(try site.ask(target, method: method).status == status, "\(method) \(target)")
        }
        site.serve(Site.rows(2))
        #expect(try site.ask("/item?id=eq.1", headers: ["Cache-Control": "max-age=600"]).text == "[]")
        #expect(try site.ask("/item?id=eq.1", headers: ["Cache-Control": "max-age=0"]).text != "[]")
        daemon.stop()
    }

    @Test func systemdHearsOfReadinessReloadAndStop() async throws {
        let site = try Site()
        site.serve(Site.rows(1))
        let manager = File(owning: socket(AF_UNIX, Int32(SOCK_DGRAM.rawValue | SOCK_CLOEXEC.rawValue), 0), name: "")
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        let path = site.directory.path + "/notify"
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: path.utf8) }
        _ = withUnsafePointer(to: &address) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { bind(manager.descriptor, $0, 110) }
        }
        let heard = Monitor("")
        try Worker {
            var bytes = [UInt8](repeating: 0, count: 4096)
            while case let count = recv(manager.descriptor, &bytes, bytes.count, 0), count > 0 {
                heard.update { $0 += String(decoding: bytes.prefix(count), as: UTF8.self) + "\n" }
            }
        }
        defer { shutdown(manager.descriptor, Int32(SHUT_RDWR)) }
        let journal = shell(#"JOURNAL_STREAM=$(stat -Lc %d:%i /dev/stderr) exec "$@""#)
        let daemon = try await site.daemon(
            under: journal, environment: ["NOTIFY_SOCKET": path, "WATCHDOG_USEC": "200000"])
        func hear(_ word: String, times: Int = 1) async throws {
            try await daemon.wait { heard.withLock { $0.ranges(of: word).count >= times } }
        }
        try await hear("READY=1")
        try await hear("WATCHDOG=1", times: 2)
        try site.configure("entities: [")
        daemon.send(SIGHUP)
        try await hear("READY=1", times: 2)
        try await hear("STATUS=The last reload failed")
        try site.configure(Site.items())
        try await site.run("migrate")
        try await hear("STATUS=Serving", times: 2)
        #expect(daemon.stop() == 0)
        #expect(
            heard.wait(timeout: .seconds(5)) {
                $0.contains("RELOADING=1\nMONOTONIC_USEC=") && $0.contains("STOPPING=1") ? true : nil
            }
                == true)
        #expect(Set(daemon.errors.split(separator: "\n").map { $0.prefix(3) }) == ["<3>", "<6>"])
        try site.configure("entities: [")
        #expect(try await site.run("run", status: 2, under: journal).errors.hasPrefix("<3>"))
    }

    @Test(.enabled(if: access("/usr/bin/systemd-socket-activate", X_OK) == 0))
    func aPassedSocketIsServedFoundByCommandsAndLeftInPlace() async throws {
        let site = try Site("socket: elsewhere.sock\n" + Site.items())
        site.serve(Site.rows(1))
        let daemon = try await site.daemon(under: ["/usr/bin/systemd-socket-activate", "--listen", site.socket])
        #expect(try await site.run("refresh").output.contains("unchanged"))
        #expect(daemon.stop() == 0)
        #expect(try site.files().filter { $0.hasSuffix(".sock") } == ["syncd.sock"])
    }

    @Test(.enabled(if: geteuid() == 0 && access("/usr/bin/setpriv", X_OK) == 0))
    func usersGetWhatTheirPermissionsAllow() async throws {
        let site = try Site()
        site.serve(Site.rows(2))
        // The build directory may be closed to other users. A copy made by this process could stay open in other
        // tests' children, and then would not run.
        let program = site.directory.path + "/syncd"
        try await ChildProcess("/bin/cp", [ChildProcess.syncd, program]).finish()
        func user(_ id: Int) -> [String] {
            shell("shift; exec setpriv --reuid \(id) --regid 61000 --clear-groups \(program) \"$@\"")
        }
        let (service, member) = (user(61000), user(61001))
        #expect(chown(site.directory.path, 61000, 61000) == 0 && chmod(site.directory.path, 0o750) == 0)
        try await site.run("refresh", under: shell(#"umask 077; exec "$@""#))
        #expect(try await site.run("query", "item", "--count", under: member).output == "2\n")
        try await site.run("refresh", status: 1, under: member)
        try await site.daemon().stop(with: SIGKILL)
        let daemon = try await site.daemon(under: service)
        try await site.run("refresh", under: member)
        #expect(try await site.run("refresh", "--force", status: 1, under: member).errors.contains("only root"))
        try await site.run("delete", "item", "--all", status: 1, under: member)
        try await site.run("migrate", status: 1, under: member)
        #expect(chmod(site.store, 0o600) == 0)
        #expect(try await site.run("query", "item", "--count", under: member).output == "2\n")
        try await site.run("delete", "item", "id=eq.0", under: service)
        try await site.run("refresh", "--force")
        daemon.stop()
    }
}
