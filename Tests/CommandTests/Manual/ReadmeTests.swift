import Foundation
import SyncdTestSupport
import Testing

/// Runs the commands of README.md against a loopback server. Those of its first block are steps of .ci/run.
struct ReadmeTests {
    private let site: Site
    private let page: Page
    private let commands: [String]

    init() throws {
        site = try Site()
        page = try Page("README.md")
        commands = try page.blocks("sh", count: 3)
    }

    @Test func theFirstCommandsAreStepsOfCI() throws {
        let steps = try projectText(".ci/run").matches(of: /(?m)^step (\S+)/).map(\.1)
        for line in commands[0].split(separator: "\n") { #expect(steps.contains(line.prefix { $0 != " " })) }
    }

    @Test func aRealFeedIsMirroredAndServed() async throws {
        try site.serveQuakes()
        try FileManager.default.createDirectory(
            atPath: site.directory.path + "/.build", withIntermediateDirectories: true)
        try FileManager.default.createSymbolicLink(
            atPath: site.directory.path + "/.build/release", withDestinationPath: Bundle.main.bundlePath)
        // With `exec`, the daemon is the process that the test stops.
        let script = site.withLocalServer(commands[1]).replacing("\nsyncd run", with: "\nexec syncd run")
        let shell = try site.startShell(script, path: "/usr/bin:/bin")
        try await shell.wait { (try? site.ask("/_health"))?.status == 200 }
        #expect(
            shell.output.filter { !$0.isNewline }.hasSuffix(
                #"[{"mag":6.1,"place":"120 km E of Miyako, Japan"},{"mag":5.7,"place":"Kermadec Islands region"},"#
                    + #"{"mag":5.3,"place":"41 km W of Ovalle, Chile"}]"#))
        #expect(try site.files().contains("cache.db"))
        #expect(shell.stop() == 0)
    }

    @Test func theConfigurationIsReadByCurlAndSQLite() async throws {
        try site.configure(site.withLocalServer(page.block("yaml")))
        site.serve(
            """
            {"data": [{"id": 1, "name": "Northlight", "films": [
              {"id": "a", "title": "Old", "year": 1999}, {"id": "b", "title": "New", "year": 2000}]}]}
            """, at: "/studios")
        let daemon = try await site.daemon()
        let output = try await site.runShell(commands[2])
        #expect(output.filter { !$0.isNewline } == #"[{"title":"New","studio":{"name":"Northlight"}}]"# + "2")
        #expect(daemon.stop() == 0)
    }
}
