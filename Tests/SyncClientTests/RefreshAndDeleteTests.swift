import Foundation
import SyncClient
import Testing

@Suite struct RefreshAndDeleteTests {
    @Test func refreshAndStatusTellWhatHappened() async throws {
        let daemon = try await Daemon(feed: catalogue())
        #expect(try await daemon.cache.refresh().map(\.status) == [.unchanged])

        try daemon.write(catalogue(upYear: 1).replacing("2020", with: #""soon""#))
        let report = try await daemon.cache.refresh(feed: "catalogue")
        #expect(report.status == .updated && report.entities["film"]?.updated == 1 && report.rejected == 1)
        #expect(report.problems.map(\.path) == ["films[4].year"])
        let fresh = try #require(await daemon.cache.status().first)
        #expect(fresh.state == .fresh && fresh.lastReport == report)
        #expect(abs(try #require(fresh.lastSuccess).timeIntervalSinceNow) < 3600)

        try daemon.write("{")
        let failed = try await daemon.cache.refresh(feed: "catalogue")
        let failing = try #require(await daemon.cache.status().first)
        #expect(failed.status == .failed && failing.state == .failing && failing.error != nil)

        let error = await #expect(throws: CacheError.self) { try await daemon.cache.refresh(feed: "catalog") }
        guard case .refused(_, let message) = error else { throw error ?? .cancelled }
        #expect(message.contains("catalogue"))
    }

    @Test func deletesByPredicateUnderTheDeleteRules() async throws {
        let daemon = try await Daemon(feed: catalogue())
        func ids() async throws -> [String] { try await daemon.cache.fetch(FetchDescriptor<Film>()).map(\.id) }
        #expect(try await daemon.cache.delete(Film.self, where: .false) == [:])
        let woody = #Predicate<Film> { $0.characters.contains { $0.name == "Woody" } }
        #expect(try await daemon.cache.delete(Film.self, where: woody) == ["film": 2, "review": 2])
        #expect(try await ids() == ["totoro", "up", "void"])
        #expect(try await daemon.cache.delete(Film.self, where: .true) == ["film": 3])
        try await daemon.cache.refresh()
        #expect(try await ids().count == 5)
    }
}
