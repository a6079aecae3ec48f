import Foundation
import SyncEngine
import SyncdTestSupport
import Testing

@testable import SyncdConfiguration

struct IncludeTests {
    private static let item = "entities:\n  item: {key: id, attributes: {id: integer}}\n"

    private let directory: TemporaryDirectory
    /// Its name would be a pattern, were it not taken as it is.
    private let folder: String

    init() throws {
        directory = try TemporaryDirectory()
        folder = directory.path + "/a[1]"
    }

    private func load(_ files: [String: String]) throws -> Configuration {
        for (name, text) in files {
            let url = URL(filePath: folder + "/" + name)
            try FileManager.default.createDirectory(
                at: url.deletingLastPathComponent(), withIntermediateDirectories: true)
            try text.write(to: url, atomically: false, encoding: .utf8)
        }
        return try Configuration.load(path: folder + "/syncd.yaml")
    }

    @Test func filesAreAddedOnceInTheOrderOfTheirNamesWithTheirOwnPaths() throws {
        let configuration = try load([
            "syncd.yaml": "include: [d/z.yaml, d/*.yaml, none/*.yaml]\nfeeds: {own: {url: own.json, entity: item}}",
            "d/z.yaml": Self.item + "feeds: {z: {url: z.json, entity: item}}",
            "d/b.yaml": "x-note: fine\nfeeds: {b: {url: b.json, entity: item}}",
            "d/empty.yaml": "# nothing yet", "d/b.yaml.bak": "[", "d/folder.yaml/other": "[",
        ])
        #expect(configuration.feeds.map(\.name) == ["own", "b", "z"])
        let paths: [String] = ["/own.json", "/d/b.json", "/d/z.json"]
        #expect(configuration.feeds.map(\.request.location) == paths.map { .file(Template(folder + $0)) })
    }

    @Test(arguments: [
        ("absent.yaml", "", "syncd.yaml:1:10: cannot open absent.yaml"),
        ("'*.yaml'", "", "syncd.yaml:1:10: `*.yaml` matches this file itself"),
        (".", "", "is not a regular file"),
        ("./syncd.yaml", "", "matches this file itself"),
        ("more.yaml", item, "more.yaml:2:3: `item` is also under `entities` at syncd.yaml:3:3"),
        (
            "more.yaml", item.replacing("item", with: "Item"),
            "more.yaml:2:3: the entity `Item` collides with the entity `item` at syncd.yaml:3:3"
        ),
        ("more.yaml", "\nstore: other.db", "more.yaml:2:1: `store` belongs in syncd.yaml"),
        ("more.yaml", "include: more.yaml", "more.yaml:1:1: `include` belongs in syncd.yaml"),
        ("more.yaml", "feeds: {f: {url: f.json, entity: iten}}", "more.yaml:1:34: there is no entity `iten`"),
        ("more.yaml", "feeds: 'open", "more.yaml:1:13: not YAML"),
        ("more.yaml", "entities: [a]", "more.yaml:1:11: `entities` takes a mapping"),
    ])
    func aMistakeIsToldOnceWithItsPlace(include: String, more: String, words: String) throws {
        let errors = #expect(throws: ConfigurationErrors.self) {
            try load(["syncd.yaml": "include: \(include)\n" + Self.item, "more.yaml": more])
        }
        let lines = errors?.lines.map { $0.replacing(folder + "/", with: "") } ?? []
        #expect(lines.count == 1 && lines[0].contains(words), "\(lines)")
    }

    @Test func theLimitOnSizeIsForAllTheFiles() throws {
        let half = "# " + String(repeating: "x", count: Configuration.sizeLimit / 2)
        let errors = #expect(throws: ConfigurationErrors.self) {
            try load(["syncd.yaml": "include: d/*\n" + Self.item, "d/a": half, "d/b": half])
        }
        #expect(errors?.description.contains("d/b, the files are larger than 4 MiB") == true)
    }
}
