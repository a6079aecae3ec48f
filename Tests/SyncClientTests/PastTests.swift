import Foundation
import SyncClient
import Testing

@Test func aDescriptorAsksForThePast() async throws {
    let daemon = try await Daemon(feed: catalogue()) {
        $0.replacing("    key:", with: "    keep_history: 7d\n    key:")
    }
    var descriptor = FetchDescriptor<Film>(predicate: #Predicate { $0.year == 2009 }, prefetching: [Prefetch(\.studio)])
    descriptor.at = Date()
    try await daemon.publish(catalogue(pixar: "Lamp", upYear: 1))

    #expect(try await daemon.cache.fetch(descriptor).map { [$0.id, $0.studio?.name] } == [["up", "Pixar"]])
    #expect(try await daemon.cache.fetchCount(descriptor) == 1)
    descriptor.at = nil
    #expect(try await daemon.cache.fetchCount(descriptor) == 0)

    descriptor.at = Date(timeIntervalSince1970: 0.5)
    let tooEarly = descriptor
    let error = await #expect(throws: CacheError.self) { try await daemon.cache.fetch(tooEarly) }
    guard case .refused(_, let message) = error else { throw error ?? .cancelled }
    #expect(message.contains("1970-01-01T00:00:00.500000Z is before"))
}
