import SyncEngine
import SyncdJSONStream

/// `refresh --dry-run --diff`. A diff can name every row, so it stays lines of JSON and never becomes one tree.
extension RefreshReport {
    private static let newline = UInt8(ascii: "\n")

    /// Its JSON, with each feed's `diff` if it has them.
    var jsonBytes: [UInt8] {
        guard let diffs else { return json.bytes }
        var bytes = Array("{\"feeds\":[".utf8)
        for (index, feed) in feeds.enumerated() {
            if index > 0 { bytes += ",".utf8 }
            bytes += feed.json.bytes.dropLast()
            bytes += ",\"diff\":[".utf8
            bytes += diffs[feed.name, default: []].dropLast().map { $0 == Self.newline ? UInt8(ascii: ",") : $0 }
            bytes += "]}".utf8
        }
        bytes += "]}".utf8
        return bytes
    }

    /// What a daemon sends to the command: the report, then each feed's diff after a NUL.
    var packed: [UInt8] {
        var bytes = json.bytes
        guard let diffs else { return bytes }
        for feed in feeds { bytes += [0] + diffs[feed.name, default: []] }
        return bytes
    }

    init(packed bytes: [UInt8]) throws(CommandError) {
        let parts = bytes.split(separator: 0, omittingEmptySubsequences: false)
        guard var report = JSONLiteral.decode(Self.self, from: Array(parts[0])) else {
            throw CommandError(.failed, "the daemon does not answer as syncd \(programVersion) does")
        }
        let diffs = zip(report.feeds.map(\.name), parts.dropFirst().map(Array.init))
        report.diffs = parts.count == 1 ? nil : Dictionary(diffs) { first, _ in first }
        self = report
    }

    func printDiff(of feed: String) throws {
        var lines: [String] = []
        for entry in diffs?[feed]?.split(separator: Self.newline) ?? [] {
            let change = try JSONLiteral(parsing: Array(entry))
            let cause = change["cause"]?.scalarText.map { "  (\($0))" } ?? ""
            lines.append("  \(change["entity"]?.scalarText ?? "") \(Wording.line(forChange: change))\(cause)")
            guard lines.count == 1000 else { continue }
            try Console.print(lines: lines)
            lines.removeAll()
        }
        try Console.print(lines: lines)
    }
}
