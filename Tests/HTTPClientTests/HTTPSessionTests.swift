import Foundation
import SyncdHTTPClient
import SyncdPosix
import SyncdTestSupport
import Testing

struct HTTPSessionTests {
    private func failure(
        _ request: HTTPRequest, on route: HTTPSession.Route = .network(environment: [:]), limit: Int = .max
    ) -> HTTPError.Kind? {
        do {
            _ = try HTTPSession(route).send(request, limit: limit)
            return nil
        } catch {
            return error.kind
        }
    }

    @Test func reusesItsConnectionAndForgetsTheLastRequest() throws {
        let server = try LoopbackServer { .json("\($0.method) \($0.body) \($0.headers["x-a"] ?? "none")") }
        let session = try HTTPSession(.network(environment: [:]))
        let requests = [
            HTTPRequest(method: "POST", url: server.url, headers: ["X-A": "1"], body: Array("hi".utf8)),
            HTTPRequest(url: server.url), HTTPRequest(method: "POST", url: server.url, headers: ["X-A": ""]),
        ]
        #expect(try requests.map { try session.send($0).text } == ["POST hi 1", "GET  none", "POST  "])
        #expect(server.requests.map(\.connection) == [1, 1, 1])
    }

    @Test func readsTheFinalHeadAndFollowsNoRedirect() throws {
        let head = "HTTP/1.1 103 Early\r\nLink: x\r\n\r\nHTTP/1.1 302 Found\r\nLocation: /b\r\n"
        let server = try LoopbackServer(replies: [.raw(head + "Link: a\r\n b\r\nlink:c \r\n\r\n")])
        let response = try HTTPSession(.network(environment: [:])).send(HTTPRequest(url: server.url))
        #expect(response.status == 302)
        #expect(response.headers.values("LINK") == ["a b", "c"])
    }

    @Test(arguments: [
        "", "HTTP/1.1 200 OK\r\nServer: x\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nab",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n",
    ])
    func aCutResponseIsAnError(text: String) throws {
        let server = try LoopbackServer(replies: [.raw(text)])
        #expect(failure(HTTPRequest(url: server.url)) == .interrupted)
    }

    @Test func refusesWhatItMustNotSendOrHold() throws {
        let server = try LoopbackServer(replies: [.json("12345")])
        let directory = try TemporaryDirectory()
        #expect(failure(HTTPRequest(url: server.url, headers: ["A": "b\r\nC: d"])) == .invalid)
        #expect(failure(HTTPRequest(url: "file://" + (try directory.write("a", "1")))) == .invalid)
        #expect(server.requests.isEmpty)
        #expect(failure(HTTPRequest(url: server.url), limit: 4) == .invalid)
    }

    @Test func silenceTimesOut() throws {
        let server = try LoopbackServer(replies: [.silence])
        #expect(failure(HTTPRequest(url: server.url, timeout: .milliseconds(30))) == .timedOut)
    }

    @Test func streamsPiecesAsTheyComeUntilCancelled() throws {
        let steps: [LoopbackServer.Reply.Step] = [.text("HTTP/1.1 200 OK\r\n\r\ndata: 1\n\n"), .pause(.seconds(3600))]
        let server = try LoopbackServer(replies: [.init(steps: steps)])
        let cancellation = Cancellation()
        var seen = ""
        let error = #expect(throws: HTTPError.self) {
            try HTTPSession(.network(environment: [:])).stream(
                HTTPRequest(url: server.url, timeout: nil), cancellation: cancellation,
                onBody: {
                    seen += $0.string
                    try Worker { if cancellation.sleep(for: .milliseconds(20)) { cancellation.cancel() } }
                })
        }
        #expect(error?.kind == .cancelled && seen == "data: 1\n\n")
    }

    @Test func obeysTheProxyVariables() throws {
        let proxy = try LoopbackServer(replies: [.json("proxy")])
        let server = try LoopbackServer(replies: [.json("direct")])
        let cases = [
            ["http_proxy": proxy.url], ["ALL_PROXY": proxy.url], ["https_proxy": proxy.url],
            ["http_proxy": proxy.url, "no_proxy": "127.0.0.1"],
        ]
        let answers = try cases.map { try HTTPSession(.network(environment: $0)).send(.init(url: server.url)).text }
        #expect(answers == ["proxy", "proxy", "direct", "direct"])
    }

    @Test(arguments: ["foo://me:hunter2@", "http://me:hunter 2@"])
    func aMalformedProxyIsNotQuoted(start: String) throws {
        let server = try LoopbackServer(replies: [.json("direct")])
        let session = try HTTPSession(.network(environment: ["http_proxy": "\(start)127.0.0.1:\(server.port)"]))
        let error = try #require(throws: HTTPError.self) { try session.send(.init(url: server.url)) }
        #expect(error.kind == .invalid && error.description.contains("http_proxy") && server.requests.isEmpty)
        #expect(!error.description.contains("hunter"))
    }

    @Test(arguments: ["s", String(repeating: "s", count: 200)])
    func speaksToAUnixSocket(name: String) throws {
        let directory = try TemporaryDirectory()
        let route = HTTPSession.Route.unixSocket(path: "\(directory.path)/\(name)")
        let request = HTTPRequest(url: "http://localhost/a")
        #expect(failure(request, on: route) == .cannotConnect(errno: ENOENT))
        let server = try LoopbackServer(socketPath: "\(directory.path)/new") { .json($0.path) }
        try FileManager.default.moveItem(atPath: "\(directory.path)/new", toPath: "\(directory.path)/\(name)")
        #expect(try HTTPSession(route).send(request).text == "/a")
        server.stop()
        #expect(failure(request, on: route) == .cannotConnect(errno: ECONNREFUSED))
    }
}
