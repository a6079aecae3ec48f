import Foundation
import SyncdHTTPClient
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct RequestTests {
    @Test(arguments: [
        Reply(status: 503, headers: ["Retry-After": "0.01"]),
        Reply(status: 403, headers: ["X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "0.01"]),
        .raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"data\":[{\"id\":9},"),
    ])
    func aPassingFaultIsRetriedAndLeavesNothing(fault: Reply) throws {
        let fetched = try FetchBench("retries: 1", replies: [fault, .items([1])]).fetch()
        #expect(fetched.ids == [1] && fetched.harvest.bytes == #"{"data":[{"id":1}]}"#.count)
    }

    @Test(arguments: [400, 401, 403, 404, 206, 304, 302])
    func aLastingRefusalIsNotRetried(status: Int) throws {
        let bench = try FetchBench("retries: 3", replies: [Reply(status: status)])
        let failure = try bench.failure()
        #expect(failure?.code == .httpStatus && failure?.message.contains("status \(status)") == true)
        #expect(bench.targets.count == 1)
    }

    @Test(arguments: ["compress"])
    func aCodingThatWasNotOfferedIsNamedAndNotRetried(coding: String) throws {
        let bench = try FetchBench("retries: 3", replies: [.items([1], headers: ["Content-Encoding": coding])])
        let failure = try #require(try bench.failure())
        #expect(failure.code == .compression && failure.message.contains("compressed with `\(coding)`"))
        #expect(bench.server.requests.map { $0.headers["accept-encoding"] } == ["gzip"])
    }

    @Test func aPauseLongerThanTheRefreshFailsAtOnceAndIsRemembered() throws {
        let bench = try FetchBench("retries: 3", replies: [Reply(status: 429, headers: ["Retry-After": "86400"])])
        let failure = try #require(try bench.failure())
        #expect(failure.code == .maxTime && failure.message.contains("429") && failure.hint?.contains("86400") == true)
        #expect(bench.targets.count == 1 && bench.memory.askedPause > .seconds(80000))
    }

    @Test func aSuccessThatUsesUpTheQuotaIsRememberedUntilTheNextRefresh() throws {
        let spent = ["X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "3600"]
        let bench = try FetchBench(replies: [.items([1], headers: spent), .items([1])])
        #expect(try bench.fetch().ids == [1] && bench.memory.askedPause > .seconds(3000))
        #expect(try bench.fetch().ids == [1] && bench.memory.askedPause == .zero)
    }

    @Test func readsHowLongToWait() {
        let date = "Sun, 15 Jun 2025 15:06:40 GMT"
        let cases: [(HTTPHeaders, Int?)] = [
            (["Retry-After": "7"], 7), (["Retry-After": "-1"], 0), (["Retry-After": "soon"], nil),
            (["Retry-After": "nan"], nil), (["Retry-After": "1e99"], 1_000_000_000),
            (["Retry-After": "Sun, 15 Jun 2025 15:06:45 GMT", "Date": date], 5),
            (["X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1750000009", "Date": date], 9),
            (["X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1750000009000", "Date": date], 9),
            (["RateLimit-Remaining": "0", "RateLimit-Reset": "4"], 4),
            (["X-RateLimit-Remaining": "1", "X-RateLimit-Reset": "4"], nil),
            (["X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "2025-06-15T15:06:49.000000Z", "Date": date], 9),
            (["X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "Sun, 15 Jun 2025 15:06:45 GMT", "Date": date], 5),
            (["RateLimit": "limit=9, remaining=0, reset=3"], 3), (["RateLimit": "limit=9, remaining=1, reset=3"], nil),
            (["RateLimit": #""day";r=5;t=900, "burst"; r=0; t=2"#], 2), (["RateLimit": ";=;r=0"], nil),
        ]
        let waits = cases.map { RateLimitHeaders($0.0, now: 0) }.map { $0.retryAfter ?? $0.reset }
        #expect(waits == cases.map { $0.1.map { .seconds($0) } })
    }

    @Test func theThrottleHoldsBackASecondRequest() throws {
        let (throttle, deadline) = (Throttle(spacing: .seconds(3600)), ContinuousClock.now + .seconds(86400))
        #expect(try throttle.takeTurn(before: deadline) == nil)
        #expect(try #require(try throttle.takeTurn(before: deadline)).end > .now + .seconds(3000))
    }

    @Test(arguments: [(429, "Slow down", true), (403, "A secondary rate limit", true), (403, "Not yours", false)])
    func throttlingThatNamesNoTimeAsksForAMinute(status: Int, words: String, pauses: Bool) throws {
        let bench = try FetchBench(replies: [.json(words, status: status)])
        #expect(try bench.failure()?.code == .httpStatus && (bench.memory.askedPause > .seconds(1)) == pauses)
    }

    @Test func theRateHoldsFromOneRefreshToTheNext() throws {
        let bench = try FetchBench("rate: 1/d")
        #expect(try bench.fetch().ids == [1])
        let failure = try #require(try bench.failure())
        #expect(failure.code == .maxTime && failure.message.contains("`rate`") && bench.targets.count == 1)
    }

    @Test(arguments: [("timeout: 30ms", Failure.Code.timeout), ("max_time: 30ms", .maxTime)])
    func aSilentServerMeetsALimit(option: String, code: Failure.Code) throws {
        #expect(try FetchBench(option, replies: [.silence]).failure()?.code == code)
    }

    @Test func cancellingEndsARequest() throws {
        let cancellation = Cancellation()
        let bench = try FetchBench { _ in
            cancellation.cancel()
            return .silence
        }
        #expect(try bench.failure(cancellation: cancellation)?.code == .cancelled)
    }

    @Test(arguments: [(302, "GET"), (303, "GET"), (307, "POST"), (308, "POST")])
    func aRedirectKeepsOrDropsTheBody(status: Int, method: String) throws {
        let bench = try FetchBench("method: POST, body: [1]", replies: [.redirect(status, to: "b"), .items([1])])
        try bench.fetch()
        let last = try #require(bench.server.requests.last)
        #expect((last.method, last.target, last.body) == (method, "/b", method == "POST" ? "[1]" : ""))
    }

    @Test func aRedirectCannotLoopOrReachAFile() throws {
        let bench = try FetchBench(replies: [.redirect(to: "/items")])
        #expect(try bench.failure()?.code == .redirect && bench.targets.count == 11)
        let path = try bench.directory.write("a.json", #"{"data":[]}"#)
        bench.server.answer { _ in .redirect(to: "file://" + path) }
        #expect(try bench.failure()?.code == .redirect)
    }

    @Test func failsOnlyIfEveryRecordIsRejected() throws {
        let bench = try FetchBench(replies: [
            .json(#"{"data":[{"id":"x"},{"id":1}]}"#), .json(#"{"data":[{"id":"x"}]}"#),
        ])
        #expect(try bench.fetch().harvest.spool.rejected == 1)
        let failure = try bench.failure()
        #expect(failure?.code == .rejected && failure?.message.contains("data[0].id") == true)
    }

    @Test func sendsTheConfiguredQueryAndHeaders() throws {
        let bench = try FetchBench("query: {a: x y, tag: [1, 2]}, headers: {accept: text/json}")
        bench.url = "UP/items?a=old&b=%7e"
        try bench.fetch()
        #expect(bench.targets == ["/items?b=%7e&a=x%20y&tag=1&tag=2"])
        #expect(bench.server.requests[0].headers["accept"] == "text/json")
    }
}
