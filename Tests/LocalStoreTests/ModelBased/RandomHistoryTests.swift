import Foundation
import Testing

/// `SYNCD_SEEDS=0-20000 scripts/test --filter randomHistories` runs longer, and `SYNCD_SEEDS=7-7` replays one.
struct RandomHistoryTests {
    @Test func randomHistoriesGiveWhatTheRulesSay() throws { try replay(.graph, seeds: "0-179") }

    @Test func randomHistoriesKeepUniqueValuesApart() throws { try replay(.unique, seeds: "0-59") }

    @Test func randomHistoriesKeepTheNewerVersion() throws { try replay(.version, seeds: "0-39") }

    private func replay(_ theme: Design.Theme, seeds: String) throws {
        let bounds = (ProcessInfo.processInfo.environment["SYNCD_SEEDS"] ?? seeds).split(separator: "-").compactMap {
            UInt64($0)
        }
        var failures = 0
        for seed in try #require(bounds.first)...#require(bounds.last) where failures < 8 {
            var history = History(theme, seed: seed)
            guard var complaint = try Replay(history).complaint() else { continue }
            try history.shorten { shorter in
                guard let found = try Replay(shorter).complaint() else { return false }
                complaint = found
                return true
            }
            failures += 1
            Issue.record("seed \(seed): \(complaint)\n\(history)")
        }
    }
}
