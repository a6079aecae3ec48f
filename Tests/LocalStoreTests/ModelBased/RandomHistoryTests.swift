import Foundation
import Testing

/// `SYNCD_SEEDS=0-20000 scripts/test --filter randomHistories` runs longer, and `SYNCD_SEEDS=7-7` replays one.
@Test func randomHistoriesGiveWhatTheRulesSay() throws {
    let bounds = (ProcessInfo.processInfo.environment["SYNCD_SEEDS"] ?? "0-149").split(separator: "-").compactMap {
        UInt64($0)
    }
    var failures = 0
    for seed in try #require(bounds.first)...#require(bounds.last) where failures < 8 {
        var world = World(seed: seed)
        let steps = makeHistory(of: &world)
        guard var complaint = try Replay(world).complaint(about: steps, toTheEnd: true) else { continue }
        let short = try shorten(steps, in: world, complaint: &complaint)
        failures += 1
        Issue.record(
            "seed \(seed): \(complaint)\n\(world.summary)\n\(short.map(\.description).joined(separator: "\n"))")
    }
}

/// It ends with every feed up to date, so that they agree.
private func makeHistory(of world: inout World) -> [Step] {
    var steps: [Step] = []
    for _ in 0..<12 {
        for _ in 0..<Int.random(in: 0...5, using: &world.dice) { world.mutate() }
        let feed = Int.random(in: world.feeds.indices, using: &world.dice)
        var step = Step(feed: feed, records: world.records(of: world.feeds[feed]), fails: world.chance(0.1))
        step.records.shuffle(using: &world.dice)
        if !world.feeds[feed].hasStubs, world.chance(0.4) {
            step.isComplete = world.chance(0.4)
            if !step.isComplete { step.records = Array(step.records.prefix(2)) }
            for index in step.records.indices where world.chance(0.3) {
                step.records[index].kind = world.chance(0.5) ? .rejected : .tombstone
            }
        }
        steps.append(step)
    }
    return steps + world.feeds.indices.map { Step(feed: $0, records: world.records(of: world.feeds[$0])) }
}

/// Leaves out each step and each record that the failure does not need.
private func shorten(_ steps: [Step], in world: World, complaint: inout String) throws -> [Step] {
    var steps = steps
    func attempt(_ change: (inout [Step]) -> Void) throws {
        var shorter = steps
        change(&shorter)
        if let found = try Replay(world).complaint(about: shorter) { (steps, complaint) = (shorter, found) }
    }
    for index in steps.indices.reversed() { try attempt { $0.remove(at: index) } }
    for index in steps.indices {
        for record in steps[index].records.indices.reversed() { try attempt { $0[index].records.remove(at: record) } }
    }
    return steps
}
