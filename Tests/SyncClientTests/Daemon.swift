import Foundation
import SyncClient
import SyncdTestSupport

/// A real daemon that mirrors one file under a configuration in `Models`.
final class Daemon: ModelSource, @unchecked Sendable {
    static let models = URL(filePath: #filePath).deletingLastPathComponent().path + "/Models"

    let cache: Cache
    let directory: TemporaryDirectory
    private let configuration: String
    private var process: ChildProcess?

    init(_ name: String = "films", feed: String, edit: (String) -> String = { $0 }) async throws {
        directory = try TemporaryDirectory()
        configuration = try directory.write(
            "syncd.yaml", edit(String(contentsOfFile: "\(Self.models)/\(name).yaml", encoding: .utf8)))
        cache = Cache(socket: directory.path + "/syncd.sock")
        try await restart(withFreshStoreOf: feed)
    }

    /// Changes the feed, and tells nobody.
    func write(_ feed: String) throws { try directory.write("feed.json", feed) }

    func publish(_ feed: String) async throws {
        try write(feed)
        try await cache.refresh()
    }

    func stop(with signal: Int32 = SIGTERM) { process?.stop(with: signal) }

    func start() async throws {
        let process = try ChildProcess(ChildProcess.syncd, ["run", "-c", configuration])
        self.process = process
        try await process.wait { (try? await cache.status()) != nil }
    }

    /// The versions of the old store mean nothing to the new one.
    func restart(withFreshStoreOf feed: String) async throws {
        stop()
        for suffix in ["", "-wal", "-shm"] {
            try? FileManager.default.removeItem(atPath: directory.path + "/cache.db" + suffix)
        }
        try write(feed)
        try await ChildProcess(ChildProcess.syncd, ["refresh", "-c", configuration]).finish()
        try await start()
    }
}

/// A small catalogue, with places for what a test changes.
func catalogue(voice: String = "Tom Hanks", pixar: String = "Pixar", upYear: Int = 2009) -> String {
    """
    {"studios": [{"id": 1, "name": "\(pixar)", "founded": "1986-02-03"}, {"id": 2, "name": "Ghibli"}],
     "characters": [{"name": "Woody", "voice": "\(voice)"}, {"name": "Buzz"}, {"name": "Totoro"}],
     "films": [
      {"id": "toy1", "title": "Toy Story", "year": 1995, "studio": 1, "characters": ["Woody", "Buzz"], "rating": "G",
       "released": 816998400000001, "score": 0.30000000000000004, "animated": true,
       "extra": {"big": 9007199254740993, "list": [1.5, null, true, "x"]}},
      {"id": "toy3", "title": "Toy Story 3", "year": 2010, "studio": 1, "characters": ["Woody"]},
      {"id": "totoro", "title": "Totoro", "year": 1988, "studio": 2, "characters": ["Totoro"]},
      {"id": "up", "title": "Up", "year": \(upYear), "studio": 1, "rating": "PG"},
      {"id": "void", "year": 2020}],
     "reviews": [{"film": "toy1", "position": 0, "stars": 5}, {"film": "toy1", "position": 1, "stars": 4}]}
    """
}
