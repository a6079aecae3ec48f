import Foundation
import SyncClient
import SyncdTestSupport
import Testing

@Suite struct FetchTests {
    @Test func everyTypeArrivesExactly() async throws {
        let daemon = try await Daemon(feed: catalogue())
        let film = try #require(await daemon.cache.fetch(FetchDescriptor<Film>()).first { $0.id == "toy1" })
        let list = JSONValue.array([.real(1.5), .null, .boolean(true), .string("x")])
        let expected = Film(
            id: "toy1", title: "Toy Story", year: 1995, score: 0.1 + 0.2, rating: .g,
            released: Date(timeIntervalSinceReferenceDate: -161_308_799.999999), animated: true,
            extra: .object(["big": .integer(9_007_199_254_740_993), "list": list]), studioID: 1)
        #expect(film == expected)
        #expect(try await daemon.cache.load(\.studio, of: film)?.founded == Day(year: 1986, month: 2, day: 3))
    }

    @Test func sortsPagesAndCounts() async throws {
        let daemon = try await Daemon(feed: catalogue())
        let cases: [(sort: [Sort<Film>], offset: Int?, limit: Int?, ids: [String])] = [
            ([], nil, nil, ["totoro", "toy1", "toy3", "up", "void"]),
            ([Sort(\.year, order: .reverse)], 1, 2, ["toy3", "up"]),
            ([Sort(\.title)], nil, 2, ["void", "totoro"]),
            ([Sort(\.title, order: .reverse)], 3, nil, ["totoro", "void"]),
            ([Sort(\.studio?.name), Sort(\.year, order: .reverse)], nil, 9, ["void", "totoro", "toy3", "up", "toy1"]),
            ([], 7, nil, []),
            ([], nil, 0, []),
        ]
        for (sort, offset, limit, ids) in cases {
            var descriptor = FetchDescriptor(sortBy: sort)
            (descriptor.fetchOffset, descriptor.fetchLimit) = (offset, limit)
            #expect(try await daemon.cache.fetch(descriptor).map(\.id) == ids)
            #expect(try await daemon.cache.fetchCount(descriptor) == ids.count)
        }
    }

    @Test func aPredicateDoesNotFilterWhatIsPrefetched() async throws {
        let daemon = try await Daemon(feed: catalogue())
        let descriptor = FetchDescriptor<Film>(
            predicate: #Predicate { $0.characters.contains { $0.name == "Buzz" } },
            prefetching: [Prefetch(\.characters), Prefetch(\.characters, [Prefetch(\.films, [Prefetch(\.studio)])])])
        let films = try await daemon.cache.fetch(descriptor)
        #expect(films.flatMap(\.characters).map(\.name) == ["Woody", "Buzz"])
        #expect(films.flatMap(\.characters).flatMap(\.films).map(\.studio?.name) == ["Pixar", "Pixar", "Pixar"])
    }

    @Test func notLoadedIsNotEmpty() async throws {
        let daemon = try await Daemon(feed: catalogue())
        let bare = try #require(await daemon.cache.fetch(FetchDescriptor<Film>()).last)
        let descriptor = FetchDescriptor<Film>(prefetching: [Prefetch(\.characters), Prefetch(\.studio)])
        let full = try #require(await daemon.cache.fetch(descriptor).last)
        #expect(throws: CacheError.notLoaded(relationship: "characters")) { try bare.$characters.get() }
        #expect(!bare.$studio.isLoaded && full.studio == nil && full.characters.isEmpty && bare != full)
        #expect(try JSONDecoder().decode([Film].self, from: JSONEncoder().encode([bare, full])) == [bare, full])
    }

    @Test func loadsOnDemand() async throws {
        let daemon = try await Daemon(feed: catalogue())
        let review = try #require(await daemon.cache.fetch(FetchDescriptor<Review>()).last)
        let film = try await daemon.cache.load(\.film, of: review, prefetching: [Prefetch(\.reviews)])
        #expect(film.reviews.map(\.stars) == [5, 4])
        await #expect(throws: CacheError.rowNotFound(entity: "review")) {
            try await daemon.cache.load(\.film, of: Review(position: 2, stars: nil, filmID: "toy1"))
        }
    }

    @Test func aMaximumAgeRefreshesFirstOrThrows() async throws {
        let daemon = try await Daemon(feed: catalogue())
        func name(within age: Duration?) async throws(CacheError) -> String? {
            try await daemon.cache.fetch(FetchDescriptor<Studio>(), maximumAge: age).first?.name
        }
        try daemon.write(catalogue(pixar: "Lamp"))
        try await Task.sleep(for: .seconds(1.1))
        #expect(try await name(within: .seconds(3600)) == "Pixar")
        #expect(try await name(within: .zero) == "Lamp")

        try daemon.write("<html>")
        var failure: CacheError?
        // The age has to outgrow the time that a request takes, however slow this machine is.
        for _ in 0..<120 where failure == nil {
            try await Task.sleep(for: .milliseconds(500))
            do { _ = try await name(within: .zero) } catch { failure = error }
        }
        guard case .tooOld = failure else { throw failure ?? CacheError.cancelled }
        #expect(try await name(within: nil) == "Lamp")
    }

    @Test func manyTasksShareOneCache() async throws {
        let daemon = try await Daemon(feed: catalogue())
        let counts = try await withThrowingTaskGroup { [cache = daemon.cache] group in
            for _ in 0..<200 { group.addTask { try await cache.fetchCount(FetchDescriptor<Film>()) } }
            return try await group.reduce(into: []) { $0.append($1) }
        }
        #expect(counts == Array(repeating: 5, count: 200))
        daemon.stop()
    }
}
