import SyncdLocalStore
import SyncdModel

/// Puts the parts of one round together, in whatever order they end.
final class Harvester {
    /// The first of many problems, by the rank of their parts.
    private struct FirstProblems {
        private var items: [(rank: Int, problem: Problem)] = []

        var all: [Problem] { items.sorted { $0.rank < $1.rank }.prefix(Problem.reportLimit).map(\.problem) }

        mutating func add(_ problem: Problem, rank: Int) {
            items.append((rank, problem))
            guard items.count > 2 * Problem.reportLimit else { return }
            items = Array(items.sorted { $0.rank < $1.rank }.prefix(Problem.reportLimit))
        }
    }

    /// The keys under which `resume` has pages that are worth keeping, for the parts that failed.
    private(set) var unfinished: Set<UInt64> = []
    /// The ids of the parts that were asked for and failed.
    private(set) var triedInVain: [[UInt8]] = []
    private(set) var counts = FeedReport.Parts()
    private let tools: FetchTools
    private let now: Int64
    private var spool: Spool
    private var ranks: [Int] = []
    private var (failures, problems) = (FirstProblems(), FirstProblems())
    private var firstFailure: Failure?
    private var (accepted, rejected) = (0, 0)
    /// Whether a list was not read, and still has the records that were accepted before.
    private var hasUnread: Bool
    private var hasReplayed = false
    private var warning: (rank: Int, text: String)?
    private var hasPagingHeader: Bool?
    /// The statuses of the parts' first answers.
    private var statuses: Set<Int> = []

    /// `now` is when this try began.
    init(_ due: DueParts, tools: FetchTools, now: Int64) {
        (self.tools, self.now, hasUnread, counts.total) = (tools, now, !due.kept.isEmpty, due.total)
        spool = Spool(directory: tools.context.directory)
        spool.keptParts = due.kept
        spool.reserve(parts: due.count)
    }

    func add(_ part: Part, from draft: PartDraft) throws {
        var part = part
        let rank = draft.due.rank
        if tools.plan.feed.hasParts {
            (part.id, part.state) = (draft.due.id, state(of: draft.due, tried: now))
            part.state.fetched = draft.staysDue ? nil : draft.now
            draft.spool.endPart(part)
            try spool.append(contentsOf: draft.spool)
        } else {
            spool = draft.spool
            spool.endPart(part)
        }
        ranks.append(rank)
        if draft.spool.rejected > 0 {
            let keyless = draft.spool.problems.filter { $0.entity != nil && $0.key == nil }
            let kept = keyless.prefix(spool.rejectedByPart.count < Problem.reportLimit ? .max : 1)
            spool.rejectedByPart[part.id] = (draft.spool.rejected, kept.map(tools.context.redactor.redact))
        }
        if let status = draft.firstStatus { statuses.insert(status) }
        for problem in draft.spool.problems { problems.add(problem, rank: rank) }
        (accepted, rejected) = (accepted + draft.accepted, rejected + draft.rejected)
        (hasUnread, hasReplayed) = (hasUnread || draft.isUnchanged, hasReplayed || draft.hasReplayed)
        if let text = draft.warning, rank < warning?.rank ?? .max { warning = (rank, text) }
        if hasPagingHeader != true { hasPagingHeader = draft.hasPagingHeader ?? hasPagingHeader }
        counts.fetched += 1
        tools.context.meter.endPart()
    }

    /// The part keeps its rows and its checkpoint.
    func fail(_ due: DuePart, with failure: Failure, wasTried: Bool) {
        var part = Part(id: due.id, coverage: .partial, checkpoint: due.checkpoint)
        part.state = state(of: due, tried: wasTried ? now : due.tried)
        part.state.hasFailed = true
        spool.endPart(part)
        ranks.append(due.rank)
        // A part that had its turn says more than one that had none.
        let problem = Problem(code: Failure.Code.partFailed.rawValue, message: failure.description)
        failures.add(problem, rank: due.rank + (wasTried ? 0 : counts.total))
        if wasTried { triedInVain.append(due.id) }
        if tools.resumeFile != nil, !failure.wouldRepeat { unfinished.insert(due.resumeKey) }
        (firstFailure, hasUnread) = (firstFailure ?? failure, true)
        counts.failed += 1
        tools.context.meter.endPart()
    }

    func finish() throws -> Harvest {
        let (feed, redactor) = (tools.plan.feed, tools.context.redactor)
        spool.problems = (failures.all + problems.all).prefix(Problem.reportLimit).map(redactor.redact)
        if var failure = firstFailure, counts.failed == counts.total {
            if counts.total > 1 { failure.message = "all \(counts.total) parts failed; \(failure.message)" }
            throw RejectedRefresh(failure: failure, spool: spool)
        }
        if rejected > 0, accepted == 0, !hasUnread { throw RejectedRefresh(failure: rejection, spool: spool) }
        try spool.sortParts(by: ranks)
        spool.findings = findings
        let usage = tools.mapper.usage
        // The pages that were not read again may have had what these lack.
        var warnings: [String] = hasReplayed ? [] : usage.warnings
        if let warning { warnings.insert(warning.text, at: 0) }
        if case .cursor(.header(let name), _) = feed.pagination.style, hasPagingHeader == false {
            warnings.append(
                "no response has the header \(name), which `paginate` reads. That is right only while there is one page"
            )
        }
        for load in usage.keylessLoads.map({ feed.mapping.loads[$0] }) {
            let entity = feed.mapping.maps[load.map].entity
            spool.unreadEntities.insert(entity)
            warnings.append(
                "no record at `\(load.records.shown)` has a usable key, so the rows of "
                    + "\(tools.plan.model.entities[entity].name) stay listed")
        }
        let progress = tools.context.meter.progress
        return Harvest(
            spool: spool, pages: progress.pages, bytes: progress.bytes, warnings: warnings.map(redactor.redact))
    }

    private var findings: [Finding] {
        var findings: [Finding] = []
        for drift in tools.mapper.drift where !hasReplayed || drift.warning == nil {
            var finding = Finding(subject: drift.subject, warning: drift.warning.map(tools.context.redactor.redact))
            finding.emptying = drift.emptying
            findings.append(finding)
        }
        guard tools.plan.feed.hasParents else { return findings }
        // A part that was not due had its answer earlier, since one that is not found stays due.
        if statuses == [404], spool.keptParts.isEmpty {
            let warning =
                "every request gave 404, which `for_each` takes for no records. Check `url` and the credentials"
            findings.append(Finding(subject: "404", warning: warning))
        } else if statuses.contains(where: { $0 < 400 }) {
            findings.append(Finding(subject: "404", warning: nil))
        }
        return findings
    }

    private func state(of due: DuePart, tried: Int64) -> PartState {
        var state = PartState()
        (state.signature, state.until, state.tried) = (due.signature, due.window?.to ?? 0, tried)
        return state
    }

    private var rejection: Failure {
        let subject = rejected == 1 ? "the only record was" : "all \(rejected) records were"
        let first = spool.problems.first { $0.path != nil } ?? spool.problems.first
        let quote = first.map { problem in "; \(problem.path.map { $0 + ": " } ?? "")\(problem.message)" } ?? ""
        return Failure(.rejected, "\(subject) rejected\(quote)")
    }
}

extension Failure {
    /// Whether the pages that led to it would only lead to it again.
    var wouldRepeat: Bool { [.shrinkGuard, .paging, .rejected].contains(code) }
}
