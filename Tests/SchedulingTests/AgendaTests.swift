import SyncdLocalStore
import SyncdModel
import Testing

@testable import SyncEngine

struct AgendaTests {
    private static let now: Int64 = 1_000_000_000_000

    private func agenda(_ feeds: [Feed], records: [FeedRecord] = []) -> Agenda {
        var agenda = Agenda(isPeriodic: true)
        _ = agenda.configure(feeds, records: records, now: Self.now, uptime: .zero)
        return agenda
    }

    /// Runs the agenda with refreshes that take no time, and gives the seconds at which each feed began.
    /// A feed whose outcome is nil never ends.
    private func simulate(
        _ agenda: inout Agenda, from start: Double = 0, to end: Double,
        outcome: (String, Double) -> FeedReport? = { name, _ in FeedReport(name: name) }
    ) -> [String: [Double]] {
        var starts: [String: [Double]] = [:]
        var time = Duration.seconds(start)
        while time <= .seconds(end) {
            let (starting, next) = agenda.advance(to: time)
            for plan in starting {
                starts[plan.run.feed, default: []].append(time / .seconds(1))
                guard let report = outcome(plan.run.feed, time / .seconds(1)) else { continue }
                agenda.finish(plan.run, report, began: Self.now, model: Scheduled.model, uptime: time)
                plan.run.finish(report)
            }
            if starting.isEmpty { time = next ?? .seconds(end + 1) }
        }
        return starts
    }

    private func gaps(_ starts: [Double]?) -> [Double] { zip(starts ?? [], starts?.dropFirst() ?? []).map { $1 - $0 } }

    private func failed(_ name: String) -> FeedReport { FeedReport(name: name, error: Failure(.store, "down")) }

    @Test func twoHundredFeedsKeepTheirIntervalsWithJitter() {
        var agenda = agenda((0..<200).map { Scheduled.feed("f\($0)", every: 100) })
        let starts = simulate(&agenda, to: 220)
        let all = starts.values.flatMap(gaps)
        #expect(all.count == 400 && all.allSatisfy { (94.9...105.1).contains($0) } && Set(all).count > 100)
    }

    private static let backOffs: [(Double, [Double])] = [
        (3600, [5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560, 3600, 3600]), (1, [1, 2, 4, 8, 16, 16]),
    ]

    @Test(arguments: backOffs)
    func failuresBackOffAndASuccessEndsThat(every: Double, waits: [Double]) {
        var agenda = agenda([Scheduled.feed("a", every: every)])
        var attempts = 0
        let starts = simulate(&agenda, to: waits.reduce(every * 3, +) * 1.1) { name, _ in
            attempts += 1
            return attempts <= waits.count ? failed(name) : FeedReport(name: name)
        }
        let ratios = zip(gaps(starts["a"]), waits + [every]).map(/)
        #expect(ratios.count == waits.count + 1 && ratios.allSatisfy { abs($0 - 1) < 0.051 })
    }

    @Test func aPauseThatTheServerAsksForBindsTheScheduleAndReaders() {
        var agenda = agenda([Scheduled.feed("a", every: 1)])
        var report = failed("a")
        report.askedPause = .seconds(900)
        #expect(simulate(&agenda, to: 899) { _, _ in report }["a"] == [0])
        #expect(agenda.demand(entities: [0], maxAge: .zero, uptime: .seconds(899)).isEmpty)
        #expect(simulate(&agenda, from: 899, to: 900)["a"] == [900])
    }

    @Test func aPauseAfterASuccessBindsTheScheduleReadersNewParentsAndAReload() {
        let feeds = [Scheduled.feed("repos"), Scheduled.feed("issues", every: 1, entities: [1], parent: 0)]
        var agenda = agenda(feeds)
        let starts = simulate(&agenda, to: 899) { name, _ in
            var report = FeedReport(name: name)
            if name == "repos" {
                report.entities["repo"] = Counts(inserted: 1)
            } else {
                report.askedPause = .seconds(900)
            }
            return report
        }
        #expect(starts["issues"] == [0])
        #expect(agenda.demand(entities: [1], maxAge: .zero, uptime: .seconds(899)).isEmpty)
        let records = feeds.map { Scheduled.record($0.name, lastSuccess: Self.now) }
        _ = agenda.configure(feeds, records: records, now: Self.now, uptime: .seconds(899))
        #expect(simulate(&agenda, from: 899, to: 900)["issues"] == [900])
    }

    @Test func aSlowRateBindsTheScheduleReadersAndNewParents() {
        var slow = Scheduled.feed("issues", every: 1, entities: [1], parent: 0)
        slow.request.spacing = .seconds(900)
        var agenda = agenda([Scheduled.feed("repos"), slow])
        let starts = simulate(&agenda, to: 899) { name, _ in
            var report = FeedReport(name: name)
            report.entities["repo"] = Counts(inserted: 1)
            return report
        }
        #expect(starts["issues"] == [0])
        #expect(agenda.demand(entities: [1], maxAge: .zero, uptime: .seconds(899)).isEmpty)
        #expect(simulate(&agenda, from: 899, to: 900)["issues"] == [900])
    }

    @Test func aRestartFetchesOnlyWhatIsDue() {
        let records = [
            Scheduled.record("fresh", lastSuccess: Self.now - 40_000_000),
            Scheduled.record("overdue", lastSuccess: Self.now - 200_000_000),
            Scheduled.record("outdated", lastSuccess: Self.now, isOutdated: true),
            Scheduled.record("ahead", lastSuccess: Self.now + 86_400_000_000),
            Scheduled.record("never", lastSuccess: nil),
        ]
        var agenda = agenda(records.map { Scheduled.feed($0.name) }, records: records)
        let starts = simulate(&agenda, to: 66)
        #expect(starts.filter { $0.value == [0] }.keys.sorted() == ["ahead", "never", "outdated", "overdue"])
        #expect(starts["fresh"]?.map { (54.9...65.1).contains($0) } == [true])
    }

    @Test func aLongSuspendIsFollowedByOneRefresh() {
        var agenda = agenda([Scheduled.feed("a")])
        _ = simulate(&agenda, to: 1)
        #expect(agenda.status(at: 0, now: Self.now, uptime: .seconds(86400)).state == .stale)
        #expect(simulate(&agenda, from: 86400, to: 86490)["a"] == [86400])
    }

    @Test func stalledFeedsDelayOthersOnlyByTheStartWindow() {
        var agenda = agenda((0..<40).map { Scheduled.feed("stalled\($0)") } + [Scheduled.feed("well")])
        let starts = simulate(&agenda, to: 10) { name, _ in name == "well" ? FeedReport(name: name) : nil }
        #expect(starts.count { $0.value == [0] } == Agenda.startLimit && starts["well"] == [0.5])
    }

    @Test func manyChildrenThatAreWrittenFirstComeAfterTheirParents() {
        let children = (0..<500).map { Scheduled.feed("child\($0)", entities: [1], parent: 0) }
        let parents = (0..<500).map { Scheduled.feed("parent\($0)") }
        #expect((children + parents).parentsFirst.map(\.name) == (parents + children).map(\.name))
    }

    @Test func aFeedWaitsNeitherForItselfNorInACircle() {
        let feeds = [
            Scheduled.feed("comments", entities: [2, 1], parent: 1), Scheduled.feed("issues", entities: [1], parent: 0),
            Scheduled.feed("details", entities: [0], parent: 0), Scheduled.feed("repos"),
        ]
        #expect(feeds.parentsFirst.map(\.name) == ["repos", "details", "issues", "comments"])
        let circle = [Scheduled.feed("comments", entities: [2, 0], parent: 1), feeds[1], feeds[3]]
        #expect(circle.parentsFirst.map(\.name) == ["repos", "issues", "comments"])
    }

    @Test func childrenFollowTheirParentsAndNewOnes() {
        var agenda = agenda([
            Scheduled.feed("comments", every: 1e5, entities: [2, 1, 0], parent: 1),
            Scheduled.feed("issues", every: 1e5, entities: [1, 0], parent: 0), Scheduled.feed("repos"),
        ])
        var order: [String] = []
        let starts = simulate(&agenda, to: 350) { name, time in
            order.append(name)
            var report = FeedReport(name: name)
            if name == "repos" {
                report.entities["repo"] =
                    time < 50 || time > 250 ? Counts(inserted: 1) : time < 150 ? Counts(updated: 1) : Counts(deleted: 1)
            }
            return report
        }
        #expect(order == ["repos", "issues", "comments", "repos", "issues", "repos", "repos", "issues"])
        #expect(abs((starts["issues"]?.last ?? 0) - (starts["repos"]?.last ?? 0) - 0.5) < 0.001)
    }

    @Test func aFeedWithFailedPartsAlsoFollowsParentsThatHaveGone() throws {
        var agenda = agenda([Scheduled.feed("repos"), Scheduled.feed("issues", every: 1e5, entities: [1], parent: 0)])
        let starts = simulate(&agenda, to: 110) { name, _ in
            var report = FeedReport(name: name)
            if name == "repos" {
                report.entities["repo"] = Counts(deleted: 1)
            } else {
                (report.failedParts, report.parts) = (1, FeedReport.Parts(total: 1, failed: 1))
            }
            return report
        }
        let deletion = try #require(starts["repos"]?.last)
        #expect(deletion > 90 && starts["issues"]?.contains { abs($0 - deletion - 0.5) < 0.001 } == true)
    }

    @Test func parentsThatComeDuringAChildsRefreshAreNotMissed() throws {
        var agenda = agenda([Scheduled.feed("repos"), Scheduled.feed("issues", every: 1e5, entities: [1], parent: 0)])
        _ = simulate(&agenda, to: 110) { name, _ in
            var report = FeedReport(name: name)
            report.entities["repo"] = Counts(inserted: 1)
            return name == "repos" ? report : nil
        }
        let run = try #require(agenda.entries[1].running?.plan.run)
        agenda.finish(run, FeedReport(name: "issues"), began: 0, model: Scheduled.model, uptime: .seconds(110))
        #expect(simulate(&agenda, from: 110, to: 120)["issues"] == [110])
    }

    @Test func followingNewParentsMovesNeitherTheScheduleNorTheAge() throws {
        var agenda = agenda([Scheduled.feed("repos"), Scheduled.feed("issues", every: 1e5, entities: [1], parent: 0)])
        _ = simulate(&agenda, to: 1)
        let due = agenda.entries[1].due
        let starts = simulate(&agenda, from: 1, to: 110) { name, _ in
            var report = FeedReport(name: name)
            report.entities["repo"] = Counts(inserted: 1)
            return report
        }
        #expect(starts["issues"]?.count == 1 && agenda.entries[1].due == due)
        #expect(agenda.status(at: 1, now: Self.now, uptime: .seconds(110)).age == .seconds(110))
    }

    @Test func feedsThatChangeEachOthersParentsDoNotChaseEachOther() {
        let details = ["a", "b"].map { Scheduled.feed($0, every: 1e5, parent: 0) }
        var agenda = agenda([Scheduled.feed("repos", every: 1e5)] + details)
        let starts = simulate(&agenda, to: 1000) { name, _ in
            var report = FeedReport(name: name)
            report.entities["repo"] = Counts(updated: 1)
            return report
        }
        #expect(starts == ["repos": [0], "a": [0, 0.5], "b": [0]])
    }

    @Test func failedPartsAreRetriedAloneBetweenWholeRefreshes() {
        var agenda = agenda([Scheduled.feed("a", every: 100)])
        var report = FeedReport(name: "a")
        (report.parts, report.failedParts) = (.init(total: 3, fetched: 2, failed: 1), 1)
        #expect(simulate(&agenda, to: 1) { _, _ in report }["a"] == [0])
        #expect(agenda.entries[0].status.error?.code == .partFailed)
        let retry = agenda.advance(to: .seconds(6)).starting
        #expect(retry.map(\.scope) == [.retry])
        agenda.finish(retry[0].run, FeedReport(name: "a"), began: 0, model: Scheduled.model, uptime: .seconds(6))
        #expect(
            agenda.status(at: 0, now: Self.now, uptime: .seconds(6)).state == .fresh
                && agenda.advance(to: .seconds(94)).starting.isEmpty)
        #expect(agenda.advance(to: .seconds(106)).starting.map(\.scope) == [.whole])
    }

    @Test func aSharedRateLimitPutsOffTheScheduleButNotACaller() {
        var agenda = agenda([Scheduled.feed("a")])
        let (starting, next) = agenda.advance(to: .zero) { _ in .seconds(30) }
        #expect(starting.isEmpty && next == .seconds(30))
        agenda.enqueue([0], askedAt: .seconds(1))
        #expect(agenda.advance(to: .seconds(1)) { _ in .seconds(29) }.starting.count == 1)
    }

    @Test(arguments: [false, true]) func aReloadKeepsToThePauseOfAFailingFeedUnlessItChanged(isChanged: Bool) {
        var feed = Scheduled.feed("a")
        var (agenda, report) = (agenda([feed]), failed("a"))
        report.askedPause = .seconds(300)
        _ = simulate(&agenda, to: 1) { _, _ in report }
        if isChanged { feed.policy.fingerprint += 1 }
        _ = agenda.configure([feed], records: [], now: Self.now, uptime: .seconds(2))
        #expect(simulate(&agenda, from: 2, to: 300)["a"]?.first == (isChanged ? 2 : 300))
    }

    @Test func callersShareARunThatHasNotBegun() {
        var agenda = agenda([Scheduled.feed("a")])
        let begun = agenda.advance(to: .zero).starting[0].run
        let (first, second) = (agenda.enqueue([0])[0], agenda.enqueue([0], force: true)[0])
        #expect(first === second && first !== begun && agenda.advance(to: .zero).starting.isEmpty)
        agenda.finish(begun, FeedReport(name: "a"), began: 0, model: Scheduled.model, uptime: .zero)
        #expect(agenda.advance(to: .zero).starting.map(\.isForced) == [true])
    }

    @Test func maxAgeRefreshesWhatIsOlderAtMostOnceASecond() {
        var agenda = agenda([Scheduled.feed("a"), Scheduled.feed("other", entities: [1])])
        _ = simulate(&agenda, to: 0)
        var refreshed: [Double] = []
        for (time, maxAge) in [(5.0, 6.0), (7, 6), (7.5, 0), (7.9, 0), (8, 0), (9.5, 2)] {
            _ = agenda.demand(entities: [0], maxAge: .seconds(maxAge), uptime: .seconds(time))
            refreshed += simulate(&agenda, from: time, to: time).values.joined()
        }
        #expect(refreshed == [7, 8])
    }

    @Test func aReloadKeepsSchedulesAndDropsWhatIsGone() {
        var agenda = agenda(["kept", "faster", "gone"].map { Scheduled.feed($0) })
        _ = simulate(&agenda, to: 1)
        agenda.enqueue([2])
        let feeds = [Scheduled.feed("new"), Scheduled.feed("faster", every: 10), Scheduled.feed("kept")]
        let records = ["faster", "kept"].map { Scheduled.record($0, lastSuccess: Self.now) }
        #expect(agenda.configure(feeds, records: records, now: Self.now, uptime: .seconds(20)).map(\.feed) == ["gone"])
        #expect(simulate(&agenda, from: 20, to: 21) == ["new": [20], "faster": [20]])
    }
}
