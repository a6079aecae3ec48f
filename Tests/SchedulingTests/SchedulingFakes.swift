import SyncdModel
import SyncdPosix

@testable import SyncEngine
@testable import SyncdLocalStore

enum Scheduled {
    static let model = Model(entities: ["repo", "issue", "comment"].map { Entity(name: $0, key: [], attributes: []) })

    /// The feed lists the first of its entities.
    static func feed(_ name: String, every seconds: Double = 100, entities: [Int] = [0], parent: Int? = nil) -> Feed {
        var policy = FeedPolicy(name: name)
        policy.entities = Set(entities)
        let map = RecordMap(entity: entities[0], attributes: [], relationships: [])
        var feed = Feed(
            policy: policy, request: RequestOptions(location: .file(Template(name))),
            mapping: Mapping(loads: [Load(map: 0)], maps: [map]))
        feed.every = .seconds(seconds)
        feed.forEach = parent.map(ForEach.init)
        return feed
    }

    static func record(_ name: String, lastSuccess: Int64?, isOutdated: Bool = false) -> FeedRecord {
        FeedRecord(name: name, lastSuccess: lastSuccess, isOutdated: isOutdated)
    }
}

/// Moves only when a test moves it.
final class ManualClock: SchedulerClock {
    private struct State {
        var now: Int64 = 1_000_000_000_000
        var uptime = Duration.zero
        var isWoken = false
        var isAsleep = false
        var sleeps = 0
    }

    private let state = Monitor(State())

    var now: Int64 { state.withLock { $0.now } }
    var uptime: Duration { state.withLock { $0.uptime } }
    var sleeps: Int { state.withLock { $0.sleeps } }

    func sleep(until deadline: Duration?) {
        state.update { ($0.isAsleep, $0.sleeps) = (true, $0.sleeps + 1) }
        state.wait { state -> Void? in
            guard state.isWoken || deadline.map({ $0 <= state.uptime }) == true else { return nil }
            (state.isWoken, state.isAsleep) = (false, false)
            return ()
        }
    }

    func wake() { state.update { $0.isWoken = true } }

    func pass(_ duration: Duration) {
        state.update {
            $0.uptime += duration
            $0.now += duration.microseconds
        }
    }

    func setWall(by duration: Duration) { state.update { $0.now += duration.microseconds } }

    /// Returns once the scheduler has looked at the present and gone back to sleep.
    func settle() {
        wake()
        state.wait { $0.isAsleep && !$0.isWoken ? () : nil }
    }
}

/// Holds each fetch until the test lets it through.
final class GatedRefresher: Refresher {
    private let state = Monitor((events: [String](), passes: [String: Int]()))

    var events: [String] { state.withLock { $0.events } }

    func release(_ feed: String) { state.update { $0.passes[feed, default: 0] += 1 } }

    /// Gives false if it takes absurdly long.
    func awaits(_ event: String, times: Int = 1) -> Bool {
        state.wait(timeout: .seconds(60)) { $0.events.count { $0 == event } >= times ? true : nil } ?? false
    }

    func refresh(_ order: RefreshOrder) -> FeedReport {
        state.update { $0.events.append("fetch \(order.feed)") }
        order.cancellation.during {
            state.wait { state -> Void? in
                guard state.passes[order.feed, default: 0] > 0 else { return nil }
                state.passes[order.feed]? -= 1
                return ()
            }
        } onCancel: {
            self.release(order.feed)
        }
        state.update { $0.events.append("fetched \(order.feed)") }
        order.awaitTurn()
        state.update { $0.events.append("merge \(order.feed)") }
        return FeedReport(name: order.feed)
    }

    func recount(_ report: FeedReport, began moment: Int64) -> FeedReport { report }

    func pause(of feed: Feed) -> Duration { .zero }
}
