import SyncdLocalStore
import SyncdModel

extension Agenda {
    /// One feed's place in the agenda.
    struct Entry {
        var feed: Feed
        var status: FeedStatus
        /// Of its next whole refresh. Nil while none is scheduled.
        var due: Duration?
        /// When to fetch the parts of new and changed parents, and the feeds whose refreshes led to that.
        var news: (due: Duration, causes: Set<String>)?
        /// When to try its failed parts again.
        var retry: Duration?
        var queued: Plan?
        var running: (plan: Plan, since: Duration)?
        /// When its last good whole refresh began and ended.
        var success: (start: Duration, end: Duration)?
        /// When `rate` allows another refresh.
        var turn = Duration.zero
        /// Until then, a reader's `max-age` does not queue it.
        var restsUntil = Duration.zero
        /// When the pause ends that the server asked for during its latest run.
        var pauseEnd = Duration.zero
        /// Whether a new model or a delete has come that its latest whole run has not seen.
        var isBehind = false
        var progress = Progress()

        var hasWholeRun: Bool { queued?.scope == .whole || running?.plan.scope == .whole }

        /// The widest refresh that is due.
        func scope(dueAt uptime: Duration) -> RefreshScope? {
            let timers: [(due: Duration?, scope: RefreshScope)] = [(due, .whole), (retry, .retry), (news?.due, .news)]
            return timers.first { $0.due.map { $0 <= uptime } ?? false }?.scope
        }

        var nextDue: Duration? { [due, retry, news?.due].compactMap(\.self).min() }

        mutating func postpone(to earliest: Duration) {
            due = due.map { max($0, earliest) }
            retry = retry.map { max($0, earliest) }
            news = news.map { (max($0.due, earliest), $0.causes) }
        }

        /// A refresh of this scope is about to do what these timers stand for.
        mutating func clearTimers(upTo scope: RefreshScope) {
            news = nil
            if scope >= .retry { retry = nil }
            if scope == .whole { due = nil }
        }

        /// Notes the end of the run under way, which began at the moment `began`, and schedules the next.
        mutating func finish(_ report: FeedReport, began: Int64, uptime: Duration, isPeriodic: Bool) {
            guard let (plan, since) = running.take(), !report.isVoid else { return }
            let isWhole = plan.scope == .whole
            (status.lastAttempt, status.lastReport, status.error) = (began, report, report.lastingError)
            if isWhole, report.error == nil { (status.lastSuccess, success) = (began, (since, uptime)) }
            let hasFailed = report.error != nil || report.parts?.failed ?? 0 > 0
            status.failuresInARow = status.error == nil ? 0 : status.failuresInARow + (hasFailed ? 1 : 0)
            pauseEnd = uptime + min(report.askedPause, Pacing.longestAskedPause)
            if let spacing = feed.request.spacing {
                // A refresh that began sooner would only wait for its turn, and keep readers waiting with it.
                turn = uptime + spacing
                if spacing > Agenda.demandSpacing { restsUntil = max(restsUntil, turn) }
            }
            guard isPeriodic, queued?.scope != .whole else { return }
            let jitter = Pacing.randomJitter()
            let backOff = Pacing.afterFailures(status.failuresInARow, every: feed.every, jitter: jitter)
            if isWhole, report.error != nil {
                (due, news) = (uptime + backOff, nil)
            } else {
                let wait = Pacing.afterSuccess(every: feed.every, took: uptime - since, jitter: jitter)
                if isWhole { due = uptime + (isBehind ? min(wait, Agenda.parentDelay) : wait) }
                if hasFailed || retry == nil { retry = status.error == nil ? nil : uptime + backOff }
            }
            postpone(to: max(pauseEnd, turn))
        }

        /// Another feed has changed the rows of its parent.
        mutating func follow(causes: Set<String>, uptime: Duration) {
            // A feed that has failed as a whole will see them when it tries again.
            guard status.error == nil || status.error?.code == .partFailed || running != nil else { return }
            let soonest = max(uptime + Agenda.parentDelay, turn, pauseEnd)
            news = (news?.due ?? soonest, causes.union(news?.causes ?? []))
        }
    }
}
