import Foundation
import SyncdModel
import SyncdPosix
import SyncdTestSupport
import Testing

@testable import SyncEngine

struct CredentialTests {
    private static let client = "auth: {oauth2: {token_url: UP/token, client_id: app, client_secret: {env: SECRET}"
    private static let rotating = client + ", refresh_token: {env: REFRESH}}}"

    /// Each refresh token works once, and each access token for one request.
    private func account(onGrant: @escaping @Sendable () -> Void = {}) throws -> FetchBench {
        let state = Monitor((grants: 0, isUsed: false))
        let bench = try FetchBench(Self.rotating) { request in
            state.withLock { state in
                guard request.path == "/token" else {
                    defer { state.isUsed = true }
                    return state.isUsed ? Reply(status: 401) : .items([1])
                }
                guard request.body.contains("refresh_token=medlar-\(state.grants)") else {
                    return .json(#"{"error":"invalid_grant","got":"\#(request.body)"}"#, status: 400)
                }
                state = (state.grants + 1, false)
                onGrant()
                return .json(#"{"access_token":"sloe-\#(state.grants)","refresh_token":"medlar-\#(state.grants)"}"#)
                    .delayed(by: .milliseconds(30))
            }
        }
        bench.environment = ["SECRET": "plumb-line", "REFRESH": "medlar-0"]
        return bench
    }

    @Test func aReplacedRefreshTokenOutlastsACancelledRefreshAndTheProcess() throws {
        let cancellation = Cancellation()
        let bench = try account { cancellation.cancel() }
        let path = bench.directory.path + "/cache.db"
        #expect(try bench.failure(cancellation: cancellation)?.code == .cancelled)
        #expect(try String(contentsOfFile: path + ".tokens", encoding: .utf8).contains("medlar-1"))
        #expect(try FileSystem.status(of: path + ".tokens").map { $0.st_mode & 0o777 } == 0o600)
        bench.tokens = TokenCache(storePath: path)
        #expect(try bench.fetch().ids == [1] && bench.fetch().ids == [1])
        bench.environment["REFRESH"] = "medlar-revoked"
        let said = try #require(try bench.failure()).description
        #expect(said.contains("invalid_grant") && !said.contains("medlar") && !said.contains("plumb"))
        #expect(said.contains("The refresh token is spent"))
    }

    @Test(arguments: [false, true]) func noRefreshTokenIsSpentUnlessItCanBeSaved(isDamaged: Bool) throws {
        let bench = try account()
        if isDamaged {
            try bench.directory.write("cache.db.tokens", "{\"a")
        } else {
            try FileSystem.makeDirectories(bench.directory.path + "/cache.db.tokens.new")
        }
        let failure = try bench.failure()
        #expect(failure?.code == .credentials && failure?.message.contains("cache.db.tokens") == true)
        #expect(bench.targets.isEmpty)
    }

    @Test func thoseWhoShareAFileNeverSpendTheSameToken() throws {
        let directory = try TemporaryDirectory()
        let (path, spent) = (directory.path + "/tokens", Monitor<[String]>([]))
        let workers = try (0..<4).map { _ in
            try Worker {
                for _ in 0..<3 {
                    try? TokenFile(path: path).spend("t", cancellation: Cancellation()) { token, save in
                        spent.withLock { $0.append(token) }
                        try save(token + "+")
                    }
                }
            }
        }
        for worker in workers { worker.join() }
        #expect(spent.withLock { $0.map(\.count) } == Array(1...12))
    }

    @Test func theClientMovesToTheFormAndStaysThere() throws {
        let bench = try FetchBench(Self.client + ", params: {audience: a, grant_type: own}}}") { request in
            guard request.path == "/token" else { return .items([1]) }
            return request.headers["authorization"] == nil ? .json(#"{"access_token":"sloe"}"#) : Reply(status: 401)
        }
        bench.environment["SECRET"] = "p+q"
        try bench.fetch()
        try bench.fetch()
        let inForm = "client_id=app&client_secret=p%2Bq&audience=a&grant_type=own"
        #expect(bench.server.requests.map(\.body) == ["audience=a&grant_type=own", inForm, "", inForm, ""])
    }

    @Test func aLoginGivesATokenOrSaysWhyNot() throws {
        let login =
            "url: UP/login, secrets: {p: {env: P}}, body: {pw: '{$secret.p}'}, token: 'all[n=1].t', header: X-Auth"
        let bench = try FetchBench("auth: {login: {\(login)}}") { request in
            switch request.index {
            case 0: .json(#"{"all":[{"n":1,"t":"sloe-token"}]}"#)
            case 1, 2: .items([1])
            case 3: Reply(status: 401)
            default: .json(#"{"reason":"locked out","other":"sloe2-token","sent":\#(request.body)}"#)
            }
        }
        bench.environment["P"] = "damson"
        try bench.fetch()
        try bench.fetch()
        let said = try #require(try bench.failure()).description
        #expect(
            bench.server.requests.map { $0.headers["x-auth"] } == [nil, "sloe-token", "sloe-token", "sloe-token", nil])
        #expect(said.contains("locked out") && !said.contains("sloe") && !said.contains("damson"), "\(said)")
    }

    @Test func aSessionStartsAtARedirectAndFollowsItsCookie() throws {
        let bench = try FetchBench("auth: {login: {url: UP/login, form: {user: me}}}") { request in
            switch request.index {
            case 0: Reply(status: 302, headers: ["Location": "/home", "Set-Cookie": "sid=first-one"])
            case 1: .json("<p>Welcome")
            case 2: .items([1], headers: ["Set-Cookie": "sid=second-one"])
            default: .json("no \(request.headers["cookie"] ?? "")", status: 400)
            }
        }
        try bench.fetch()
        #expect(try bench.failure()?.message.hasSuffix("no sid=[secret]") == true)
        #expect(
            bench.server.requests.map { $0.headers["cookie"] } == [
                nil, "sid=first-one", "sid=first-one", "sid=second-one",
            ])
    }

    @Test func aLateAnswerDoesNotBringBackTheCookieThatAnotherHasReplaced() throws {
        let isRenewed = Monitor(false)
        let bench = try FetchBench("for_each: repo, auth: {login: {url: UP/login, form: {user: me}}}") { request in
            switch request.path {
            case "/login": return .json("{}", headers: ["Set-Cookie": "sid=first-one"])
            case "/quick": return .items([1], headers: ["Set-Cookie": "sid=second-one"])
            default:
                _ = isRenewed.wait(timeout: .seconds(60)) { $0 ? () : nil }
                return .items([2])
            }
        }
        bench.url = "UP/{name}"
        bench.observer = { event in if "\(event)".contains("/quick") { isRenewed.update { $0 = true } } }
        for names in [["slow", "quick"], ["later"]] {
            bench.setParents(names)
            try bench.fetch()
        }
        #expect(bench.server.requests.last?.headers["cookie"] == "sid=second-one")
    }

    @Test func a401NamesTheSchemeAndNotTheHeaderThatWasSent() throws {
        let challenge = ["WWW-Authenticate": #"Digest realm="a, b", nonce="c", Negotiate"#]
        let bench = try FetchBench("auth: {basic: {user: {env: KEY}}}") {
            .json("no \($0.headers["authorization"]?.dropFirst(6) ?? "")", status: 401, headers: challenge)
        }
        bench.environment["KEY"] = "key-0001"
        let failure = try #require(try bench.failure())
        #expect(failure.message.hasSuffix("no [secret]") && failure.hint?.contains("Digest or Negotiate auth") == true)
        #expect(bench.server.requests.map { $0.headers["authorization"] } == ["Basic a2V5LTAwMDE6"])
    }

    @Test func aSignedQueryIsSorted() throws {
        let signing = "region: eu-west-1, service: s3, key_id: ID, secret: {env: S}, session_token: {env: S}"
        let bench = try FetchBench("query: {b: 1, a: x y}, auth: {aws: {\(signing)}}")
        bench.environment["S"] = "made-up"
        try bench.fetch()
        let signed =
            "SignedHeaders=accept;host;user-agent;x-amz-content-sha256;x-amz-date;x-amz-security-token,"
        #expect(
            bench.targets == ["/items?a=x%20y&b=1"] && bench.server.requests[0].headers["accept-encoding"] == "gzip")
        #expect(bench.server.requests[0].headers["authorization"]?.contains(signed) == true)
    }

    @Test func aCommandRunsAgainAfterA401() throws {
        let bench = try FetchBench("auth: {bearer: {command: [/bin/sh, -c, 'echo x >> runs; /usr/bin/wc -l < runs']}}")
        {
            $0.headers["authorization"] == "Bearer 2" ? .items([1]) : Reply(status: 401)
        }
        #expect(try bench.fetch().ids == [1] && bench.targets.count == 2)
        let faults = [
            "[/bin/sh, -c, 'echo half-a-token; echo no half-a-token >&2; exit 3']}}": "status 3: no [secret]",
            "[/bin/sleep, 60]}}, timeout: 50ms": "timed out", "[/usr/bin/yes]}}": "more than",
            "[./absent]}}": "cannot run",
        ]
        for (command, words) in faults {
            bench.options = "auth: {bearer: {command: " + command
            let failure = try bench.failure()
            #expect(failure?.code == .credentials && failure?.message.contains(words) == true, "\(command)")
        }
    }
}
