import Foundation
import SyncdHTTPClient
import SyncdPosix
import SyncdTestSupport
import Testing

struct ListenTests {
    private static let bearer: HTTPHeaders = ["Authorization": "Bearer quince"]

    private let site: Site
    private let port: UInt16

    init() throws {
        site = try Site()
        port = try TCPAddress(loopbackPort: 0).listen().port
        site.serve(Site.rows(2))
        try site.directory.write("reader.token", "quince\n")
    }

    private func listen(_ options: String = "token: {file: reader.token}", host: String = "127.0.0.1") throws {
        try site.configure("listen: {address: '\(host):\(port)', \(options)}\n" + Site.items())
    }

    private func ask(_ target: String, _ method: String = "GET", _ headers: HTTPHeaders = [:]) throws -> HTTPResponse {
        let request = HTTPRequest(method: method, url: "http://127.0.0.1:\(port)" + target, headers: headers)
        return try HTTPSession(.network(environment: [:])).send(request)
    }

    @Test func aTokenGuardsAllButHealthAndThePageAndNothingWrites() async throws {
        try listen()
        let daemon = try await site.daemon()
        for route in ["/item", "/", "/_status", "/_runs", "/_metrics", "/_model", "/_ui/../item", "/%5Fstatus"] {
            #expect(try ask(route).status == 401, "\(route)")
            #expect(try ask(route, "GET", ["Authorization": "Bearer quinc"]).status == 401, "\(route)")
            #expect(try ask(route, "GET", Self.bearer).status == 200, "\(route)")
        }
        #expect(try ask("/_health").text == #"{"healthy":true}"#)
        #expect(try ask("/_ui/").headers["Content-Security-Policy"]?.hasPrefix("default-src 'self';") == true)
        for (method, route) in [
            ("POST", "/_refresh"), ("GET", "/_refresh"), ("POST", "/_delete/item?_all"), ("OPTIONS", "/item"),
        ] {
            #expect(try ask(route, method, Self.bearer).status == 405, "\(method) \(route)")
        }
        let csv = try ask(
            "/item?_format=csv&select=id", "GET", ["Authorization": "bearer quince", "Cache-Control": "max-age=0"])
        #expect(csv.text.split(whereSeparator: \.isNewline) == ["id", "0", "1"])
        #expect(site.upstream.requests.count == 1 && daemon.stop() == 0)
    }

    @Test func withoutATokenOnlyLoopbackHostsAndListedOriginsAreServed() async throws {
        let friend = "https://charts.example.com"
        try listen("origins: ['\(friend)']")
        let daemon = try await site.daemon()
        let hosts = [
            "LOCALHOST": 200, "127.0.0.2:80": 200, "[::1]:1": 200, "localhost.example.com": 403,
            "127.0.0.1.example.com": 403, "[::]": 403, "localhost:80@example.com": 403,
        ]
        for (host, status) in hosts { #expect(try ask("/item", "GET", ["Host": host]).status == status, "\(host)") }
        for origin in [friend, friend + ".example.org", "null"] {
            for method in ["GET", "OPTIONS"] {
                let allowed = try ask("/item", method, ["Origin": origin]).headers["Access-Control-Allow-Origin"]
                #expect(allowed == (origin == friend ? friend : nil))
            }
        }
        #expect(daemon.stop() == 0)
    }

    @Test func aReloadRotatesTheTokenAndNeverUnlocksTheOldAddress() async throws {
        try listen()
        let daemon = try await site.daemon()
        try site.directory.write("reader.token", "")
        #expect(try await site.run("reload", status: 1).errors.contains("is empty"))
        #expect(try ask("/item", "GET", Self.bearer).status == 200)
        try site.directory.write("reader.token", "medlar")
        try await site.run("reload")
        #expect(try ask("/item", "GET", Self.bearer).status == 401)
        #expect(try ask("/item", "GET", ["Authorization": "Bearer medlar"]).status == 200)
        try listen("", host: "127.0.0.2")
        try await site.run("reload")
        #expect(try ask("/item").status == 401 && daemon.errors.contains("only after a restart"))
        try site.configure(Site.items())
        try await site.run("reload")
        #expect(throws: HTTPError.self) { try ask("/_health") }
    }

    @Test func aTakenPortOrAMissingTokenStopsTheStart() async throws {
        try listen("token: {file: absent.token}")
        #expect(try await site.run("run", status: 1).errors.contains(/syncd.yaml:1:\d+: the token .*absent.token/))
        let taken = try TCPAddress(loopbackPort: 0).listen()
        defer { withExtendedLifetime(taken) {} }
        try site.configure("listen: localhost:\(taken.port)\n" + Site.items())
        #expect(try await site.run("run", status: 1).errors.contains("syncd.yaml:1:9: cannot listen on 127.0.0.1:"))
        #expect(try await site.run("ui", "--port", "\(taken.port)", status: 1).errors.contains("already in use"))
        #expect(try !site.files().contains("syncd.sock"))
    }

    @Test func runawaySQLOverTCPLeavesTheSocketItsTurn() async throws {
        try listen("")
        let daemon = try await site.daemon()
        let endless = "/_sql?q=with+recursive+n(i)+as+(select+1+union+all+select+i+from+n)+select+count(*)+from+n"
        let url = "http://127.0.0.1:\(port)\(endless)"
        let hogs = try ChildProcess(
            "/usr/bin/curl", ["--parallel", "--parallel-immediate", "--verbose"] + Array(repeating: url, count: 12))
        try await hogs.wait { hogs.errors.ranges(of: "> GET").count == 12 }
        for _ in 0..<20 { #expect(try site.ask("/_sql?q=select+1").status == 200) }
        hogs.stop()
        #expect(daemon.stop() == 0)
    }

    @Test func uiRelaysToADaemonWithoutCausingARefresh() async throws {
        let daemon = try await site.daemon()
        let ui = try ChildProcess(ChildProcess.syncd, ["ui", "--socket", site.socket, "--port", "\(port)"])
        try await ui.wait { ui.output.hasSuffix("\n") }
        let token = try #require(ui.output.firstMatch(of: /#token=(\w{32})/)).1
        let headers: HTTPHeaders = [
            "Authorization": "Bearer \(token)", "Cache-Control": "max-age=0", "Prefer": "count=exact",
        ]
        let large = "/_sql?q=select+hex(zeroblob(200000))+from+item"
        #expect(try ask(large, "GET", headers).body == site.ask(large).body)
        #expect(try ask("/item", "HEAD", headers).headers["Content-Range"] == "0-1/2")
        #expect(try ask("/itme", "GET", headers).status == 404 && ask("/item").status == 401)
        #expect(site.upstream.requests.count == 1 && daemon.stop() == 0)
        #expect(try ask("/item", "GET", headers).status == 503 && ui.stop() == 0)
    }
}
