import Foundation
import Model
import TestSupport
import Testing

@testable import SyncEngine

/// `openssl s_server` on a loopback port. It serves the files of its directory, which also holds its certificates.
private final class TLSServer {
    let port: Int
    private let process: Process

    init(in directory: String, demandsCertificate: Bool) throws {
        for (name, issuer) in [("ca", nil), ("stranger", nil), ("server", "ca"), ("client", "ca")] {
            let signing = issuer.map { " -CA \($0).pem -CAkey \($0).key -addext subjectAltName=IP:127.0.0.1" } ?? ""
            let request = "req -x509 -newkey ed25519 -nodes -subj /CN=\(name) -keyout \(name).key -out \(name).pem"
            // Its output ends when it does.
            _ = try Self.openssl(request + signing, in: directory).output.readToEnd()
        }
        let demand = demandsCertificate ? " -Verify 1 -verify_return_error -CAfile ca.pem" : ""
        let started = try Self.openssl(
            "s_server -WWW -accept 127.0.0.1:0 -cert server.pem -key server.key" + demand, in: directory)
        process = started.process
        var said = ""
        while !said.contains(/ACCEPT .*\n/), case let piece = started.output.availableData, !piece.isEmpty {
            said += String(decoding: piece, as: UTF8.self)
        }
        port = try #require(said.firstMatch(of: /ACCEPT .*:(\d+)/).flatMap { Int($0.1) }, "\(said)")
        output = started.output
    }

    /// Kept open, or the server would die of its next message.
    private let output: FileHandle

    deinit { kill(process.processIdentifier, SIGKILL) }

    private static func openssl(_ words: String, in directory: String) throws -> (process: Process, output: FileHandle) {
        let (process, pipe) = (Process(), Pipe())
        process.executableURL = URL(fileURLWithPath: "/usr/bin/env")
        process.arguments = ["env", "-C", directory, "openssl"] + words.split(separator: " ").map(String.init)
        (process.standardOutput, process.standardError) = (pipe, pipe)
        try process.run()
        return (process, pipe.fileHandleForReading)
    }
}

struct TLSTests {
    @Test(arguments: [false, true]) func certificatesAreCheckedOnBothSides(demandsCertificate: Bool) throws {
        let bench = try FetchBench()
        try bench.directory.write("items", #"{"data":[{"id":1}]}"#)
        let server = try TLSServer(in: bench.directory.path, demandsCertificate: demandsCertificate)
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
