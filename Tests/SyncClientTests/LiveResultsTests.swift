import Foundation
import SyncClient
import SyncdTestSupport
import Testing

@Suite(.timeLimit(.minutes(2))) struct LiveResultsTests {
    @Test func yieldsEachDifferentResult() async throws {
        let daemon = try await Daemon(feed: catalogue())
        let descriptor = FetchDescriptor<Film>(
            predicate: #Predicate { $0.studio?.name == "Pixar" && $0.year < 2000 },
            prefetching: [Prefetch(\.characters)])
        var results = Self.follow(daemon.cache.observe(descriptor)) {
            $0.map { "\($0.id) \($0.characters.first?.voice ?? "-")" }
        }
        #expect(try await results.next() == ["toy1 Tom Hanks"])
        // A change outside the result gives nothing, so the next result is that of the change after it.
        try await daemon.publish(catalogue(upYear: 2008))
        try await daemon.publish(catalogue(voice: "Jim Hanks"))
        #expect(try await results.next() == ["toy1 Jim Hanks"])
        try await daemon.publish(catalogue(voice: "Jim Hanks", upYear: 1999))
        #expect(try await results.next() == ["toy1 Jim Hanks", "up -"])
        try await daemon.publish(catalogue(voice: "Jim Hanks", pixar: "Lamp", upYear: 1999))
        #expect(try await results.next() == [])
        daemon.stop()
    }

    @Test func survivesRestarts() async throws {
        let daemon = try await Daemon(feed: catalogue())
        var names = Self.follow(daemon.cache.observe(FetchDescriptor<Studio>())) { $0.first?.name }
        #expect(try await names.next() == "Pixar")
        for signal in [SIGTERM, SIGKILL] {
            daemon.stop(with: signal)
            try await daemon.start()
            try await daemon.publish(catalogue(pixar: "after \(signal)"))
            #expect(try await names.next() == "after \(signal)")
        }
        daemon.stop()
    }

    @Test func survivesANewStore() async throws {
        let daemon = try await Daemon(feed: catalogue())
        var results = daemon.cache.observe(FetchDescriptor<Studio>()).makeAsyncIterator()
        #expect(try await results.next()?.first?.name == "Pixar")
        try await daemon.restart(withFreshStoreOf: catalogue(pixar: "Lamp"))
        #expect(try await results.next()?.first?.name == "Lamp")
        daemon.stop()
    }

    /// The requests are a read, a wait, and then the read that follows a change.
    @Test(arguments: ["53300", "57P01"], [1, 2]) func outlastsABusyOrStoppingDaemon(code: String, at: Int) async throws
    {
        let directory = try TemporaryDirectory()
        let server = try LoopbackServer(socketPath: directory.path + "/other.sock") { request in
            if request.index == at { return .json(#"{"code": "\#(code)", "message": "not now"}"#, status: 503) }
            let rows = #"[{"id": \#(request.index == 0 ? 1 : 2)}]"#
            return .raw("HTTP/1.1 200 OK\r\nSyncd-Version: v\r\nContent-Length: \(rows.utf8.count)\r\n\r\n\(rows)")
        }
        defer { server.stop() }
        var results = Cache(socket: directory.path + "/other.sock").observe(FetchDescriptor<Studio>())
            .makeAsyncIterator()
        #expect(try await results.next()?.map(\.id) == [1])
        #expect(try await results.next()?.map(\.id) == [2])
    }

    /// There are more observers than the task pool and the pool of reads have threads, and a read still passes them.
    @Test(arguments: [true, false]) func endsOnCancellation(whileDaemonRuns: Bool) async throws {
        let daemon = try await Daemon(feed: catalogue())
        let (started, signal) = AsyncStream<Void>.makeStream()
        let tasks = (0..<ProcessInfo.processInfo.activeProcessorCount + 10).map { [cache = daemon.cache] _ in
            Task {
                var count = 0
                for try await _ in cache.observe(FetchDescriptor<Film>()) {
                    count += 1
                    signal.yield()
                }
                return count
            }
        }
        for await _ in started.prefix(tasks.count) {}
        #expect(try await daemon.cache.fetchCount(FetchDescriptor<Film>()) == 5)
        if !whileDaemonRuns { daemon.stop() }
        for task in tasks { task.cancel() }
        for task in tasks { #expect(try await task.value == 1) }
        daemon.stop()
    }

    /// Observes in another task, so that it is already waiting when a test changes something.
    private static func follow<Model, Summary: Sendable>(
        _ results: LiveResults<Model>, _ summary: @escaping @Sendable ([Model]) -> Summary
    ) -> AsyncThrowingStream<Summary, any Error>.Iterator {
        AsyncThrowingStream { continuation in
            let task = Task {
                do {
                    for try await rows in results { continuation.yield(summary(rows)) }
                    continuation.finish()
                } catch { continuation.finish(throwing: error) }
            }
            continuation.onTermination = { _ in task.cancel() }
        }.makeAsyncIterator()
    }
}
