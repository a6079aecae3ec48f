import SyncdModel
import SyncdPosix
import Testing

@testable import SyncEngine

struct SchedulerTests {
    private let clock = ManualClock()
    private let refresher = GatedRefresher()

    private func scheduler(_ mode: Scheduler.Mode, _ feeds: [Feed]) throws -> Scheduler {
        let scheduler = try Scheduler(mode, refresher: refresher, clock: clock)
        scheduler.configure(feeds, model: Scheduled.model, records: [])
        return scheduler
    }

    @Test func theWallClockMayJumpWithoutMovingASchedule() throws {
        let scheduler = try scheduler(.periodic, [Scheduled.feed("a")])
        defer { scheduler.stop() }
        refresher.release("a")
        try #require(refresher.awaits("merge a"))
        refresher.release("a")
        _ = try scheduler.refresh([])
        for days in [400, -800] {
            clock.setWall(by: .seconds(days * 86400))
            clock.pass(.seconds(40))
            clock.settle()
            #expect(scheduler.progress.isEmpty && scheduler.statuses.map(\.state) == [.fresh])
        }
        clock.pass(.seconds(26))
        #expect(refresher.awaits("fetch a", times: 3))
        #expect(clock.sleeps < 12, "it sleeps until something is due")
    }

    @Test func feedsFetchSideBySideAndThoseThatShareAnEntityMergeInOrder() throws {
        let feeds = [Scheduled.feed("first"), Scheduled.feed("second"), Scheduled.feed("apart", entities: [1])]
        let scheduler = try scheduler(.oneShot, feeds)
        defer { scheduler.stop() }
        let names = Monitor<[String]?>(nil)
        let caller = try Worker { names.withLock { $0 = try? scheduler.refresh([]).feeds.map(\.name) } }
        refresher.release("second")
        try #require(refresher.awaits("fetched second"))
        refresher.release("apart")
        try #require(refresher.awaits("merge apart"))
        refresher.release("first")
        caller.join()
        #expect(refresher.events.filter { $0.hasPrefix("merge") } == ["merge apart", "merge first", "merge second"])
        #expect(names.withLock { $0 } == ["first", "second", "apart"])
    }

    @Test func stoppingReleasesEveryCaller() throws {
        let feeds = [Scheduled.feed("parent"), Scheduled.feed("child", entities: [1], parent: 0)]
        let scheduler = try scheduler(.oneShot, feeds)
        let codes = Monitor<[Failure.Code?]?>(nil)
        let caller = try Worker { codes.withLock { $0 = try? scheduler.refresh([]).feeds.map(\.error?.code) } }
        try #require(refresher.awaits("fetch parent"))
        #expect(scheduler.stop(waiting: .seconds(60)))
        caller.join()
        #expect(codes.withLock { $0 } == [nil, .cancelled])
        #expect(throws: Failure.stopping) { try scheduler.refresh([]) }
    }
}
