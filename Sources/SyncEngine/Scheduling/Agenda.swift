import SyncdLocalStore
import SyncdModel

/// Which feed is refreshed when. It does no I/O and reads no clock: times are uptimes that the caller gives.
///
/// A feed has at most one run under way and one queued. A run waits only for runs of feeds that come before its own
/// in `entries`, so none can wait for itself.
struct Agenda {
    struct Entry {
        var feed: Feed
        var status: FeedStatus
        /// Nil while nothing is scheduled.
        var due: Duration?
        var queued: Plan?
        var running: (run: Run, since: Duration)?
        /// When its last good refresh began and ended.
        var success: (start: Duration, end: Duration)?
        /// Until then, a reader's `max-age` does not queue it.
        var restsUntil = Duration.zero
        /// When the pause ends that the server asked for during its latest run.
        var pauseEnd = Duration.zero
        /// Whether parents, or a new model, have come that its latest run has not seen.
        var isBehind = false
        var progress = Progress()
    }

    /// How many refreshes may begin within `startWindow`. Older ones do not count, so stalled feeds hold up no other.
    static let startLimit = 16
    static let startWindow = Duration.milliseconds(250)
    static let runningLimit = 512
    /// The least time between refreshes that readers cause.
    static let demandSpacing = Duration.seconds(1)
    /// How long a `for_each` waits after new parents, so that a burst of them is taken at once.
    static let parentDelay = Duration.milliseconds(500)

    /// Without it, feeds are refreshed only on request.
    var isPeriodic: Bool
    var entries: [Entry] = []
    private var positions: [String: Int] = [:]
    private var tickets = 0

    init(isPeriodic: Bool) { self.isPeriodic = isPeriodic }

    func position(of feed: String) -> Int? { positions[feed] }

    /// Gives the queued runs of feeds that are gone.
    mutating func configure(_ feeds: [Feed], records: [FeedRecord], now: Int64, uptime: Duration) -> [Run] {
        var earlier = Dictionary(entries.map { ($0.feed.name, $0) }) { first, _ in first }
        let records = Dictionary(records.map { ($0.name, $0) }) { first, _ in first }
        let ordered = feeds.parentsFirst
        let isReordered = entries.map(\.feed.name) != ordered.map(\.name)
        entries = ordered.map { feed in
            let record = records[feed.name]
            var entry = Entry(feed: feed, status: FeedStatus(feed: feed, record: record, now: now))
            if let old = earlier.removeValue(forKey: feed.name) {
                (entry.queued, entry.running, entry.success) = (old.queued, old.running, old.success)
                (entry.restsUntil, entry.pauseEnd) = (old.restsUntil, old.pauseEnd)
                entry.isBehind = old.isBehind || record?.isOutdated == true
                // The order of the feeds may have changed, and with it who may wait for whom.
                if isReordered { entry.queued?.fetchesAfter = [] }
            } else if let moment = entry.status.lastSuccess, let age = entry.status.age {
                // A success that seems to lie ahead is of unknown age.
                let start = moment <= now ? uptime - .microseconds(now) + .microseconds(moment) : nil
                entry.success = start.map { ($0, uptime - age) }
            }
            let isSound = record?.isOutdated == false && entry.status.error == nil
            let isCurrent = isSound && !entry.isBehind
            if isPeriodic, entry.running == nil, entry.queued == nil {
                let due = entry.success.flatMap { isCurrent ? $0.start + feed.every * Self.jitter() : nil } ?? uptime
                // A reload may have mended a feed that is changed or failing, so that one is tried at once.
                entry.due = isSound && entry.pauseEnd > uptime ? max(due, entry.pauseEnd) : due
            }
            return entry
        }
        positions = Dictionary(entries.enumerated().map { ($1.feed.name, $0) }) { first, _ in first }
        return earlier.values.compactMap { $0.queued?.run }
    }

    /// Queues the feeds, or joins the runs that are queued. With `inOrder`, those that share entities merge in turn.
    @discardableResult
    mutating func enqueue(_ wanted: Set<Int>, force: Bool = false, inOrder: Bool = false) -> [Run] {
        var before: [(position: Int, run: Run)] = []
        for position in wanted.sorted() {
            let feed = entries[position].feed
            tickets += 1
            var plan = entries[position].queued ?? Plan(run: Run(feed: feed.name), ticket: tickets)
            plan.isForced = plan.isForced || force
            for (other, run) in before {
                if entries[other].feed.fillsParent(of: feed) {
                    plan.fetchesAfter.insert(run)
                } else if inOrder, !entries[other].feed.policy.entities.isDisjoint(with: feed.policy.entities) {
                    plan.mergesAfter.insert(run)
                }
            }
            entries[position].queued = plan
            entries[position].due = nil
            before.append((position, plan.run))
        }
        return before.map(\.run)
    }

    /// The runs that a reader who accepts `maxAge` has to wait for.
    mutating func demand(entities: Set<Int>, maxAge: Duration, uptime: Duration) -> [Run] {
        var shared: [Run] = []
        var wanted: Set<Int> = []
        for (position, entry) in entries.enumerated() where !entry.feed.policy.entities.isDisjoint(with: entities) {
            if let success = entry.success, uptime - success.start <= maxAge { continue }
            let isTooSoon = uptime < max(entry.restsUntil, entry.pauseEnd)
            if let running = entry.running, uptime - running.since <= maxAge || (isTooSoon && entry.queued == nil) {
                shared.append(running.run)
            } else if entry.queued != nil || !isTooSoon {
                if entry.queued == nil { entries[position].restsUntil = uptime + Self.demandSpacing }
                wanted.insert(position)
            }
        }
        return shared + enqueue(wanted)
    }

    /// Marks what may begin as running, and says when to ask again if nothing else happens.
    mutating func advance(to uptime: Duration) -> (starting: [Plan], next: Duration?) {
        enqueue(Set(entries.indices.filter { entries[$0].due.map { $0 <= uptime } ?? false }))
        var starts = entries.compactMap { $0.running?.since }
        var young = starts.count { uptime - $0 < Self.startWindow }
        let ready = entries.compactMap { $0.running == nil ? $0.queued : nil }
            .filter { $0.fetchesAfter.allSatisfy(\.isFinished) }.sorted { $0.ticket < $1.ticket }
        var starting: [Plan] = []
        for plan in ready where young < Self.startLimit && starts.count < Self.runningLimit {
            guard let position = positions[plan.run.feed] else { continue }
            entries[position].queued = nil
            entries[position].running = (plan.run, uptime)
            entries[position].isBehind = false
            entries[position].progress = Progress()
            starts.append(uptime)
            young += 1
            starting.append(plan)
        }
        let slots = starting.count < ready.count ? starts.map { $0 + Self.startWindow }.filter { $0 > uptime } : []
        return (starting, (entries.compactMap(\.due) + slots).min())
    }

    /// Notes the end of a run that began at the moment `began`, and schedules the next.
    mutating func finish(_ run: Run, _ report: FeedReport, began: Int64, model: Model, uptime: Duration) {
        guard let position = positions[run.feed], let running = entries[position].running, running.run === run
        else { return }
        var entry = entries[position]
        entry.running = nil
        (entry.status.lastAttempt, entry.status.lastReport, entry.status.error) = (began, report, report.error)
        var wait: Duration
        if report.error == nil {
            (entry.status.lastSuccess, entry.status.failuresInARow) = (began, 0)
            entry.success = (running.since, uptime)
            wait = Pacing.afterSuccess(every: entry.feed.every, took: uptime - running.since, jitter: Self.jitter())
            if entry.isBehind { wait = min(wait, Self.parentDelay) }
        } else {
            entry.status.failuresInARow += 1
            wait = Pacing.afterFailures(entry.status.failuresInARow, every: entry.feed.every, jitter: Self.jitter())
        }
        let pause = min(report.askedPause, Pacing.longestAskedPause)
        wait = max(wait, pause)
        entry.pauseEnd = uptime + pause
        if let spacing = entry.feed.request.spacing {
            // A refresh that began sooner would only wait for its turn, and keep readers waiting with it.
            wait = max(wait, spacing)
            if spacing > Self.demandSpacing { entry.restsUntil = max(entry.restsUntil, uptime + spacing) }
        }
        if isPeriodic, entry.queued == nil { entry.due = uptime + wait }
        entries[position] = entry
        for child in entries.indices where child != position {
            guard let parent = entries[child].feed.forEach?.entity, model.entities.indices.contains(parent),
                report.entities[model.entities[parent].name, default: Counts()].inserted > 0
            else { continue }
            entries[child].isBehind = true
            if entries[child].status.error == nil {
                let turn = entries[child].success.map { $0.end + (entries[child].feed.request.spacing ?? .zero) }
                let soonest = max(uptime + Self.parentDelay, turn ?? .zero, entries[child].pauseEnd)
                entries[child].due = entries[child].due.map { min($0, soonest) }
            }
        }
    }

    func status(at position: Int, now: Int64, uptime: Duration) -> FeedStatus {
        let entry = entries[position]
        var status = entry.status
        if let success = entry.success { status.age = uptime - success.end }
        let next = entry.due ?? entry.running?.since ?? uptime
        status.nextAttempt = isPeriodic ? now + (next - uptime).microseconds : nil
        return status
    }

    private static func jitter() -> Double { .random(in: Pacing.jitter) }
}
