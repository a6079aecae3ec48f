import SyncdBytes
import SyncdHTTPClient
import SyncdPosix
import SyncdTestSupport
import Testing

struct HTTPPoolTests {
    private final class Receiver: HTTPReceiver, Sendable {
        private let state = Monitor((body: "", outcome: String?.none))

        /// The body, or the kind of error.
        var outcome: String? { state.wait(timeout: .seconds(60)) { $0.outcome } }

        func receive(_ head: HTTPHead) {}
        func receive(_ piece: ByteSlice) { state.withLock { $0.body += piece.string } }

        func end(_ outcome: Result<HTTPHead, any Error>) {
            state.update {
                $0.outcome = $0.body
                if case .failure(let error) = outcome { $0.outcome = (error as? HTTPError).map { "\($0.kind)" } }
            }
        }
    }

    private let pool = HTTPPool(environment: [:])

    private func start(_ url: String, timeout: Duration? = nil) -> Receiver {
        let receiver = Receiver()
        pool.start(HTTPRequest(url: url, timeout: timeout), to: receiver)
        return receiver
    }

    @Test func requestsRunSideBySideOverConnectionsThatAreKept() throws {
        let arrived = Monitor(0)
        // Each is answered only once all eight of its round have come.
        let server = try LoopbackServer { request in
            arrived.update { $0 += 1 }
            return .json(
                arrived.wait(timeout: .seconds(60)) { $0 >= request.index / 8 * 8 + 8 ? request.path : nil } ?? "")
        }
        for _ in 0..<2 {
            let receivers = (0..<8).map { start("\(server.url)/\($0)") }
            #expect(receivers.map(\.outcome) == (0..<8).map { "/\($0)" })
        }
        #expect(Set(server.requests.map(\.connection)).count == 8)
    }

    @Test func oneRequestsEndIsNotAnothers() throws {
        let server = try LoopbackServer { $0.path == "/well" ? .json("ok") : .silence }
        let (cancelled, silent) = (start(server.url), start(server.url, timeout: .milliseconds(30)))
        let (invalid, well) = (start("ftp://127.0.0.1/"), start(server.url + "/well"))
        #expect([silent, invalid, well].map(\.outcome) == ["timedOut", "invalid", "ok"])
        pool.cancel(cancelled)
        #expect(cancelled.outcome == "cancelled")
    }

    @Test(arguments: [(290, "ok"), (310, "invalid")])
    func headersHaveTheLimitThatTheManualStates(kibibytes: Int, outcome: String) throws {
        let fields = (0..<kibibytes).map { ("X-\(1000 + $0)", String(repeating: "x", count: 1014)) }
        let server = try LoopbackServer(replies: [.json("ok", headers: Dictionary(uniqueKeysWithValues: fields))])
        #expect(start(server.url).outcome == outcome)
    }
}
