import SyncdHTTPClient
import SyncdTestSupport
import Testing

struct AuthorizationTests {
    private func send(
        _ session: HTTPSession, to url: String, _ change: (inout HTTPRequest) -> Void = { _ in }
    ) throws -> HTTPResponse {
        var request = HTTPRequest(url: url)
        change(&request)
        return try session.send(request)
    }

    @Test func basicIsSentOnceAndToldToTheCaller() throws {
        let server = try LoopbackServer { .json($0.headers["authorization"] ?? "none") }
        let session = try HTTPSession(.network(environment: [:]))
        let response = try send(session, to: server.url) { $0.authorization = .basic(user: "key", password: "") }
        #expect(response.text == "Basic a2V5Og==" && response.head.sentAuthorization == response.text)
        #expect(try send(session, to: server.url).text == "none")
    }

    @Test(arguments: [200, 401]) func theAnswerToADigestChallengeIsTheResponse(status: Int) throws {
        let challenge = ["WWW-Authenticate": #"Digest realm="a", nonce="b", qop="auth""#]
        let server = try LoopbackServer {
            $0.headers["authorization"]?.hasPrefix("Digest ") == true
                ? .json("second", status: status) : .json("first", status: 401, headers: challenge)
        }
        let response = try send(HTTPSession(.network(environment: [:])), to: server.url) {
            $0.authorization = .digest(user: "me", password: "pw")
        }
        #expect(response.status == status && response.text == "second" && server.requests.count == 2)
    }

    @Test func aSignatureCoversOnlyHeadersThatAreSent() throws {
        let server = try LoopbackServer { .json($0.headers["authorization"] ?? "") }
        let response = try send(HTTPSession(.network(environment: [:])), to: server.url) {
            $0.authorization = .aws(region: "eu-west-1", service: "sqs", keyID: "id", secret: "secret")
        }
        #expect(response.text.contains("/eu-west-1/sqs/aws4_request, SignedHeaders=host;x-amz-date,"))
        var url = try #require(HTTPURL("http://a/?b=x+y&a-b&a=%7e"))
        url.sortParameters()
        #expect(url.query == "a=~&a-b=&b=x%20y")
    }

    @Test func cookiesGoOnlyWithTheRequestsThatAreGivenThem() throws {
        let server = try LoopbackServer {
            .json($0.headers["cookie"] ?? "none", headers: ["Set-Cookie": "id=a; Path=/in"])
        }
        let session = try HTTPSession(.network(environment: [:]))
        let cookies = try send(session, to: server.url) { $0.cookies = [] }.head.cookies
        #expect(cookies.map(\.value) == ["a"])
        #expect(try send(session, to: server.url + "/in") { $0.cookies = cookies }.text == "id=a")
        #expect(try send(session, to: server.url + "/out") { $0.cookies = cookies }.text == "none")
        #expect(try send(session, to: server.url + "/in").text == "none")
    }
}
