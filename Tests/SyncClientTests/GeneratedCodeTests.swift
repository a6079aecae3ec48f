import Foundation
import SyncdTestSupport
import Testing

@testable import SyncClient

/// The generated files are part of this target, so they also have to compile.
@Suite struct GeneratedCodeTests {
    @Test(arguments: [
        ("films.yaml", "Films.swift"), ("awkward.yaml", "Awkward.swift"),
        ("../../../examples/films/syncd.yaml", "../../../examples/films/Sources/Model/Models.swift"),
        ("../../../examples/embedded/syncd.yaml", "../../../examples/embedded/Sources/embedded/Models.swift"),
    ])
    func isCurrent(configuration: String, source: String) async throws {
        let arguments = ["schema", "--format", "swift", "-c", "\(Daemon.models)/\(configuration)"]
        let isCurrent =
            try await ChildProcess(ChildProcess.syncd, arguments).finish()
            == String(contentsOfFile: "\(Daemon.models)/\(source)", encoding: .utf8)
        #expect(isCurrent, "run: syncd \(arguments.joined(separator: " ")) > \(Daemon.models)/\(source)")
    }

    @Test func awkwardNamesReachTheirColumns() async throws {
        let order = #"{"class": "first", "day": "2024-02-29", "at": "1500-03-01T00:00:00Z"}"#
        let daemon = try await Daemon(
            "awkward",
            feed: #"""
                [{"self": 1, "default": "x", "first_name": "snake", "firstName": "camel", "not": "n", "count": 1,
                  "Type": "q\"\\(x)", "limit": 1, "or": \#(order)},
                 {"self": 2, "default": "x", "Type": "none", "not": "n", "limit": 2, "or": \#(order)},
                 {"self": 3, "default": "y", "not": "n", "limit": 3}]
                """#)
        let descriptor = FetchDescriptor<TypeModel>(
            predicate: #Predicate { $0.default == "x" && $0.not != nil },
            sortBy: [Sort(\.or?.class), Sort(\.limit, order: .reverse)], prefetching: [Prefetch(\.or)])
        let rows = try await daemon.cache.fetch(descriptor)
        #expect(rows.map(\.self_) == [2, 1] && rows.map(\.type) == [.none_, .qX] && rows.map(\.count) == [nil, 1])
        #expect(rows.last?.firstName == "camel" && rows.last?.firstName_2 == "snake")
        #expect(try await daemon.cache.load(\.in, of: #require(rows.first?.or)).map(\.self_) == [1, 2])
        daemon.stop()
    }

    @Test func daysAndTimestampsFollowTheGregorianCalendar() throws {
        #expect(["1900-02-29", "2023-02-29", "2024-13-01", "2024-1-01", "+024-01-01", ""].compactMap(Day.init) == [])
        let moments = [
            ("0000-01-01T00:00:00.000000Z", -62_167_219_200.0), ("1500-03-01T00:00:00.000000Z", -14_826_672_000),
            ("2000-02-29T23:59:59.500000Z", 951_868_799.5), ("9999-12-31T23:59:59.000000Z", 253_402_300_799),
        ]
        for (text, seconds) in moments {
            let timestamp = try JSONDecoder().decode(Timestamp.self, from: JSONEncoder().encode(text))
            #expect(timestamp.date.timeIntervalSince1970 == seconds && timestamp.description == text)
        }
    }
}
