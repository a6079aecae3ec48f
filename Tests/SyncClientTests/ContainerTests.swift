import Foundation
import SyncContainer
import SyncdTestSupport
import Testing

@Suite struct ContainerTests {
    private let directory: TemporaryDirectory
    private let path: String

    init() throws {
        directory = try TemporaryDirectory()
        let yaml = try String(contentsOfFile: Daemon.models + "/films.yaml", encoding: .utf8)
        path = try directory.write(
            "syncd.yaml", yaml.replacing("every: 1d", with: "every: 100ms\n    max_shrink: 100%"))
        try directory.write("feed.json", catalogue())
    }

    private func filled() async throws -> ModelContainer {
        let container = try ModelContainer(configuration: path)
        #expect(try await container.refresh().map(\.status) == [.updated])
        return container
    }

    /// The files under the test's directory that this process has open.
    private var openFiles: [String] {
        let descriptors = (try? FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd")) ?? []
        return descriptors.compactMap {
            try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\($0)")
        }
        .filter { $0.hasPrefix(directory.path) }
    }

    @Test func relationshipsLoadOnceWhenTouchedFromAnyTask() async throws {
        let container = try await filled()
        let descriptor = FetchDescriptor<Film>(predicate: #Predicate { $0.id == "toy1" })
        let film = try #require(try await container.fetch(descriptor).first)
        let films: Set = [film]
        #expect(!film.$characters.isLoaded)
        let names = await withTaskGroup(of: [String].self, returning: Set<[String]>.self) { group in
            for _ in 0..<8 { group.addTask { film.characters.map(\.name) } }
            return await group.reduce(into: Set<[String]>()) { $0.insert($1) }
        }
        #expect(names == [["Woody", "Buzz"]] && film.$characters.isLoaded && films.contains(film))
        #expect(film.characters[0].studios.first?.films.count == 3 && film.studio?.owner == nil)
        #expect(film.reviews.map(\.film.reviews.count) == [2, 2])
        try await container.delete(Character.self, where: .true)
        #expect(film.characters.count == 2)
    }

    @Test func aLoopOfTouchesGivesWhatPrefetchingGivesAndSeesEachChange() async throws {
        // Swift takes the last two keys for one.
        let ids = (0..<40).map { "f\($0),)" } + ["\u{e9}", "e\u{301}"]
        let films = ids.enumerated().map { index, id in
            #"{"id":"\#(id)","year":2000,"characters":[{"name":"a\#(index)"},{"name":"b\#(index % 3)"}]}"#
        }
        try directory.write(
            "feed.json", #"{"studios":[],"characters":[],"reviews":[],"films":[\#(films.joined(separator: ","))]}"#)
        let container = try await filled()
        let prefetched = try await container.fetch(FetchDescriptor<Film>(prefetching: [Prefetch(\.characters)]))
        let expected = prefetched.map { $0.characters.map(\.name) }
        #expect(Set(expected).count == ids.count)
        #expect(try await container.fetch(FetchDescriptor<Film>()).map { $0.characters.map(\.name) } == expected)

        let touched = try await container.fetch(FetchDescriptor<Film>())
        #expect(touched.prefix(20).map { $0.characters.map(\.name) } == Array(expected.prefix(20)))
        try await container.delete(Character.self, where: .true)
        #expect(touched.dropFirst(20).allSatisfy { $0.characters.isEmpty })
    }

    @Test func aRowThatHasGoneHasNoRelatedRows() async throws {
        let container = try await filled()
        let studios = try await container.fetch(FetchDescriptor<Studio>(prefetching: [Prefetch(\.films)]))
        let reviews = try await container.fetch(FetchDescriptor<Review>())
        #expect(studios[0].films[1].characters.count == 1)
        #expect(try await container.delete(Film.self, where: .true) == ["film": 5, "review": 2])
        #expect(studios[0].films[0].studio == nil && studios[0].films[0].characters == [])
        #expect(reviews.map(\.film.id) == ["toy1", "toy1"])
    }

    @Test func runKeepsToTheScheduleUntilItIsCancelled() async throws {
        let container = try ModelContainer(configuration: path)
        #expect(try await container.status().map(\.state) == [.never])
        let running = Task { await container.run() }
        for try await studios in container.observe(FetchDescriptor<Studio>()) {
            if studios.first?.name == "Pixar" { try directory.write("feed.json", catalogue(pixar: "Disney")) }
            if studios.first?.name == "Disney" { break }
        }
        running.cancel()
        await running.value
        #expect(try await container.status().map(\.nextAttempt) == [nil])
        await container.close()
    }

    @Test func closingEndsWhatIsUnderWayAndFreesTheStore() async throws {
        let container = try await filled()
        let film = try await container.fetch(FetchDescriptor<Film>())[0]
        var results = container.observe(FetchDescriptor<Film>()).makeAsyncIterator()
        _ = try await results.next()
        async let running: Void = container.run()
        async let closing: Void = container.close()
        #expect(try await results.next() == nil)
        _ = await (running, closing)
        #expect(openFiles == [])
        #expect(throws: CacheError.closed) { try film.$studio.get() }
        await #expect(throws: CacheError.closed) { try await container.refresh() }
        #expect(try await ModelContainer(configuration: path).fetchCount(FetchDescriptor<Film>()) == 5)
        #expect(openFiles == [])
    }

    @Test func closingCancelsARefreshThatWaitsForItsServer() async throws {
        let (asked, note) = AsyncStream<Void>.makeStream()
        let release = DispatchSemaphore(value: 0)
        defer { release.signal() }
        let server = try LoopbackServer { _ in
            note.yield()
            release.wait()
            return .json("[]")
        }
        let yaml = "entities: {a: {key: id, attributes: {id: integer}}}\nfeeds: {a: {url: '\(server.url)', entity: a}}"
        let container = try ModelContainer(yaml: yaml, store: .temporary, environment: ["TMPDIR": directory.path])
        async let reports = container.refresh()
        for await _ in asked { break }
        await container.close()
        let codes = try await reports.map(\.error?.code)
        #expect(codes == ["cancelled"])
        #expect(
            try FileManager.default.contentsOfDirectory(atPath: directory.path).sorted() == ["feed.json", "syncd.yaml"])
    }

    @Test func aStoreWithAnotherWriterSaysWhoHasIt() async throws {
        let container = try await filled()
        let refusal = #expect(throws: CacheError.self) { try ModelContainer(configuration: path) }
        #expect(refusal?.description.contains("(process \(getpid()))") == true)
        for command in ["refresh", "run"] {
            let process = try ChildProcess(ChildProcess.syncd, [command, "-c", path])
            try await process.finish(status: 1)
            #expect(process.errors.contains("(process \(getpid()))"))
        }
        await container.close()
    }

    @Test func aReadOnlyContainerFollowsADaemon() async throws {
        let daemon = try await Daemon(feed: catalogue())
        let configuration = daemon.directory.path + "/syncd.yaml"
        let refusal = #expect(throws: CacheError.self) { try ModelContainer(configuration: configuration) }
        #expect(refusal?.description.contains("the daemon at \(daemon.directory.path)/syncd.sock") == true)
        let container = try ModelContainer(configuration: configuration, store: .readOnly)
        var results = container.observe(FetchDescriptor<Studio>()).makeAsyncIterator()
        #expect(try await results.next()?.first?.films.count == 3)
        try await daemon.publish(catalogue(pixar: "Disney"))
        #expect(try await results.next()?.first?.name == "Disney")
        #expect(try await container.status().map(\.state) == [.fresh])
        await #expect(throws: CacheError.refused(code: "read_only", message: "this container only reads its store")) {
            try await container.refresh()
        }
        daemon.stop()
    }

    @Test func aWrongConfigurationHasTheLinesOfCheck() async throws {
        try directory.write("syncd.yaml", "entities: {a: {key: id, attributes: {id: integr}}}\nfeeds: {a: {entity: b}}")
        let check = try ChildProcess(ChildProcess.syncd, ["check", "-c", path])
        try await check.finish(status: 2)
        #expect(throws: CacheError.invalidConfiguration(lines: check.errors.split(separator: "\n").map(String.init))) {
            try ModelContainer(configuration: path)
        }
    }

    @Test(arguments: ["voice: text", "studios: {derived: films.studio}"])
    func typesFromAnotherModelFailAtTheFetchAndNotAtATouch(field: String) async throws {
        let yaml = try String(contentsOfFile: path, encoding: .utf8).replacing(field, with: "other_" + field)
        let container = try ModelContainer(yaml: yaml, directory: directory.path)
        let error = await #expect(throws: CacheError.self) { try await container.fetch(FetchDescriptor<Studio>()) }
        #expect(error?.description.contains("another model") == true)
    }
}
