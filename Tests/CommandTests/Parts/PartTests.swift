import Foundation
import SyncdPosix
import SyncdTestSupport
import Testing

/// Which requests a refresh makes, and which it spares.
struct PartTests {
    private let site: Site
    private let server: Monitor<Shelves>

    /// Shelves 1 to 3 have seven books each, and so three pages.
    init() throws {
        var (shelves, random) = (Shelves(.link), SeededGenerator(seed: 1))
        for shelf in 1...3 { for _ in 0..<7 { shelves.addBook(to: shelf, using: &random) } }
        (site, server) = (try Site(), Monitor(shelves))
        site.upstream.answer { [server] request in server.withLock { $0.answer(request) } }
    }

    private func configure(_ options: String, entities: String = "") throws {
        try site.configure(
            """
            entities:
              \(entities)
              shelf: {key: id, attributes: {id: integer, edited: integer}}
              book: {key: id, attributes: {id: integer, revision: integer}}
            feeds:
              shelves: {url: UP/shelves, entity: shelf, every: 1h}
              books: {url: "UP/books?shelf={id}", entity: book, records: data, retries: 0, every: 1h,
                      timeout: 1h, \(options)}
            """)
    }

    /// Each request for books as its shelf and page, with `?` if it was conditional.
    private func asked(since count: Int) -> String {
        site.upstream.requests[count...].filter { $0.path == "/books" }.map { request in
            let mark = request.headers["if-none-match"] == nil ? "" : "?"
            return "\(request.query["shelf"] ?? "").\(request.query["page"] ?? "1")\(mark)"
        }.sorted().joined(separator: " ")
    }

    @discardableResult
    private func refresh(status: Int32 = 0) async throws -> String {
        let count = site.upstream.requests.count
        try await site.run("refresh", status: status)
        return asked(since: count)
    }

    private func books() async throws -> String { try await site.select("SELECT count(*) FROM book") }

    @Test func aChangeThatWasUndoneAndADeleteMakeTheirPartsDue() async throws {
        try configure("for_each: {entity: shelf, refetch: [edited]}")
        try await refresh()
        #expect(try await refresh() == "")
        for step in [1, -1] {
            server.withLock { $0.edits[2, default: 0] += step }
            try await site.run("refresh", "shelves")
        }
        #expect(try await refresh() == "2.1? 2.2? 2.3")
        try await site.run("delete", "book", "id=eq.1")
        #expect(try await refresh() == "1.1 1.2 1.3")
        #expect(try await books() == "21")
    }

    @Test func onlyThePageWhoseLinkLeadsNowhereIsAskedForAgain() async throws {
        try configure("for_each: {values: [{id: 1}]}")
        try await refresh()
        server.withLock { shelves in
            if let last = shelves.books.lastIndex(where: { $0.shelf == 1 }) { shelves.books.remove(at: last) }
        }
        #expect(try await refresh() == "1.1? 1.2 1.2? 1.3")
        #expect(try await books() == "6")
        #expect(try await refresh() == "1.1? 1.2")
    }

    @Test func aFailedPartGoesOnFromItsKeptPagesAndTheOthersAreStored() async throws {
        try configure("for_each: {entity: shelf, refetch: never}, on_error: keep, resume: 1h")
        server.withLock { $0.broken = [2: 3] }
        try await refresh(status: 3)
        #expect(try await books() == "14")
        #expect(try feedMembers("state", in: await site.run("status", "--json").output) == ["fresh", "failing"])
        server.withLock { $0.broken = [:] }
        #expect(try await refresh() == "2.3")
        #expect(try await books() == "21")
        #expect(try !site.files().contains { $0.contains("resume") })
    }

    @Test(arguments: [20, 100, -3, nil]) func damagedResumeDataIsDiscardedWithAWarning(offset: Int?) async throws {
        try configure("for_each: {values: [{id: 1}]}, resume: 1h")
        server.withLock { $0.broken = [1: 3] }
        try await refresh(status: 1)
        let file = try URL(filePath: site.directory.path + "/" + #require(site.files().first { $0.contains("resume") }))
        var bytes = try Data(contentsOf: file)
        if let offset { bytes[(offset + bytes.count) % bytes.count] ^= 1 } else { bytes.removeLast(9) }
        try bytes.write(to: file)
        server.withLock { $0.broken = [:] }
        let count = site.upstream.requests.count
        #expect(try await site.run("refresh").errors.contains("damaged"))
        #expect(asked(since: count) == "1.1 1.2 1.3")
    }

    @Test func tenFailuresThatAreNotAboutThePartEndThePassAndTheOthersGoFirstNextTime() async throws {
        let values = (1...15).map { "{id: \($0)}" }.joined(separator: ", ")
        try configure("for_each: {values: [\(values)]}, on_error: keep, concurrency: 1")
        site.upstream.answer { [server] request in
            Int(request.query["shelf"] ?? "") ?? 99 <= 12
                ? .json("{}", status: 401) : server.withLock { $0.answer(request) }
        }
        #expect(try await refresh(status: 1).split(separator: " ").count == 10)
        #expect(try await refresh(status: 3).contains("15.1"))
    }

    @Test func maxTimeEndsARecursionWhoseRoundsAreShort() async throws {
        try site.configure(
            """
            entities: {item: {key: id, attributes: {id: integer}}}
            feeds:
              first: {url: UP/0, entity: item}
              more: {for_each: {entity: item, recurse: true}, url: "UP/{id}", entity: item, max_time: 300ms}
            """)
        site.upstream.answer { .json(#"[{"id":\#((Int($0.path.dropFirst()) ?? 0) + 1)}]"#) }
        #expect(try await site.run("refresh", status: 1).errors.contains("max_time"))
    }

    @Test func aReloadThatMovesTheFeedsEntitiesKeepsThePassUnderWay() async throws {
        try configure("for_each: {values: [{id: 1}]}")
        let isReloaded = Monitor(false)
        site.upstream.answer { [server] request in
            if request.query["page"] == "3" { _ = isReloaded.wait(timeout: .seconds(3600)) { $0 ? () : nil } }
            return server.withLock { $0.answer(request) }
        }
        let daemon = try await site.daemon(synced: false)
        try await daemon.wait { asked(since: 0).hasSuffix("1.3") }
        try configure("for_each: {values: [{id: 1}]}", entities: "another: {key: name, attributes: {name: text}}")
        daemon.send(SIGHUP)
        try await daemon.wait { daemon.errors.contains("reloaded") }
        isReloaded.update { $0 = true }
        try await daemon.wait { try await books() == "7" }
        #expect(asked(since: 0) == "1.1 1.2 1.3")
    }

    @Test func theDaemonFetchesAnAddedValueAloneOverTheConnectionThatItKept() async throws {
        try configure("for_each: {values: [{id: 1}]}")
        let daemon = try await site.daemon()
        let earlier = site.upstream.requests
        try configure("for_each: {values: [{id: 1}, {id: 2}]}")
        daemon.send(SIGHUP)
        try await daemon.wait { try await books() == "14" }
        #expect(asked(since: earlier.count) == "2.1 2.2 2.3")
        #expect(Set(site.upstream.requests.map(\.connection)) == Set(earlier.map(\.connection)))
    }
}
