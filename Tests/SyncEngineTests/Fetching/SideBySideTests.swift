import SyncdPosix
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct SideBySideTests {
    /// Holds each later page until `count` of them have been asked for.
    private func gate(_ count: Int) -> @Sendable () -> Bool {
        let arrived = Monitor(0)
        return {
            arrived.update { $0 += 1 }
            return arrived.wait(timeout: .seconds(60)) { $0 >= count ? true : nil } ?? false
        }
    }

    @Test func pagesWithATotalAreAskedForTogetherAndMappedInOrder() throws {
        let isOpen = gate(6)
        let bench = try FetchBench("paginate: {style: page, param: p, total_pages: n}") { request in
            let page = Int(request.query["p"] ?? "") ?? 0
            return .items([page == 1 || isOpen() ? page : -1], #""n":20"#)
        }
        #expect(try bench.fetch().ids == Array(1...20) && bench.targets.count == 20)
    }

    @Test(arguments: [[10, 7, 10], [10, 4], [5, 25], [3, 9, 1, 6, 2, 8]])
    func pagesOfChangingSizesLoseNoRecord(sizes: [Int]) throws {
        let bench = try FetchBench("paginate: {style: offset, param: skip, total: n}") { request in
            let skip = Int(request.query["skip"] ?? "") ?? 0
            return .items((0..<64).dropFirst(skip).prefix(sizes[min((skip + 4) / 5, sizes.count - 1)]), #""n":64"#)
        }
        let fetched = try bench.fetch()
        #expect(fetched.ids == Array(0..<64) && fetched.parts.map(\.isUnstable) == [false])
    }

    @Test func whatLiesPastTheEndIsIgnored() throws {
        let bench = try FetchBench("paginate: {style: page, param: p}, concurrency: 4") { request in
            let page = Int(request.query["p"] ?? "") ?? 0
            return page == 7 ? Reply(status: 500) : .items(page == 6 ? [] : [page])
        }
        let fetched = try bench.fetch()
        #expect(fetched.ids == Array(1...5) && fetched.harvest.pages == 6 && bench.targets.count <= 9)
    }

    @Test func noMoreRequestsGoOutThanTheRateLimitHasLeft() throws {
        let state = Monitor((now: 0, most: 0))
        let bench = try FetchBench("paginate: {style: page, param: p, total_pages: n}") { request in
            state.withLock { $0 = ($0.now + 1, max($0.most, $0.now + 1)) }
            _ = Cancellation().sleep(for: .milliseconds(10))
            state.withLock { $0.now -= 1 }
            return .items([request.index], #""n":12"#, headers: ["X-RateLimit-Remaining": "2"])
        }
        #expect(try bench.fetch().ids.count == 12 && state.withLock { $0.most } <= 2)
    }

    @Test func concurrencyHalvesOnceForABurstOfRefusalsAndGrowsBackEverMoreSlowly() {
        var (pace, now) = (Concurrency(limit: 6), Duration.seconds(1))
        func after(_ count: Int, throttled: Bool = false) -> Int {
            now += .seconds(2)
            for _ in 0..<count { pace.noteAnswer(isThrottled: throttled, sent: now - .seconds(1), now: now) }
            return pace.current
        }
        #expect([after(6, throttled: true), after(19), after(1), after(100)] == [3, 3, 4, 6])
        #expect([after(1, throttled: true), after(39), after(1)] == [3, 3, 4])
        #expect((0..<3).map { _ in after(1, throttled: true) } == [2, 1, 1])
    }

    @Test func requestsGoSideBySideAgainSomeTimeAfterA429() throws {
        let isOpen = gate(2)
        let bench = try FetchBench("for_each: repo, concurrency: 2, retries: 1") { request in
            guard request.index > 0 else { return Reply(status: 429, headers: ["Retry-After": "0.01"]) }
            return request.path == "/last" && !isOpen() ? Reply(status: 400) : .items([request.index])
        }
        bench.url = "UP/{name}"
        bench.setParents(Array(repeating: "early", count: 2 * Concurrency.firstProof) + ["last", "last"])
        #expect(try bench.fetch().ids.count == 2 * Concurrency.firstProof + 2)
    }

    @Test func progressCountsThePartsThatHaveEndedInAnyWay() throws {
        let seen = Monitor<[[Int]]>([])
        let bench = try FetchBench("for_each: repo, on_error: keep") { request in
            guard request.path == "/slow" else { return request.path == "/bad" ? Reply(status: 400) : .items([1]) }
            _ = seen.wait(timeout: .seconds(60)) { $0.contains([3, 4]) ? () : nil }
            return .items([2])
        }
        bench.url = "UP/{name}"
        bench.progress = { progress in seen.update { $0.append([progress.parts, progress.partsDue]) } }
        bench.setParents(["slow", "good", "bad", nil])
        try bench.fetch()
        #expect(seen.withLock { $0.contains([3, 4]) && $0.last == [4, 4] })
    }

    @Test func aLimitOnRecordsStopsAfterThePageThatReachesIt() throws {
        let bench = try FetchBench("for_each: repo, paginate: {style: page, param: p, total_pages: n}") {
            .items([$0.index], #""n":2"#)
        }
        (bench.url, bench.recordLimit) = ("UP/{name}", 3)
        bench.setParents(["a", "b", "c"])
        #expect(try bench.fetch().ids.count == 3 && bench.targets == ["/a?p=1", "/a?p=2", "/b?p=1"])
    }

    @Test func theObserverHearsOfEachRequestAndRetryButOfNoSecret() throws {
        let events = Monitor<[String]>([])
        let bench = try FetchBench(
            "retries: 1, query: {key: {env: K}}", replies: [.json("hunter2", status: 503), .items([1])])
        bench.environment["K"] = "hunter2"
        bench.observer = { event in events.withLock { $0.append("\(event)") } }
        try bench.fetch()
        let heard = events.withLock { $0 }
        #expect(heard.map { $0.prefix { $0 != "(" } } == ["request", "retry", "request"])
        #expect(!heard.joined().contains("hunter2"))
    }
}
