import Foundation
import SyncdTestSupport
import Testing

/// Does what a page says: saves each block that names a file, runs each command of a `console` block, and compares
/// what it prints. The site's loopback server stands for every public one.
final class Reader {
    let site: Site
    /// What the page tells its reader to export.
    var variables: [String: String] = [:]
    /// Started by `syncd run`.
    private(set) var daemon: ChildProcess?

    init() throws { site = try Site() }

    /// `prepare` runs before each `console` block, with its number from 0, and may change what the server has.
    func follow(_ page: Page, prepare: (Int) throws -> Void = { _ in }) async throws {
        var count = 0
        for block in site.withLocalServer(page.text).matches(of: /(?s)```(\w*) ?([\w.]*)(\n.*?)```/) {
            if !block.2.isEmpty { try site.directory.write(String(block.2), String(block.3.dropFirst())) }
            guard block.1 == "console" else { continue }
            try prepare(count)
            count += 1
            for step in block.3.components(separatedBy: "\n$ ").dropFirst() {
                let command = String(step.prefix { $0 != "\n" })
                try await type(command, expecting: String(step.dropFirst(command.count)))
            }
        }
        try #require(count > 0, "the page has no commands")
    }

    private func type(_ command: String, expecting output: String) async throws {
        guard command != "syncd run" else {
            daemon = try start("exec " + command)
            try await daemon?.wait { (try? site.ask("/_status")) != nil }
            return
        }
        let child = try start(command)
        try await child.wait { child.exitStatus != nil }
        #expect(comparable(child.output) == comparable(output), "\(command)")
    }

    private func start(_ command: String) throws -> ChildProcess {
        try site.startShell("exec 2>&1; " + variables.map { "export \($0)='\($1)'; " }.joined() + command)
    }

    /// Without durations, and without the size of a download, in which the server's port may stand.
    private func comparable(_ output: String) -> [String] {
        output.replacing(site.directory.path, with: "/home/you/books").replacing(/[\d.]+ m?s\b/, with: "some time")
            .replacing(/[\d.]+ (Ki)?B\b/, with: "some bytes")
            .split(whereSeparator: \.isNewline).map { $0.trimmingCharacters(in: .whitespaces) }
    }
}
