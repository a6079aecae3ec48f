import Foundation
import SyncdPosix
import SyncdSQLite
import SyncdTestSupport
import Testing

/// Seeded histories of edits, failures and kills, with the cache held to the server's truth after each refresh.
/// `SYNCD_SEEDS=0-500 scripts/test --filter partHistories` runs more of them.
@Suite(.serialized) struct PartHistoryTests {
    private static let seeds: [UInt64] = {
        let text = ProcessInfo.processInfo.environment["SYNCD_SEEDS"] ?? "0-14"
        let bounds = text.split(separator: "-").compactMap { UInt64($0) }
        return Array((bounds.first ?? 0)...(bounds.last ?? 0))
    }()

    @Test(arguments: seeds) func partHistoriesLoseNoRowAndEndAtTheTruth(seed: UInt64) async throws {
        var history = try PartHistory(seed: seed)
        for _ in 0..<10 { try await history.step() }
        try await history.settle()
    }
}

private struct PartHistory {
    private struct Server {
        var truth: Shelves
        /// The number of the request for books that gets no answer, so that the refresh is killed there.
        var fatalRequest: Int?
        var requests = 0
    }

    private static let sources = [
        "for_each: shelf", "for_each: {entity: shelf, refetch: changed}",
        "for_each: {entity: shelf, refetch: [edited]}", "for_each: {values: [{id: 3}, {id: 1}, {id: 2}, {id: 4}]}",
        "windows: {from: 2001-01-01, to: 2001-04-30, step: month, lookback: 36500d}",
    ]

    private let site: Site
    private let server: Monitor<Server>
    private let source: String
    private let (keeps, resumes): (Bool, Bool)
    private var random: SeededGenerator
    /// The books that have been on the same shelf since the cache was last known to be exact.
    private var steady: [Int: Int] = [:]
    /// Whether `resume` may hold pages of an earlier try.
    private var hasLeftovers = false
    private var log: String

    private var truth: Shelves { server.withLock { $0.truth } }
    private var hasParents: Bool { source.contains("shelf") }

    init(seed: UInt64) throws {
        var random = SeededGenerator(seed: seed)
        var truth = Shelves(Shelves.Paging.allCases[Int(seed % 5)])
        for shelf in 1...4 { for _ in 0..<shelf * 2 { truth.addBook(to: shelf, using: &random) } }
        let source = Self.sources[Int((seed + seed / 5) % 5)]
        let (keeps, resumes) = (Bool.random(using: &random), Bool.random(using: &random))
        var options = [source, "paginate: \(truth.paging.options)", "on_error: \(keeps ? "keep" : "fail")"]
        if resumes { options.append("resume: 1h") }
        if Bool.random(using: &random) { options.append("concurrency: \(Int.random(in: 1...5, using: &random))") }
        let shelf = source.hasPrefix("windows") ? "{$from:%m}" : "{id}"
        site = try Site(
            """
            entities:
              shelf: {key: id, attributes: {id: integer, edited: integer}}
              book: {key: id, attributes: {id: integer, shelf: integer, revision: integer}}
            feeds:
              shelves: {url: UP/shelves, entity: shelf}
              books: {url: "UP/books?shelf=\(shelf)", entity: book, records: data, retries: 0,
                      \(options.joined(separator: ", "))}
            """)
        let server = Monitor(Server(truth: truth))
        site.upstream.answer { request in
            server.withLock {
                $0.requests += 1
                return $0.requests == $0.fatalRequest ? .silence : $0.truth.answer(request)
            }
        }
        (self.server, self.source, self.keeps, self.resumes, self.random) = (server, source, keeps, resumes, random)
        log = "seed \(seed): \(options)"
    }

    mutating func step() async throws {
        var next = truth
        for _ in 0..<Int.random(in: 0...4, using: &random) {
            next.edit(keepingShelves: !hasParents, using: &random)
            let places = Dictionary(uniqueKeysWithValues: next.books.map { ($0.id, $0.shelf) })
            steady = steady.filter { places[$0.key] == $0.value }
        }
        let fault = Int.random(in: 0..<5, using: &random)
        next.broken = [:]
        for shelf in next.shelves where fault < 2 && Bool.random(using: &random) {
            next.broken[shelf] = .random(in: 1...3, using: &random)
        }
        server.withLock { [next] in $0.truth = next }
        if hasParents { try await site.run("refresh", "shelves") }
        try await refresh(killingAt: fault == 2 ? .random(in: 1...8, using: &random) : nil)
    }

    /// With the server well and at rest, the cache is exact after two refreshes, and then nothing is due.
    mutating func settle() async throws {
        server.withLock { $0.truth.broken = [:] }
        for _ in 0..<2 { try await refresh() }
        #expect(try cached() == Set(truth.books), "\(log)")
        try await refresh()
        #expect(!source.contains("refetch") || server.withLock { $0.requests } == 0, "\(log)")
        #expect(try !site.files().contains { $0.contains("resume") }, "\(log)")
    }

    private mutating func refresh(killingAt fatal: Int? = nil) async throws {
        let before = try cached()
        server.withLock { ($0.requests, $0.fatalRequest) = (0, fatal) }
        let command = try site.start(["refresh", "books"])
        try await command.wait { command.exitStatus != nil || server.withLock { $0.requests >= fatal ?? .max } }
        let status = command.stop(with: SIGKILL)
        server.withLock { $0.fatalRequest = nil }
        let (after, truth) = (try cached(), truth)
        log += "\nbroken \(truth.broken), kill at \(fatal ?? 0): exit \(status ?? -1) \(command.errors)"

        #expect(Set(steady.keys).isSubset(of: after.map(\.id)), "a row is lost: \(log)")
        if status == 1 { #expect(after == before, "a failure changed rows: \(log)") }
        if status == 3 { #expect(keeps, "\(log)") }
        if truth.broken.isEmpty, fatal == nil, !hasLeftovers { #expect(status == 0, "\(log)") }
        if status == 0, !hasLeftovers {
            #expect(after == Set(truth.books), "\(log)")
            steady = Dictionary(uniqueKeysWithValues: after.map { ($0.id, $0.shelf) })
        }
        if status == 3, !hasLeftovers {
            #expect(after.isSuperset(of: truth.books.filter { truth.broken[$0.shelf] == nil }), "\(log)")
        }
        hasLeftovers = resumes && status != 0
    }

    private func cached() throws -> Set<Shelves.Book> {
        guard FileManager.default.fileExists(atPath: site.store) else { return [] }
        let connection = try Connection(path: site.store, access: .write)
        let rows = try connection.prepare("SELECT id, shelf, revision FROM book")
        var books: Set<Shelves.Book> = []
        while try rows.nextRow() { books.insert(.init(id: rows.int(0), shelf: rows.int(1), revision: rows.int(2))) }
        return withExtendedLifetime(connection) { books }
    }
}
