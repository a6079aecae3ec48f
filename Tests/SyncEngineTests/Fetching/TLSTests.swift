import SyncdModel
import SyncdTestSupport
import Testing

@testable import SyncEngine

/// `openssl s_server` on a loopback port. It serves the files of its directory, which also holds its certificates.
private struct TLSServer {
    let port: Int
    let process: ChildProcess

    init(in directory: String, demandsCertificate: Bool) async throws {
        func openssl(_ words: String) throws -> ChildProcess {
            try ChildProcess(
                "/usr/bin/env", ["-C", directory, "openssl"] + words.split(separator: " ").map(String.init))
        }
        for (name, issuer) in [("ca", nil), ("stranger", nil), ("server", "ca"), ("client", "ca")] {
            let signing = issuer.map { " -CA \($0).pem -CAkey \($0).key -addext subjectAltName=IP:127.0.0.1" } ?? ""
            let request = "req -x509 -newkey ed25519 -nodes -subj /CN=\(name) -keyout \(name).key -out \(name).pem"
            try await openssl(request + signing).finish()
        }
        let demand = demandsCertificate ? " -Verify 1 -verify_return_error -CAfile ca.pem" : ""
        let process = try openssl("s_server -WWW -accept 127.0.0.1:0 -cert server.pem -key server.key" + demand)
        let announcement = /ACCEPT .*:(\d+)\n/
        try await process.wait { process.output.contains(announcement) }
        port = try #require(process.output.firstMatch(of: announcement).flatMap { Int($0.1) })
        self.process = process
    }
}

struct TLSTests {
    @Test(arguments: [false, true]) func certificatesAreCheckedOnBothSides(demandsCertificate: Bool) async throws {
        let bench = try FetchBench()
        try bench.directory.write("items", #"{"data":[{"id":1}]}"#)
        let server = try await TLSServer(in: bench.directory.path, demandsCertificate: demandsCertificate)
        defer { withExtendedLifetime(server) {} }
        let full = "tls: {ca: ca.pem, cert: client.pem, key: client.key}"
        let cases: [(host: String, options: String, code: Failure.Code?)] = [
            ("127.0.0.1", full, nil), ("localhost", full, .tls), ("127.0.0.1", "", .tls),
            ("127.0.0.1", "tls: {ca: stranger.pem}", .tls), ("127.0.0.1", "tls: {ca: absent.pem}", .tls),
            ("127.0.0.1", "tls: {ca: ca.pem}", demandsCertificate ? .tls : nil),
        ]
        for each in cases {
            (bench.url, bench.options) = ("https://\(each.host):\(server.port)/items", each.options)
            let failure = try bench.failure()
            #expect(failure?.code == each.code, "\(each): \(String(describing: failure))")
        }
        // A redirect leads to another origin, to which the client does not identify itself.
        bench.server.answer { [port = server.port] _ in .redirect(to: "https://127.0.0.1:\(port)/items") }
        (bench.url, bench.options) = ("UP/items", full)
        #expect(try (bench.failure() != nil) == demandsCertificate)
    }
}
