import Foundation
import SyncdTestSupport
import Testing

@testable import SyncdConfiguration

struct FileTests {
    @Test func pathsAreRelativeToTheFile() throws {
        let plain = try load(entity(""))
        #expect([plain.storePath, plain.socketPath] == ["/srv/mirror/cache.db", "/srv/mirror/syncd.sock"])
        #expect(plain.socketMode == 0o660 && plain.setup.history == .seconds(7 * 86400))
        let own = try load(
            entity("") + "\nstore: ./my data/../a.db\nsocket: /run/a.sock\nsocket_mode: 0600\nhistory: 1.5h")
        #expect([own.storePath, own.socketPath] == ["/srv/mirror/my data/../a.db", "/run/a.sock"])
        #expect(own.socketMode == 0o600 && own.setup.history == .seconds(5400))
        let relative = try Configuration.parse(Array(entity("").utf8), path: "./sub/a.yaml")
        #expect(relative.path == FileManager.default.currentDirectoryPath + "/sub/a.yaml")
    }

    @Test(arguments: [
        Mistake(entity("") + "\nsocket_mode: ‸0999", "octal"),
        Mistake(entity("") + "\nstore: ‸syncd.yaml", "a path of their own"),
        Mistake(entity("") + "\nstore: ‸\"a\\0b\"", "control characters"),
    ])
    func aMistakeIsReportedOnceAtItsPlace(_ mistake: Mistake) { mistake.check() }

    @Test func theFileIsLookedForInOrder() throws {
        let home = try TemporaryDirectory()
        try FileManager.default.createDirectory(atPath: home.path + "/.config/syncd", withIntermediateDirectories: true)
        let file = try home.write(".config/syncd/syncd.yaml", entity(""))
        let environments = [
            ["SYNCD_CONFIG": "named.yaml", "HOME": home.path], ["SYNCD_CONFIG": "", "HOME": home.path],
            ["XDG_CONFIG_HOME": home.path + "/.config", "HOME": "/"],
        ]
        #expect(
            try environments.map { try Configuration.locate(explicit: nil, environment: $0) } == [
                "named.yaml", file, file,
            ])
        #expect(try Configuration.locate(explicit: "a.yaml", environment: environments[0]) == "a.yaml")
        #expect(try Configuration.load(path: file).path == file)
    }

    @Test func aFileThatCannotBeReadGivesTheReason() throws {
        let directory = try TemporaryDirectory()
        let large = try directory.write("large.yaml", String(repeating: "#", count: Configuration.sizeLimit + 1))
        for (path, words) in [
            (directory.path + "/a.yaml", "No such file"), (directory.path, "directory"), (large, "4 MiB"),
        ] {
            let error = #expect(throws: ConfigurationErrors.self) { try Configuration.load(path: path) }
            #expect(error?.description.contains(words) == true)
            #expect(error?.description.ranges(of: path).count == 1)
        }
    }
}
