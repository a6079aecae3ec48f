import Foundation
import SyncClient
import SyncdTestSupport
import Testing

@Suite struct ErrorTests {
    private let films = FetchDescriptor<Film>()

    @Test(arguments: [SIGTERM, SIGKILL]) func aDaemonThatIsNotRunningIsSaidToBeSo(signal: Int32) async throws {
        let daemon = try await Daemon(feed: catalogue())
        daemon.stop(with: signal)
        let expected = CacheError.daemonNotRunning(socket: daemon.directory.path + "/syncd.sock")
        await #expect(throws: expected) { try await daemon.cache.fetch(films) }
        await #expect(throws: expected) { for try await _ in daemon.cache.observe(films) {} }
        #expect(expected.description.hasPrefix("The daemon is not running"))
    }

    @Test func typesFromAnotherModelAreAMismatch() async throws {
        let daemon = try await Daemon("awkward", feed: "[]")
        let error = await #expect(throws: CacheError.self) { try await daemon.cache.fetch(films) }
        guard case .modelMismatch(let reason) = error else { throw error ?? .cancelled }
        #expect(reason.contains("film"))
        daemon.stop()
    }

    @Test func answersThatAreWrongAreErrors() async throws {
        let directory = try TemporaryDirectory()
        let server = try LoopbackServer(socketPath: directory.path + "/other.sock") { _ in .silence }
        let cases: [(LoopbackServer.Reply, String)] = [
            (.json(#"[{"id": "a", "year": 1, "rating": "R"}]"#), "has another model (at `rating`"),
            (.json(#"[{"id": "a", "year": null}]"#), "has another model (at `year`"),
            (.json("<html>", status: 502), "status 502"),
            (.json(#"{"code": "57014", "message": "too slow"}"#, status: 500), "refused (57014): too slow"),
            (.raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n[]\r\n"), "request to the daemon failed"),
        ]
        for (reply, text) in cases {
            server.answer { _ in reply }
            let error = await #expect(throws: CacheError.self) {
                try await Cache(socket: directory.path + "/other.sock").fetch(films)
            }
            #expect(error?.description.contains(text) == true)
        }
    }

    /// Eight requests are under way, and the rest wait for a thread.
    @Test func cancellingEndsRequestsThatGetNoAnswer() async throws {
        let directory = try TemporaryDirectory()
        let server = try LoopbackServer(socketPath: directory.path + "/silent.sock") { _ in .silence }
        let cache = Cache(socket: directory.path + "/silent.sock")
        let tasks = (0..<20).map { _ in Task { try await cache.status() } }
        while server.requests.count < 8 { try await Task.sleep(for: .milliseconds(10)) }
        #expect(server.requests.count == 8)
        for task in tasks.reversed() {
            task.cancel()
            await #expect(throws: CacheError.cancelled) { try await task.value }
        }
    }

    @Test func descriptorsThatMeanNothingAreRefused() async {
        var negative = films
        negative.fetchOffset = -1
        let descriptors = [
            negative, FetchDescriptor(sortBy: [Sort(\.characters.count)]),
            FetchDescriptor(prefetching: [Prefetch(\.reviews[0].film)]),
        ]
        for descriptor in descriptors {
            let error = await #expect(throws: CacheError.self) {
                try await Cache(socket: "/nonexistent").fetch(descriptor)
            }
            #expect(error?.description.hasPrefix("The daemon cannot run") == true)
        }
    }
}
