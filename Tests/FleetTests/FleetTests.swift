import Foundation
import SyncdHTTPClient
import SyncdTestSupport
import Testing

private let nginx = [ProcessInfo.processInfo.environment["NGINX"] ?? "", "/usr/sbin/nginx"].first {
    FileManager.default.isExecutableFile(atPath: $0)
}

/// Runs the recipe in config/fleet, with only its addresses and paths changed.
@Suite(.enabled(if: nginx != nil, "scripts/test provides nginx")) struct FleetTests {
    private let upstream: LoopbackServer
    private let directory: TemporaryDirectory
    private let hub: ChildProcess
    private let proxy: ChildProcess
    private let port: Int

    init() async throws {
        let directory = try TemporaryDirectory()
        let upstream = try LoopbackServer { _ in Self.quakes(magnitude: 4.5) }
        let port = try LoopbackServer { _ in .silence }.port
        let path = directory.path
        let configuration = try Self.recipe(
            "hub.yaml", in: directory,
            [
                "https://earthquake.usgs.gov": upstream.url, "every: 1m": "every: 1d", "/var/lib/syncd": path,
                "/run": path,
            ])
        let site = try Self.recipe("nginx.conf", in: directory, ["/run": path, "8080": "127.0.0.1:\(port)"])
        let temporaries = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path \(path);" }
        let main = try directory.write(
            "main.conf",
            """
            daemon off; master_process off; pid \(path)/nginx.pid; error_log stderr; events {}
            http {
                log_format brief '$status'; access_log \(path)/access.log brief;
                \(temporaries.joined()) include \(site);
            }
            """)
        hub = try ChildProcess(ChildProcess.syncd, ["run", "-c", configuration])
        proxy = try ChildProcess(#require(nginx), ["-e", "stderr", "-c", main])
        (self.directory, self.upstream, self.port) = (directory, upstream, port)
        try await proxy.wait { FileManager.default.fileExists(atPath: path + "/nginx.pid") }
        try await hub.wait { (try? askHub("GET", "/_health"))?.status == 200 }
    }

    @Test func aFleetCostsTheUpstreamOneRequest() async throws {
        let hosts = try (0..<3).map { _ in try TemporaryDirectory() }
        let mirrors = try hosts.map {
            try Self.recipe(
                "mirror.yaml", in: $0,
                ["hub.example.com:8080": "127.0.0.1:\(port)", "/var/lib/syncd": $0.path, "/run": $0.path])
        }
        func refreshAll() async throws {
            let rows = try Self.rows(askHub("GET", "/quake").text)
            #expect(rows.count == 2)
            for mirror in mirrors {
                try await ChildProcess(ChildProcess.syncd, ["refresh", "-c", mirror]).finish()
                let copy = try await ChildProcess(ChildProcess.syncd, ["query", "-c", mirror, "quake"]).finish()
                #expect(try Self.rows(copy) == rows)
            }
        }
        try await refreshAll()
        try await refreshAll()
        #expect(upstream.requests.count == 1)

        upstream.answer { _ in Self.quakes(magnitude: 5.5) }
        #expect(try askHub("POST", "/_refresh").text.contains(#""updated""#))
        try await refreshAll()
        #expect(upstream.requests.count == 2)

        proxy.stop()
        let log = try String(contentsOfFile: directory.path + "/access.log", encoding: .utf8)
        #expect(log.split(separator: "\n").joined(separator: " ") == "200 200 200 304 304 304 200 200 200")
    }

    @Test func onlyEntitiesAreExposed() async throws {
        // Past a second, the hub would honour a max-age of 0.
        try await Task.sleep(for: .seconds(1.1))
        let cases = [
            ("GET", "/quake?mag=gt.4", 200), ("HEAD", "/quake", 200), ("GET", "/", 404), ("GET", "/_status", 404),
            ("GET", "/%5Fstatus", 404), ("GET", "/_sql?q=SELECT+1", 404), ("GET", "/quake%2F..%2F_schema", 404),
            ("GET", "/quake%0A", 404), ("POST", "/_refresh", 404), ("POST", "/_delete/quake", 404),
            ("DELETE", "/quake", 403),
        ]
        let session = try HTTPSession(.network(environment: [:]))
        for (method, path, status) in cases {
            let request = HTTPRequest(
                method: method, url: "http://127.0.0.1:\(port)\(path)", headers: ["Cache-Control": "max-age=0"])
            #expect(try session.send(request).status == status, "\(method) \(path)")
        }
        #expect(upstream.requests.count == 1)
    }

    private func askHub(_ method: String, _ path: String) throws -> HTTPResponse {
        try HTTPSession(.unixSocket(path: directory.path + "/syncd.sock"))
            .send(HTTPRequest(method: method, url: "http://localhost" + path))
    }

    private static func recipe(
        _ name: String, in directory: TemporaryDirectory, _ replacements: KeyValuePairs<String, String>
    ) throws -> String {
        let path = URL(filePath: #filePath).deletingLastPathComponent().path + "/../../config/fleet/" + name
        var text = try String(contentsOfFile: path, encoding: .utf8)
        for (old, new) in replacements {
            try #require(text.contains(old))
            text.replace(old, with: new)
        }
        return try directory.write(name, text)
    }

    private struct Quake: Decodable, Equatable {
        let id: String
        let mag: Double
        let place: String?
        let time: String
    }

    private static func rows(_ json: String) throws -> [Quake] {
        try JSONDecoder().decode([Quake].self, from: Data(json.utf8))
    }

    private static func quakes(magnitude: Double) -> LoopbackServer.Reply {
        .json(
            """
            {"features": [{"id": "a", "properties": {"mag": \(magnitude), "place": "Ísafjörður", "time": 1753820813120}},
                          {"id": "b", "properties": {"mag": 0.1, "place": null, "time": 1753820814000}}]}
            """)
    }
}
