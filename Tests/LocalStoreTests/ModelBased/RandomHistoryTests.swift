import Foundation
import Testing

/// `SYNCD_SEEDS=0-20000 scripts/test --filter randomHistories` runs longer, and `SYNCD_SEEDS=7-7` replays one.
struct RandomHistoryTests {
    private static let failureLimit = 4
    /// Each reaches, in some theme, a case that only one history in thousands does.
    private static let rareSeeds: [UInt64] = [334, 443, 529, 575, 8268, 10709]

    @Test(arguments: Design.Theme.allCases)
    func randomHistoriesGiveWhatTheRulesSay(theme: Design.Theme) throws {
        let asked = ProcessInfo.processInfo.environment["SYNCD_SEEDS"]
        let bounds = (asked ?? (theme == .graph ? "0-179" : "0-59")).split(separator: "-").compactMap { UInt64($0) }
        let seeds = try Array(#require(bounds.first)...#require(bounds.last)) + (asked == nil ? Self.rareSeeds : [])
        var failures = 0
        for seed in seeds where failures < Self.failureLimit {
            var history = History(theme, seed: seed)
            guard var complaint = try Replay(history).complaint() else { continue }
            try history.shorten { shorter in
                guard let found = try Replay(shorter).complaint() else { return false }
                complaint = found
                return true
            }
            failures += 1
            Issue.record("\(theme), seed \(seed): \(complaint)\n\(history)")
        }
    }
}
