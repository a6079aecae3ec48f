import SyncdLocalStore
import SyncdModel

/// Which feed is refreshed when. It does no I/O and reads no clock: times are uptimes that the caller gives.
///
/// A feed has at most one run under way and one queued. A run waits only for runs of feeds that come before its own
/// in `entries`, so none can wait for itself.
struct Agenda {
    /// How many refreshes may begin within `startWindow`. Older ones do not count, so stalled feeds hold up no other.
    static let startLimit = 16
    static let startWindow = Duration.milliseconds(250)
    static let runningLimit = 512
    /// The least time between refreshes that readers cause.
    static let demandSpacing = Duration.seconds(1)
    /// How long a `for_each` waits after new parents, so that a burst of them is taken at once.
    static let parentDelay = Duration.milliseconds(500)

    /// What is left of the wait for a rate limit that a feed shares with others.
    typealias Pause = (Feed) -> Duration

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
                (entry.restsUntil, entry.turn, entry.news) = (old.restsUntil, old.turn, old.news)
                // The pause was asked of the earlier request, and a reload may have mended that.
                if feed.fetchesAlike(old.feed) { entry.pauseEnd = old.pauseEnd }
                entry.isBehind = old.isBehind || record?.isOutdated == true
                // The order of the feeds may have changed, and with it who may wait for whom.
                if isReordered { entry.queued?.fetchesAfter = [] }
            } else if let moment = entry.status.lastSuccess, let age = entry.status.age {
                // A success that seems to lie ahead is of unknown age.
                let start = moment <= now ? uptime - .microseconds(now) + .microseconds(moment) : nil
                entry.success = start.map { ($0, uptime - age) }
            }
            let isCurrent = record?.isOutdated == false && entry.status.error == nil && !entry.isBehind
            if isPeriodic, !entry.hasWholeRun {
                let next = entry.success.map { $0.start + feed.every * Pacing.randomJitter() }
                entry.due = (isCurrent ? next : nil) ?? uptime
                if entry.pauseEnd > uptime { entry.postpone(to: entry.pauseEnd) }
            }
            // Its values or windows may not be those that it last had.
            if isPeriodic, feed.policy.isSplit, entry.status.error == nil {
                entry.news = (max(uptime, entry.pauseEnd, entry.turn), entry.news?.causes ?? [])
            }
            return entry
        }
        positions = Dictionary(entries.enumerated().map { ($1.feed.name, $0) }) { first, _ in first }
        return earlier.values.compactMap { $0.queued?.run }
    }

    /// Queues the feeds, or joins the runs that are queued. With `inOrder`, those that share entities merge in turn.
    /// A feed that `scopes` lacks is refreshed whole.
    @discardableResult
    mutating func enqueue(
        _ wanted: Set<Int>, force: Bool = false, inOrder: Bool = false, askedAt: Duration? = nil,
        scopes: [Int: RefreshScope] = [:]
    ) -> [Run] {
        var before: [(position: Int, run: Run)] = []
        for position in wanted.sorted() {
            let feed = entries[position].feed
            tickets += 1
            let scope = scopes[position] ?? .whole
            var plan = entries[position].queued ?? Plan(run: Run(feed: feed.name), ticket: tickets, scope: scope)
            plan.scope = max(plan.scope, scope)
            plan.askedAt = askedAt ?? plan.askedAt
            plan.causes.formUnion(entries[position].news?.causes ?? [])
            plan.isForced = plan.isForced || force
            for (other, run) in before {
                if entries[other].feed.fillsParent(of: feed) {
                    plan.fetchesAfter.insert(run)
                } else if inOrder, !entries[other].feed.policy.entities.isDisjoint(with: feed.policy.entities) {
                    plan.mergesAfter.insert(run)
                }
            }
            entries[position].queued = plan
            entries[position].clearTimers(upTo: plan.scope)
            before.append((position, plan.run))
        }
        return before.map(\.run)
    }

    /// The runs that a reader who accepts `maxAge` has to wait for.
    mutating func demand(entities: Set<Int>, maxAge: Duration, uptime: Duration, pause: Pause = { _ in .zero })
        -> [Run]
    {
        var shared: [Run] = []
        var wanted: Set<Int> = []
        for (position, entry) in entries.enumerated() where !entry.feed.policy.entities.isDisjoint(with: entities) {
            if let success = entry.success, uptime - success.start <= maxAge { continue }
            let isTooSoon = uptime < max(entry.restsUntil, entry.pauseEnd) || pause(entry.feed) > .zero
            let isQueued = entry.queued?.scope == .whole
            if let (plan, since) = entry.running, plan.scope == .whole,
                uptime - since <= maxAge || (isTooSoon && !isQueued)
            {
                shared.append(plan.run)
            } else if isQueued || !isTooSoon {
                if !isQueued { entries[position].restsUntil = uptime + Self.demandSpacing }
                wanted.insert(position)
            }
        }
        return shared + enqueue(wanted)
    }

    /// Marks what may begin as running, and says when to ask again if nothing else happens.
    mutating func advance(to uptime: Duration, pause: Pause = { _ in .zero }) -> (starting: [Plan], next: Duration?) {
        var scopes: [Int: RefreshScope] = [:]
        for position in entries.indices {
            guard let scope = entries[position].scope(dueAt: uptime) else { continue }
            let wait = min(pause(entries[position].feed), Pacing.longestAskedPause)
            if wait > .zero { entries[position].postpone(to: uptime + wait) } else { scopes[position] = scope }
        }
        enqueue(Set(scopes.keys), scopes: scopes)
        var starts = entries.compactMap { $0.running?.since }
        var young = starts.count { uptime - $0 < Self.startWindow }
        let ready = entries.compactMap { $0.running == nil ? $0.queued : nil }
            .filter { $0.fetchesAfter.allSatisfy(\.isFinished) }.sorted { $0.ticket < $1.ticket }
        var starting: [Plan] = []
        for plan in ready where young < Self.startLimit && starts.count < Self.runningLimit {
            guard let position = positions[plan.run.feed] else { continue }
            var plan = plan
            plan.causes.formUnion(entries[position].news?.causes ?? [])
            entries[position].queued = nil
            entries[position].running = (plan, uptime)
            entries[position].clearTimers(upTo: plan.scope)
            if plan.scope == .whole { entries[position].isBehind = false }
            entries[position].progress = Progress()
            starts.append(uptime)
            young += 1
            starting.append(plan)
        }
        let slots = starting.count < ready.count ? starts.map { $0 + Self.startWindow }.filter { $0 > uptime } : []
        return (starting, (entries.compactMap(\.nextDue) + slots).min())
    }

    /// Notes the end of a run that began at the moment `began`, and schedules the next.
    mutating func finish(_ run: Run, _ report: FeedReport, began: Int64, model: Model, uptime: Duration) {
        guard let position = positions[run.feed], let plan = entries[position].running?.plan, plan.run === run
        else { return }
        entries[position].finish(report, began: began, uptime: uptime, isPeriodic: isPeriodic)
        // Feeds that change each other's parents would otherwise chase each other.
        let causes = (plan.scope == .news ? plan.causes : []).union([run.feed])
        for child in entries.indices where isPeriodic && !causes.contains(entries[child].feed.name) {
            guard let parent = entries[child].feed.forEach?.entity, model.entities.indices.contains(parent),
                let counts = report.entities[model.entities[parent].name]
            else { continue }
            // A parent that has gone may be the one whose part keeps the feed failing.
            let mayRecover = counts.deleted > 0 && entries[child].status.error?.code == .partFailed
            guard counts.inserted + counts.updated > 0 || mayRecover else { continue }
            entries[child].follow(causes: causes, uptime: uptime)
        }
    }

    func status(at position: Int, now: Int64, uptime: Duration) -> FeedStatus {
        let entry = entries[position]
        var status = entry.status
        if let success = entry.success { status.age = uptime - success.end }
        let next = [entry.due, entry.retry].compactMap(\.self).min() ?? entry.running?.since ?? uptime
        status.nextAttempt = isPeriodic ? now + (next - uptime).microseconds : nil
        return status
    }
}
