import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct ForEachTests {
    private func bench(
        _ names: [String?], url: String = "UP/repos/{name}/items", options: String = "for_each: repo",
        _ handler: @escaping LoopbackServer.Handler = { .items([$0.index]) }
    ) throws -> FetchBench {
        let bench = try FetchBench(options, handler)
        bench.url = url
        bench.setParents(names, archived: ["old"])
        return bench
    }

    @Test func parentsRunSideBySideAndArriveInOrder() throws {
        let arrived = Monitor(0)
        let bench = try bench((0..<200).map { "\($0)" }, url: "UP/{name}") { request in
            arrived.update { $0 += 1 }
            // The first parent is answered only when all the others have been asked for.
            guard request.path == "/0" else { return .items([Int(request.path.dropFirst()) ?? -1]) }
            return .items([arrived.wait(timeout: .seconds(60)) { $0 >= 200 ? 0 : nil } ?? -1])
        }
        let fetched = try bench.fetch()
        #expect(fetched.ids == Array(0..<200) && fetched.parts.map(\.id) == bench.parents.map(\.key))
        #expect(Set(bench.server.requests.map(\.connection)).count <= Feed.usualConcurrency)
    }

    @Test func valuesAreEncodedAndCannotClimb() throws {
        let bench = try bench(
            ["a/../b?c#d é", "..", ".", "", nil, "old"], options: "for_each: {entity: repo, where: {archived: false}}")
        let fetched = try bench.fetch()
        #expect(bench.targets == ["/repos/a%2F..%2Fb%3Fc%23d%20%C3%A9/items"])
        #expect(
            fetched.parts.count == 5 && fetched.problems.map(\.code) == Array(repeating: "parent_skipped", count: 4))
    }

    @Test func aFileTemplateStaysInItsDirectory() throws {
        let bench = try bench(["a", "./a", "absent"], url: "./{name}.json")
        try bench.directory.write("a.json", #"{"data":[{"id":1}]}"#)
        let fetched = try bench.fetch()
        #expect(fetched.ids == [1] && fetched.problems.map(\.code) == ["parent_skipped", "parent_not_found"])
    }

    @Test func aLinkMustHaveTheOriginOfTheParentsFeed() throws {
        let other = try LoopbackServer(replies: [.items([1])])
        let bench = try bench([], url: "{name}")
        bench.setParents([bench.server.url + "/a", "/b"])
        #expect(try bench.fetch().ids.count == 2 && bench.targets.sorted() == ["/a", "/b"])
        for link in [other.url, "//127.0.0.1:\(other.port)/", "file://" + bench.directory.path] {
            bench.setParents([link])
            #expect(try bench.failure()?.code == .otherOrigin)
        }
        #expect(other.requests.isEmpty)
    }

    @Test func aMissingParentIsAProblemAndABrokenOneAFailure() throws {
        let bench = try bench(["a", "gone"], url: "UP/{name}") {
            $0.path == "/a"
                ? .items([1]) : $0.path == "/slow" ? .silence : Reply(status: $0.path == "/gone" ? 404 : 500)
        }
        let fetched = try bench.fetch()
        #expect(fetched.parts.map(\.coverage) == [.complete, .complete])
        #expect(fetched.problems.map(\.code) == ["parent_not_found"])
        bench.setParents(["slow", "broken"])
        #expect(try bench.failure()?.message.hasPrefix("repo 1: ") == true)
    }

    @Test func aParentIsReadAgainWhenAValueThatTheMapReadsChanges() throws {
        let bench = try bench(["a", "b"], url: "UP/{id}", options: "for_each: repo, map: {owner: $parent.name}") {
            $0.headers["if-none-match"] == nil ? .items([1], headers: ["ETag": "a"]) : Reply(status: 304)
        }
        try bench.fetch()
        bench.setParents(["a", "renamed"], archived: ["a"])
        #expect(try bench.fetch().parts.map(\.coverage) == [.partial, .complete])
    }

    @Test func parentsShareOneTokenAndTheLimits() throws {
        let auth = "for_each: repo, auth: {oauth2: {token_url: UP/token, client_id: a, client_secret: {env: S}}}"
        let bench = try bench((0..<20).map { "\($0)" }, options: auth) {
            $0.path == "/token" ? .json(#"{"access_token":"abcdef"}"#) : .items([$0.index])
        }
        bench.environment["S"] = "secret"
        #expect(try bench.fetch().ids.count == 20 && bench.targets.count == 21)
        bench.options += ", max_pages: 19"
        #expect(try bench.failure()?.code == .maxPages)
    }
}
