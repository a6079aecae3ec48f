import Foundation
import SyncContainer

// bench/touch builds this in place of the program of examples/embedded, whose model it uses.

let (filmCount, rounds) = (10_000, 5)
let studios = (0..<filmCount / 20).map { studio in
    let films = (studio * 20..<studio * 20 + 20).map { film in
        let characters = (0..<3).map { #""Character \#((film * 7 + $0) % 5000)""# }.joined(separator: ",")
        return #"{"id":"f\#(film)","title":"Film \#(film)","year":2000,"characters":[\#(characters)]}"#
    }
    return #"{"id":\#(studio),"name":"Studio \#(studio)","films":[\#(films.joined(separator: ","))]}"#
}
try "[\(studios.joined(separator: ","))]".write(toFile: "studios.json", atomically: true, encoding: .utf8)
let container = try ModelContainer(configuration: "syncd.yaml", store: .temporary)
try await container.refresh()

/// Each side fetches the films, and counts the rows that the relationship leads to.
func compare(_ name: String, _ prefetch: Prefetch<Film>, expecting total: Int, _ count: (Film) -> Int) async throws {
    var seconds: [[Double]] = [[], []]
    for _ in 0..<rounds {
        for (side, prefetching) in [[prefetch], []].enumerated() {
            let start = ContinuousClock.now
            let found = try await container.fetch(FetchDescriptor(prefetching: prefetching)).map(count).reduce(0, +)
            seconds[side].append(start.duration(to: .now) / .seconds(1))
            precondition(found == total, "wrong result: \(found) rows")
        }
    }
    let (prefetched, touched) = (seconds[0].sorted()[rounds / 2], seconds[1].sorted()[rounds / 2])
    print(
        "| \(name) |", String(format: "%.0f | %.0f | %.1f |", prefetched * 1000, touched * 1000, touched / prefetched))
}

print("| 10,000 films with their | Prefetched, ms | Touched, ms | Ratio |\n|---|---|---|---|")
try await compare("studio", Prefetch(\.studio), expecting: filmCount) { $0.studio == nil ? 0 : 1 }
try await compare("three characters", Prefetch(\.characters), expecting: filmCount * 3) { $0.characters.count }
await container.close()
