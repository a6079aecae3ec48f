import Foundation
import SyncdModel
import SyncdPosix
import SyncdTestSupport
import Testing

@testable import SyncEngine
@testable import SyncdHTTPClient

struct SecretTests {
    static let secret = "hunter2/a b+c"
    static let everywhere = "auth: {bearer: {env: KEY}}, headers: {X-A: {env: KEY}, X-B: b}, query: {k: {env: KEY}}"

    private func bench(_ options: String = everywhere, _ handler: @escaping LoopbackServer.Handler) throws -> FetchBench
    {
        let bench = try FetchBench(options, handler)
        bench.environment["KEY"] = Self.secret
        return bench
    }

    @Test func aRedirectToAnotherOriginGetsNone() throws {
        let other = try LoopbackServer(replies: [.items([1])])
        let bench = try bench { .redirect(to: other.url + $0.target + "&from=x\($0.target.dropFirst(7))&p=1") }
        #expect(try bench.fetch().ids == [1])
        let (own, foreign) = (bench.server.requests[0], other.requests[0])
        #expect(own.headers["authorization"] == "Bearer " + Self.secret && own.query["k"] == Self.secret)
        #expect(foreign.target == "/items?p=1" && foreign.headers["x-b"] == "b")
        #expect(!"\(foreign.headers)".contains("hunter2"))
        bench.server.answer { .redirect(to: other.url + "/" + $0.target.dropFirst(7)) }
        #expect(try bench.failure()?.code == .redirect && other.requests.count == 1)
    }

    @Test func aLinkGetsTheQuerySecretsThatItLacks() throws {
        let links = ["<?p=2>; rel=next", "<?p=3&k=own>; rel=next", ""]
        let bench = try bench { .items([$0.index], headers: ["Link": links[$0.index]]) }
        try bench.fetch()
        #expect(bench.server.requests.map { $0.query["k"] } == [Self.secret, Self.secret, "own"])
    }

    @Test func aPasswordThatIsWrittenOutInABodyReachesNoMessage() throws {
        let bench = try bench("method: POST, body: {user: {password: quince-tree}}") { .json($0.body, status: 400) }
        let said = try #require(try bench.failure()).description
        #expect(said.contains("password") && !said.contains("quince"), "\(said)")
    }

    @Test func anEchoedSecretReachesNoMessageAndNoCheckpoint() throws {
        let padding = String(repeating: "x", count: 52)
        let bench = try bench(Self.everywhere + ", error: error, incremental: {cursor: at, param: since}") { request in
            switch request.index {
            case 0: .json("bad \(request.target) \u{1b}[0m", status: 400)
            case 1: .json(#"{"data":[],"error":"no hunter2\/a b\u002bc"}"#)
            case 2: .json(#"{"data":[{"id":"\#(padding + Self.secret)"}]}"#)
            default:
                .json(
                    #"{"data":[{"id":1,"at":"\#(Self.secret)"},{"id":"\#(Self.secret)"}]}"#,
                    headers: ["ETag": Self.secret])
            }
        }
        var said = try (0..<3).map { _ in try bench.failure()?.description ?? "" }
        let fetched = try bench.fetch()
        said += fetched.problems.map(\.message)
        #expect(said.count == 4 && said.allSatisfy { $0.contains("[secret]") && !$0.contains("hunter") }, "\(said)")
        #expect(!said[0].contains("\u{1b}") && fetched.parts[0].checkpoint == .init())
    }

    @Test func whatTheStoreIsToldOfARecordThatFailsTheRefreshHoldsNone() throws {
        let bench = try FetchBench("on_reject: fail, query: {k: {env: KEY}}") {
            .json(#"{"data":[{"id":1,"archived":"\#($0.query["k"] ?? "")"}]}"#)
        }
        (bench.entity, bench.environment["KEY"]) = ("repo", "hunter2")
        #expect(try bench.failure()?.code == .rejected)
        let problem = try #require(bench.fetcher?.rejected?.problems.first)
        #expect(problem.key != nil && problem.message.contains("[secret]") && !problem.message.contains("hunter2"))
    }

    @Test func onlyTheLatestOfTheCookiesThatWereReplacedAreLookedFor() {
        let redactor = Redactor()
        redactor.add("hunter2")
        for turn in 0...Redactor.formerCookieLimit + 1 {
            redactor.add([HTTPCookie(line: "session"), HTTPCookie(line: "\(turn)-turn")])
        }
        #expect(redactor.redact("hunter2 session 0-turn 1-turn") == "[secret] [secret] 0-turn [secret]")
    }

    @Test func aShortSecretIsHiddenOnlyAsAWord() {
        let redactor = Redactor()
        for secret in ["at", "Bearer abcdefgh"] { redactor.add(secret) }
        #expect(redactor.redact("status at Bearer abcdefgh") == "status [secret] Bearer [secret]")
    }

    @Test(arguments: ["ab%25cdefgh", #"ab\\cdefgh"#, "abcdefgh%25ijkl"])
    func aSecretThatLooksEscapedIsHidden(secret: String) {
        let redactor = Redactor()
        redactor.add(secret)
        #expect(redactor.redact("no \(secret).") == "no [secret]." && redactor.findsSecret(in: secret))
    }

    @Test func aNameThatOnlyStartsLikePagingSuggestsASecret() {
        let secrets = ["page_access_token", "PagerDuty-Token", "nextcloud_key", "sync_password", "token", "key"]
        let open = ["pageToken", "next_page_token", "pagination_token", "continuation-token", "startkey", "page"]
        #expect((secrets + open).filter(Credentials.suggestsSecret) == secrets)
    }

    @Test func readsSecretsAnewFromFilesAndCredentials() throws {
        let bench = try FetchBench("auth: {basic: {user: me, password: {file: a}}}, headers: {X-A: {credential: b}}")
        #expect(try bench.failure()?.code == .credentials)
        bench.environment["CREDENTIALS_DIRECTORY"] = bench.directory.path
        try bench.directory.write("a", "pw\r\n")
        for text in ["one\n", "two"] {
            try bench.directory.write("b", text)
            try bench.fetch()
        }
        #expect(bench.server.requests.map { $0.headers["x-a"] } == ["one", "two"])
        #expect(bench.server.requests[0].headers["authorization"] == "Basic bWU6cHc=")
        for text in ["", "a\nX-Injected: b"] {
            try bench.directory.write("b", text)
            #expect(try bench.failure()?.code == .credentials)
        }
    }

    @Test func aSecretMayComeFromAPipeThatCannotHangTheRefresh() throws {
        let bench = try FetchBench("auth: {bearer: {file: pipe}}")
        let pipe = bench.directory.path + "/pipe"
        try #require(mkfifo(pipe, 0o600) == 0)
        try Worker { try? FileHandle(forWritingAtPath: pipe)?.write(contentsOf: Array("piped\n".utf8)) }
        try bench.fetch()
        #expect(bench.server.requests.map { $0.headers["authorization"] } == ["Bearer piped"])
        let cancelled = Cancellation()
        cancelled.cancel()
        #expect(try bench.failure(cancellation: cancelled)?.code == .cancelled)
        bench.options += ", timeout: 30ms"
        #expect(try bench.failure()?.message.contains("nothing came from \(pipe)") == true)
        bench.options = "tls: {ca: pipe}"
        #expect(try bench.failure()?.code == .tls)
    }

    @Test func aLoginInTheURLIsSentAndNotShown() throws {
        let bench = try FetchBench(replies: [Reply(status: 500)])
        bench.url = "http://me:p%77@127.0.0.1:\(bench.server.port)/items?token=abcdef"
        #expect(try bench.failure()?.message == "\(bench.server.url)/items answered with HTTP status 500")
        #expect(bench.server.requests[0].headers["authorization"] == "Basic bWU6cHc=")
    }

    @Test func anOAuth2TokenIsKeptAndRenewedOnceWhenRefused() throws {
        let options = "auth: {oauth2: {token_url: UP/token, client_id: app, client_secret: {env: KEY}, scope: a b}}"
        let bench = try bench(options) { request in
            if request.path == "/token" {
                return .json(#"{"access_token":"token-\#(request.index)","expires_in":"900"}"#)
            }
            let token = request.headers["authorization"] ?? ""
            return token == "Bearer token-2" && request.index < 5 ? .items([1]) : .json(token, status: 401)
        }
        try bench.fetch()
        try bench.fetch()
        #expect(try bench.failure()?.message.hasSuffix("401: Bearer [secret]") == true)
        #expect(bench.targets.map { $0.dropFirst().prefix(1) }.joined() == "titiiiti")
        let asked = bench.server.requests[0]
        #expect(asked.body == "grant_type=client_credentials&scope=a%20b")
        #expect(asked.headers["authorization"] == "Basic YXBwOmh1bnRlcjIlMkZhJTIwYiUyQmM=")
    }
}
