import Foundation
import SyncdTestSupport

extension Site {
    /// Runs commands as a reader would type them in the site's directory. The first that fails ends the shell.
    func startShell(_ script: String, path: String = Bundle.main.bundlePath + ":/usr/bin:/bin") throws -> ChildProcess {
        try ChildProcess(
            "/bin/bash", ["-ec", "cd \"$1\"\n" + script, "bash", directory.path], environment: ["PATH": path])
    }

    /// What the commands print. Throws if one fails.
    @discardableResult
    func runShell(_ script: String) async throws -> String {
        try await startShell(script).finish().trimmingCharacters(in: .newlines)
    }

    /// The text with the loopback server in place of each public one.
    func withLocalServer(_ text: String) -> String { text.replacing(/https:\/\/[^\/\s]+/, with: upstream.url) }

    /// Serves the sample of earthquakes at the path of the real feed.
    func serveQuakes(edit: (String) -> String = { $0 }) throws {
        serve(
            edit(try projectText("config/samples/quakes.geojson")), at: "/earthquakes/feed/v1.0/summary/2.5_day.geojson"
        )
    }
}
