import Foundation
import SyncdTestSupport
import Testing

struct UsageTests {
    private func output(_ arguments: String...) async throws -> String {
        try await ChildProcess(ChildProcess.syncd, arguments).finish()
    }

    @Test(arguments: [
        ("refersh", "Did you mean syncd refresh?"), ("refresh --froce", "Did you mean --force?"),
        ("--verison", "Did you mean --version?"), ("-c x check", "after the name of the command"),
        ("query item --format cvs", "Did you mean csv?"), ("query item --format", "needs a FORMAT"),
        ("query item --count=1", "takes no value"), ("why item", "KEY is missing"), ("check extra", "one argument too"),
        ("query item year", "NAME=VALUE"), ("query _status", "no entity"), ("", "Commands:"),
        ("check -c /absent/\u{1b}.yaml", "/absent/\\u"),
    ])
    func wrongUsageIsExplained(line: String, advice: String) async throws {
        let command = try ChildProcess(ChildProcess.syncd, line.split(separator: " ").map(String.init))
        #expect(try await command.finish(status: 2) == "")
        #expect(command.errors.contains(advice))
    }

    @Test func everyCommandHasAnExampleAndIsInTheManuals() async throws {
        let listing = try await output("--help").components(separatedBy: "\n\n").first { $0.hasPrefix("Commands:") }
        let names = try #require(listing).matches(of: /\n  (\w+)/).map { String($0.1) }
        let manual = try await output("_generate", "man")
        let guide = try String(
            contentsOf: URL(filePath: #filePath).appending(path: "../../../docs/operations.md").standardized,
            encoding: .utf8)
        #expect(names.count >= 12)
        for name in names {
            let help = try await output(name, "--help")
            let options = help.matches(of: /\n  (--[a-z-]+)/).map { String($0.1) }
            let row = guide.split(separator: "\n").first { $0.hasPrefix("| `syncd \(name)") } ?? ""
            #expect(help.components(separatedBy: "Examples:\n").last?.contains("syncd \(name)") == true)
            #expect(manual.contains(".SS \"syncd \(name)"))
            #expect(!row.isEmpty && options.allSatisfy { $0 == "--socket" || row.contains($0) }, "\(name)")
        }
        #expect(try await output("--version") == "syncd 0.2.0\n")
    }

    @Test(arguments: [
        ("ref", "refresh"), ("refresh --dr", "--dry-run"), ("query --format nd", "ndjson"),
        ("query -c CONFIG i", "item"), ("refresh -c CONFIG i", "items"), ("query -c CONFIG item i", ""),
    ])
    func bashCompletes(line: String, offer: String) async throws {
        let site = try Site()
        let script = """
            source <("$1" _generate bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _syncd "$1"; echo "${COMPREPLY[*]}"
            """
        let words = line.split(separator: " ").map { $0 == "CONFIG" ? site.config : String($0) }
        let bash = try ChildProcess("/bin/bash", ["-c", script, "bash", ChildProcess.syncd] + words)
        #expect(try await bash.finish() == offer + "\n")
    }
}
