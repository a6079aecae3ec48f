import Foundation
import SyncContainer
import SyncdTestSupport
import Testing

@testable import SyncClient

@Suite struct PredicateTests {
    private static let depth = 3

    /// `SEEDS=100 swift test --filter PredicateTests` searches further.
    @Test(arguments: 0..<(ProcessInfo.processInfo.environment["SEEDS"].flatMap { UInt64($0) } ?? 2))
    func daemonAndContainerAgreeWithMemory(seed: UInt64) async throws {
        let (daemon, rows) = try await Self.mirror(seed: seed)
        let container = try ModelContainer(configuration: daemon.directory.path + "/syncd.yaml", store: .temporary)
        try await container.refresh()
        try await compareRandomPredicates(seed: seed, rows, in: daemon)
        try await compareRandomPredicates(seed: seed, rows, in: container)
    }

    private func compareRandomPredicates(seed: UInt64, _ rows: RandomCatalogue, in source: some ModelSource)
        async throws
    {
        let make = RandomPredicates(seed: seed)
        var selective = 0
        for _ in 0..<60 {
            let depth = Self.depth
            let counts = [
                try await compare(make.predicate(depth: depth, make.film), rows.films, in: source, by: \.id),
                try await compare(make.predicate(depth: 0, make.film), rows.films, in: source, by: \.id),
                try await compare(make.predicate(depth: depth, make.studio), rows.studios, in: source, by: \.id),
                try await compare(
                    make.predicate(depth: depth, make.character), rows.characters, in: source, by: \.name),
                try await compare(make.predicate(depth: depth, make.review), rows.reviews, in: source) {
                    "\($0.filmID) \($0.position)"
                },
            ]
            selective += counts.count { $0 }
        }
        #expect(selective > 150, "predicates that take all rows or none prove little")
    }

    @Test func macrosAgreeWithMemory() async throws {
        let (daemon, rows) = try await Self.mirror(seed: 0)
        let (rating, years, noTitle) = (Film.Rating.pg13, [0, 1], String?.none)
        let predicates: [Predicate<Film>] = [
            #Predicate { $0.studio?.owner?.id != 2 },
            #Predicate { $0.rating == rating || years.contains($0.year) },
            #Predicate { (0...2).contains($0.year) && !$0.characters.isEmpty },
            #Predicate { $0.title?.contains("a") ?? false },
            #Predicate { if let score = $0.score { score > 0.3 } else { true } },
            #Predicate { film in film.reviews.allSatisfy { $0.stars != nil || film.year > 1 } },
            #Predicate { $0.studio?.films.contains { $0.reviews.count > 2 } == true },
            #Predicate { film in noTitle.flatMap { film.id > $0 } ?? (film.title == noTitle) },
        ]
        for predicate in predicates { #expect(try await compare(predicate, rows.films, in: daemon, by: \.id)) }
    }

    @Test func relationshipsNestDeeply() async throws {
        let (daemon, rows) = try await Self.mirror(seed: 0, depth: 16)
        func chain(_ studio: Part<Studio>, depth: Int) -> Part<Bool> {
            guard depth > 0 else {
                return Part(PredicateExpressions.Equal(lhs: studio[\.id], rhs: PredicateExpressions.Value(1)))
            }
            let owner = PredicateExpressions.build_flatMap(studio[\.owner]) { chain(Part($0), depth: depth - 1) }
            return Part(PredicateExpressions.NilCoalesce(lhs: owner, rhs: PredicateExpressions.Value(depth % 2 == 0)))
        }
        #expect(try await compare(Predicate { chain(Part($0), depth: 16) }, rows.studios, in: daemon, by: \.id))
    }

    @Test func textComparesAsBytes() async throws {
        let daemon = try await Daemon(feed: catalogue(voice: "e\u{301}"))
        for (text, count) in [("e\u{301}", 1), ("\u{e9}", 0), ("\"\u{301}", 0)] {
            let descriptor = FetchDescriptor<Character>(predicate: #Predicate { $0.voice == text })
            #expect(try await daemon.cache.fetchCount(descriptor) == count)
        }
    }

    @Test func whatCannotBeTranslatedIsNamedAndNeverSent() async {
        let many = Array(0..<10_000)
        let cases: [(Predicate<Film>, String)] = [
            (#Predicate { $0.year % 4 == 0 }, "film.year % 4"),
            (#Predicate { $0.title == $0.studio?.name }, "film.title == film.studio.name"),
            (#Predicate { $0.id.count > 3 }, "film.id.count"),
            (#Predicate { "toy1 toy3".contains($0.id) }, #""toy1 toy3".contains(film.id)"#),
            (#Predicate { $0.characters.first?.name == "Woody" }, "film.characters.first"),
            (#Predicate { many.contains($0.year) }, "film?select=\"id\"&and=(\"year\".in.(\"0\",\"1\","),
            (
                #Predicate { film in film.reviews.contains { $0.stars == 1 && many.contains { $0 == film.year } } },
                "film.reviews"
            ),
            (Predicate { PredicateExpressions.ForcedUnwrap(Part($0)[\.animated]) }, "film.animated!"),
        ]
        for (predicate, text) in cases {
            let error = await #expect(throws: CacheError.self) {
                try await Cache(socket: "/nonexistent").fetchCount(FetchDescriptor(predicate: predicate))
            }
            let named = if case .untranslatable(let expression, _) = error { expression } else { "" }
            #expect(named.hasPrefix(text))
        }
    }

    private static func mirror(seed: UInt64, depth: Int = depth + 1) async throws -> (Daemon, RandomCatalogue) {
        var (one, other) = (SeededGenerator(seed: seed), SeededGenerator(seed: seed))
        let daemon = try await Daemon(feed: RandomCatalogue(depth: 0, using: &one).feed())
        return (daemon, RandomCatalogue(depth: depth, using: &other))
    }

    /// Gives whether the predicate takes some rows and leaves some.
    private func compare<Model: CachedModel, Key: Equatable>(
        _ predicate: Predicate<Model>, _ rows: [Model], in source: some ModelSource, by key: (Model) -> Key
    ) async throws -> Bool {
        let expected = try rows.filter(predicate.evaluate).map(key)
        let query: String
        do { query = try ReadQuery(FetchDescriptor(predicate: predicate)).target() } catch {
            // Now and then a random one is past a limit. The count of selective ones keeps that rare.
            guard error.description.contains("limit is") else { throw error }
            return false
        }
        let fetched = try await source.fetch(FetchDescriptor(predicate: predicate)).map(key)
        #expect(fetched == expected, "\(query) for \(predicate.expression)")
        return (1..<rows.count).contains(expected.count)
    }
}
