import SyncEngine
import SyncdLocalStore
import SyncdModel

/// Numbers and reports in words.
enum Wording {
    static func count(_ number: Int, _ noun: String, plural: String? = nil) -> String {
        "\(number) \(number == 1 ? noun : plural ?? noun + "s")"
    }

    static func size(_ bytes: Int) -> String {
        guard let (unit, shift) = [("GiB", 30), ("MiB", 20), ("KiB", 10)].first(where: { bytes >> $1 > 0 }) else {
            return "\(bytes) B"
        }
        return "\(tenths(Double(bytes) / Double(1 << shift))) \(unit)"
    }

    /// Exact, as a configuration would spell it.
    static func duration(milliseconds: Int64) -> String {
        let units: [(name: String, size: Int64)] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60000), ("s", 1000)]
        let unit = units.first { milliseconds.isMultiple(of: $0.size) } ?? ("ms", 1)
        return "\(milliseconds / unit.size)\(unit.name)"
    }

    /// Rounded down to a unit that suits it.
    static func span(seconds: Double) -> String {
        switch seconds {
        case ..<1: "\(Int(max(seconds, 0) * 1000)) ms"
        case ..<10: "\(tenths(seconds)) s"
        case ..<120: "\(Int(seconds)) s"
        case ..<7200: "\(Int(seconds / 60)) min"
        case ..<172_800: "\(Int(seconds / 3600)) h"
        default: "\(Int(min(seconds / 86400, 1e9))) days"
        }
    }

    /// One for each entity, such as "quake: 7 inserted, 10 deleted".
    static func changes(_ entities: [String: Counts]) -> [String] {
        entities.sorted { $0.key < $1.key }.map { name, counts in
            "\(name): " + tally(["inserted": counts.inserted, "updated": counts.updated, "deleted": counts.deleted])
        }
    }

    /// One line.
    static func summary(of report: FeedReport) -> String {
        if let error = report.error { return "\(report.name): failed (\(error.code.rawValue)): \(error)" }
        let fetched = report.parts.map { "\($0.fetched) of \(count($0.total, "part")), " } ?? ""
        let cost =
            "in \(span(seconds: report.seconds)) (\(fetched)\(count(report.pages, "page")), \(size(report.bytes)))"
        let failed = report.parts?.failed ?? 0
        let rest = tally([
            (failed == 1 ? "part failed" : "parts failed"): failed,
            "rejected": report.rejected, "stored with a value cleared": report.cleared, "held": report.held,
            "denied": report.denied,
        ])
        let parts = ["\(report.name): \(report.status.rawValue) \(cost)"] + changes(report.entities) + [rest]
        return parts.filter { !$0.isEmpty }.joined(separator: "; ")
    }

    /// The first of its problems, and how many follow.
    static func problems(of report: FeedReport, limit: Int) -> [String] {
        let shown = report.problems.prefix(limit).map(line)
        let more = report.problems.count - shown.count
        return shown + (more > 0 ? ["the JSON report has \(count(more, "more problem"))"] : [])
    }

    /// Such as `book 7 at [3].pages: "many" is not an integer`.
    static func line(for problem: Problem) -> String {
        var place = problem.path.map { [$0] } ?? []
        if let entity = problem.entity, case .object(let key)? = problem.key {
            let values = key.map { ($0.value.scalarText ?? $0.value.description).withSlice { $0.excerpt() } }
            place.insert("\(entity) \(values.joined(separator: ", "))", at: 0)
        }
        return (place.isEmpty ? "" : place.joined(separator: " at ") + ": ") + problem.message
    }

    private static func tally(_ numbers: KeyValuePairs<String, Int>) -> String {
        numbers.filter { $0.value > 0 }.map { "\($1) \($0)" }.joined(separator: ", ")
    }

    private static func tenths(_ number: Double) -> String { "\((number * 10).rounded() / 10)" }
}
