import Foundation
import SyncdTestSupport
import Testing

/// Follows docs/tutorial.md: saves each block that names a file, runs each command, and compares what it prints.
struct TutorialTests {
    @Test func theTutorialPrintsWhatItSays() async throws {
        let site = try Site()
        func start(_ command: String) throws -> ChildProcess { try site.startShell("exec 2>&1; " + command) }
        func comparable(_ output: String) -> [String] {
            output.replacing(site.directory.path, with: "/home/you/books").replacing(/[\d.]+ m?s\b/, with: "some time")
                .split(separator: "\n").map { $0.trimmingCharacters(in: .whitespaces) }
        }

        var daemon: ChildProcess?
        let text = try projectText("docs/tutorial.md")
        for block in text.matches(of: /(?s)```(\w+) ?([\w.]*)(\n.*?)```/) {
            guard block.1 == "console" else {
                try site.directory.write(String(block.2), String(block.3.dropFirst()))
                continue
            }
            for step in block.3.components(separatedBy: "\n$ ").dropFirst() {
                let command = String(step.prefix { $0 != "\n" })
                if command == "syncd run" {
                    daemon = try start("exec " + command)
                    try await daemon?.wait { (try? site.ask("/_status")) != nil }
                    continue
                }
                let child = try start(command)
                try await child.wait { child.exitStatus != nil }
                #expect(comparable(child.output) == comparable(String(step.dropFirst(command.count))), "\(command)")
            }
        }
        #expect(daemon?.stop() == 0)
    }
}
