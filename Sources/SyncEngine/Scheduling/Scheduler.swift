import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Starts each refresh on a thread of its own, when it is due or asked for.
package final class Scheduler: Sendable {
    package enum Mode: Sendable {
        /// Refreshes only on request.
        case oneShot
        case periodic
    }

    /// Told of each refresh before anyone who waits for it, with how many had failed in a row before.
    package typealias Observer = @Sendable (FeedReport, _ earlierFailures: Int) -> Void

    private struct State {
        var agenda: Agenda
        var model = Model(entities: [])
        /// In the order of the configuration.
        var names: [String] = []
        var threads = 0
    }

    /// How long the daemon keeps a fetched feed waiting for its turn to merge. Rule 4 outranks a fixed order there.
    private static let patience = Duration.seconds(1)

    private let refresher: any Refresher
    private let clock: any SchedulerClock
    private let mode: Mode
    private let observer: Observer
    private let state: Monitor<State>
    private let stopping = Cancellation()

    package init(
        _ mode: Mode, refresher: any Refresher, clock: any SchedulerClock = SystemClock(),
        observer: @escaping Observer = { _, _ in }
    ) throws(SystemError) {
        self.mode = mode
        self.refresher = refresher
        self.clock = clock
        self.observer = observer
        state = Monitor(State(agenda: Agenda(isPeriodic: mode == .periodic)))
        try Worker { [self] in dispatchUntilStopped() }
    }

    /// Takes a new list of feeds. Those that are fresh by `records` wait for their time, and the rest are due.
    package func configure(_ feeds: [Feed], model: Model, records: [FeedRecord]) {
        let dropped = state.withLock {
            ($0.model, $0.names) = (model, feeds.map(\.name))
            return $0.agenda.configure(feeds, records: records, now: clock.now, uptime: clock.uptime)
        }
        for run in dropped { run.finish(FeedReport(name: run.feed, error: .feedRemoved)) }
        clock.wake()
    }

    /// Whether feeds fall due by themselves, from the next `configure` on.
    package func setPeriodic(_ isPeriodic: Bool) { state.withLock { $0.agenda.isPeriodic = isPeriodic } }

    /// Refreshes the feeds, or all if none is named. Each refresh begins after this call, and may be shared.
    package func refresh(_ names: [String], force: Bool = false) throws(Failure) -> RefreshReport {
        let (runs, listed) = try state.withLock { state throws(Failure) in
            guard !stopping.isCancelled else { throw .stopping }
            let listed = try Self.select(names, among: state.names)
            let positions = Set(listed.compactMap(state.agenda.position))
            return (state.agenda.enqueue(positions, force: force, inOrder: true, askedAt: clock.uptime), listed)
        }
        clock.wake()
        let reports = runs.map { $0.wait() }
        let updates = reports.count { $0.status == .updated }
        // What one feed waited for, or was kept from deleting, another may have brought or taken since.
        let settled = reports.map { $0.error == nil && updates > ($0.status == .updated ? 1 : 0) ? recount($0) : $0 }
        let byName = Dictionary(settled.map { ($0.name, $0) }) { first, _ in first }
        return RefreshReport(feeds: listed.compactMap { byName[$0] })
    }

    /// Refreshes the feeds behind the entities that were last confirmed more than `maxAge` ago.
    package func freshen(entities: Set<Int>, maxAge: Duration) {
        let runs = state.withLock {
            stopping.isCancelled
                ? []
                : $0.agenda.demand(entities: entities, maxAge: maxAge, uptime: clock.uptime, pause: refresher.pause)
        }
        guard !runs.isEmpty else { return }
        clock.wake()
        for run in runs { _ = run.wait() }
    }

    /// In the order of the configuration. `rows` is as of the last `configure`.
    package var statuses: [FeedStatus] {
        state.withLock { state in
            let (now, uptime) = (clock.now, clock.uptime)
            return state.names.compactMap(state.agenda.position).map {
                state.agenda.status(at: $0, now: now, uptime: uptime)
            }
        }
    }

    /// Of the refreshes under way.
    package var progress: [(feed: String, progress: Progress)] {
        state.withLock { $0.agenda.entries.filter { $0.running != nil }.map { ($0.feed.name, $0.progress) } }
    }

    /// Cancels all refreshes, and waits a while for their threads. Gives whether all have ended.
    @discardableResult
    package func stop(waiting timeout: Duration = .zero) -> Bool {
        stopping.cancel()
        clock.wake()
        let queued = state.withLock { state in
            state.agenda.entries.indices.compactMap { state.agenda.entries[$0].queued.take()?.run }
        }
        for run in queued { run.finish(FeedReport(name: run.feed, error: .stopping)) }
        return state.wait(timeout: timeout) { $0.threads == 0 ? () : nil } != nil
    }

    /// The named feeds in the order of `all`, or all of them if none is named.
    package static func select(_ names: [String], among all: [String]) throws(Failure) -> [String] {
        if let unknown = names.first(where: { !all.contains($0) }) {
            let hint = nearestName(to: unknown, among: all).map { "Did you mean \($0)?" }
            throw Failure(.noSuchFeed, "there is no feed named \(unknown)", hint: hint)
        }
        return names.isEmpty ? all : all.filter(Set(names).contains)
    }

    private func dispatchUntilStopped() {
        while !stopping.isCancelled {
            let (starting, next) = state.withLock { state -> ([Plan], Duration?) in
                guard !stopping.isCancelled else { return ([], nil) }
                let (starting, next) = state.agenda.advance(to: clock.uptime, pause: refresher.pause)
                state.threads += starting.count
                return (starting, next)
            }
            for plan in starting { start(plan) }
            clock.sleep(until: next)
        }
    }

    private func start(_ plan: Plan) {
        let (name, began) = (plan.run.feed, clock.now)
        let order = RefreshOrder(
            feed: name, scope: plan.scope, isForced: plan.isForced, askedAt: plan.askedAt, began: began,
            cancellation: stopping,
            progress: { [state] progress in
                state.withLock { state in
                    if let position = state.agenda.position(of: name) {
                        state.agenda.entries[position].progress = progress
                    }
                }
            },
            awaitTurn: { [mode] in
                let deadline = ContinuousClock.now + Self.patience
                for run in plan.mergesAfter {
                    if mode == .oneShot { _ = run.wait() } else { run.wait(atMost: deadline - .now) }
                }
            })
        do {
            try Worker { [self] in finish(plan.run, refresher.refresh(order), began: began) }
        } catch {
            finish(plan.run, FeedReport(name: name, error: Failure(.system, error.description)), began: began)
        }
    }

    private func finish(_ run: Run, _ report: FeedReport, began: Int64) {
        let earlierFailures = state.withLock { state in
            let position = state.agenda.position(of: run.feed)
            defer { state.agenda.finish(run, report, began: began, model: state.model, uptime: clock.uptime) }
            return position.map { state.agenda.entries[$0].status.failuresInARow } ?? 0
        }
        if !report.isVoid { observer(report, earlierFailures) }
        run.finish(report)
        state.update { $0.threads -= 1 }
        clock.wake()
    }

    private func recount(_ report: FeedReport) -> FeedReport {
        /// Nil once a later refresh has begun, whose record must stand.
        func position(in agenda: Agenda) -> Int? {
            agenda.position(of: report.name).flatMap {
                agenda.entries[$0].running == nil && agenda.entries[$0].status.lastReport == report ? $0 : nil
            }
        }
        let began = state.withLock { state in
            position(in: state.agenda).flatMap { state.agenda.entries[$0].status.lastAttempt }
        }
        guard let began else { return report }
        let settled = refresher.recount(report, began: began)
        state.withLock { state in
            if let position = position(in: state.agenda) { state.agenda.entries[position].status.lastReport = settled }
        }
        return settled
    }
}

extension Failure {
    static let stopping = Failure(.cancelled, "syncd is stopping")
}
