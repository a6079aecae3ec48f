import Foundation
import SyncdJSONStream
import SyncdTestSupport
import Testing

/// Follows docs/operations.md with the packaged configuration, in a directory that stands for the machine.
final class OperationsPageTests {
    private let site: Site
    private let page: Page
    private var daemon: ChildProcess?

    init() throws {
        site = try Site()
        page = try Page("docs/operations.md")
        try site.serveQuakes()
        try site.configure(configuration())
    }

    private func configuration() throws -> String {
        try relocated(site.withLocalServer(projectText("systemd/syncd.yaml")))
    }

    private func relocated(_ text: String) -> String {
        text.replacing("/etc/syncd/syncd.yaml", with: site.config).replacing("/run/syncd.sock", with: site.socket)
            .replacing("/var/lib/syncd/cache.db", with: site.store).replacing("/var/backups", with: site.directory.path)
    }

    /// Gives what each command printed. The test plays systemd, and leaves out what only root can do.
    @discardableResult
    private func follow(_ block: some StringProtocol) async throws -> [String] {
        var outputs: [String] = []
        for line in String(block).split(separator: "\n") {
            let command = String(line).replacing(/^sudo |\s+#.*| -o syncd -g syncd/, with: "")
            let words = relocated(command).split(separator: " ")
            switch words.first {
            case "make", "sudoedit", "usermod": continue
            case "systemctl" where command == "systemctl stop syncd.socket syncd.service": daemon?.stop()
            case "systemctl" where ["systemctl start syncd", "systemctl enable --now syncd"].contains(command):
                daemon = try await site.daemon()
            default:
                // The tests may run as root, on a machine with a real syncd.
                try #require(["syncd", "rm", "install"].contains(words.first), "no stand-in for \(command)")
                try #require(
                    words.allSatisfy { !$0.contains("/") || $0.hasPrefix(site.directory.path + "/") },
                    "an unknown path in \(command)")
                outputs.append(try await site.runShell(relocated(command)))
            }
        }
        return outputs
    }

    private func quakeCount() async throws -> String { try await site.select("SELECT count(*) FROM quake") }

    @Test func noBlockIsLeftOut() throws {
        #expect(page.text.matches(of: /(?m)^```(\w+)/).map(\.1) == ["sh", "json", "ini", "yaml", "sh", "sh", "sh"])
    }

    @Test func installingEndsWithAFreshFeed() async throws {
        let outputs = try await follow(page.section("Install").block("sh"))
        try #require(outputs.count == 2)
        #expect(outputs[0].hasSuffix("is valid: 1 entity, 1 feed"))
        #expect(outputs[1].contains(/quakes +fresh +10\b/))
    }

    @Test func theReportHasTheMembersOfARealOne() async throws {
        let example = try JSONLiteral(parsing: page.section("The refresh report").block("json"))
        try site.serveQuakes { $0.replacing(#""mag": 3.2"#, with: #""mag": "strong""#) }
        let report = try await site.run("refresh", "--json", status: 3).output
        #expect(try JSONLiteral(parsing: report).shape == example.shape)
        for name in ["name", "status", "rejected"] {
            #expect(try feedMembers(name, in: report) == feedMembers(name, in: example.description))
        }
    }

    @Test func theCredentialReachesTheServer() async throws {
        let secrets = try page.section("Secrets")
        let name = try #require(secrets.block("ini").firstMatch(of: /^\[Service\]\nLoadCredential=(\w+):\//)).1
        try site.directory.write(String(name), "t0ken\n")
        try site.configure(configuration() + "    " + secrets.block("yaml"))
        try await site.run("refresh", environment: ["CREDENTIALS_DIRECTORY": site.directory.path])
        #expect(site.upstream.requests.map { $0.headers["authorization"] } == ["Bearer t0ken"])
    }

    @Test func aBackupIsRestored() async throws {
        let blocks = try page.section("Backup").blocks("sh", count: 2)
        daemon = try await site.daemon()
        try await follow(blocks[0])
        try site.serveQuakes { _ in #"{"features": []}"# }
        try await site.run("refresh")
        #expect(try await quakeCount() == "0")
        // A crash leaves the log of that refresh, which must not be replayed on the copy.
        daemon?.stop(with: SIGKILL)
        try site.serveQuakes { _ in "down" }

        try await follow(blocks[1])
        #expect(try site.ask("/quake?select=count()").text.contains(#""count":10"#))
    }

    @Test func aLossIsShownAndThenAllowed() async throws {
        let lines = try page.section("Model changes").block("sh").split(separator: "\n")
        try #require(lines.count == 2)
        daemon = try await site.daemon()
        try site.configure(configuration().replacing(/place: text, | +place: properties.place\n/, with: ""))

        #expect(try await follow(lines[0]).joined().contains(/would lose: .*place/))
        #expect(try site.ask("/quake?select=place").status == 200)
        #expect(try await follow(lines[1]).joined().contains(/lost: .*place/))
        #expect(try site.ask("/quake?select=place").status == 400)
        #expect(try await quakeCount() == "10")
    }
}
