import SyncdLocalStore
import SyncdModel

/// Fetches the due parts of one round, several at a time, on the calling thread.
final class Gathering {
    /// The failures in a row, none of them about its part, after which the server is taken to be down.
    static let generalFailureLimit = 10
    /// How many pages a list is taken to have until one has ended.
    private static let presumedLength = 100

    private let tools: FetchTools
    private let due: DueParts
    private let harvester: Harvester
    private var ranks: ArraySlice<Int>
    private var passes: [ListPass] = []
    private var generalFailures = 0
    /// The most pages that a list has had.
    private var longest: Int?
    /// Why the remaining parts are not asked for.
    private var ending: Failure?
    private var keepsGoing: Bool { tools.plan.feed.keepsFailedParts }

    init(_ due: DueParts, tools: FetchTools, into harvester: Harvester) {
        (self.due, self.tools, self.harvester) = (due, tools, harvester)
        ranks = due.order(oldestFirst: tools.plan.feed.keepsFailedParts && tools.readsAhead)[...]
    }

    func run() throws {
        defer { tools.requester.dropAll() }
        while ending == nil, !passes.isEmpty || (!ranks.isEmpty && !tools.hasEnough(0)) {
            guard !tools.context.cancellation.isCancelled else {
                try end(because: tools.context.failure(from: Failure.refreshCancelled))
                break
            }
            if let pass = passes.first(where: \.isReady) { try advance(pass) }
            if mayOpen, let rank = ranks.popFirst() { try open(PartDraft(due.part(rank), tools: tools)) }
            let isIdle = !mayOpen && !passes.contains(where: \.isReady)
            if !mayOpen, tools.readsAhead { readAhead() }
            tools.requester.advance(mayWait: isIdle && !passes.isEmpty && ending == nil)
        }
        guard let ending else { return }
        for pass in passes { harvester.fail(pass.draft.due, with: ending.placed(at: pass.draft.label), wasTried: true) }
        for rank in ranks {
            let part = try due.part(rank)
            harvester.fail(part, with: ending.placed(at: tools.plan.label(of: part)), wasTried: false)
        }
    }

    private var mayOpen: Bool {
        guard ending == nil, !ranks.isEmpty, !tools.hasEnough(0), passes.count < tools.requester.concurrency else {
            return false
        }
        // Lists that share the last of `max_pages` could all fall short of their ends, time after time.
        let needed = (passes.count + 1) * (longest ?? Self.presumedLength)
        return !keepsGoing || passes.isEmpty || tools.context.meter.pagesLeft >= needed
    }

    private func readAhead() {
        // Each answer that waits for its turn holds memory.
        var room = tools.requester.concurrency * 2 - passes.reduce(0) { $0 + $1.queue.guesses.count }
        for pass in passes {
            while room > 0, tools.requester.hasRoom, pass.queue.readAhead(of: pass.position) { room -= 1 }
        }
    }

    private func open(_ draft: PartDraft) throws {
        do {
            if case .file(let template) = tools.plan.feed.request.location {
                try complete(draft, as: FilePass(draft: draft).read(template))
            } else {
                passes.append(try ListPass(draft))
            }
        } catch let failure as Failure where failure.code == .parentSkipped {
            draft.report(failure.code.rawValue, "no request was made, because \(failure.message)")
            try complete(draft, as: Part(coverage: .complete))
        } catch let failure as Failure {
            try fail(draft, with: failure, isGeneral: false, wasTried: failure.code != .maxPages)
        }
    }

    private func advance(_ pass: ListPass) throws {
        do {
            guard let part = try pass.advance() else { return }
            passes.removeAll { $0 === pass }
            longest = max(longest ?? 1, pass.position.pages)
            try complete(pass.draft, as: part)
        } catch let failure as Failure {
            pass.queue.dropAll()
            passes.removeAll { $0 === pass }
            let wasTried = failure.code != .maxPages || pass.hasAsked
            try fail(pass.draft, with: failure, isGeneral: pass.isFailureGeneral, wasTried: wasTried)
        }
    }

    private func complete(_ draft: PartDraft, as part: Part) throws {
        if !draft.hasReplayed { generalFailures = 0 }
        tools.recordsWanted = tools.recordsWanted.map { $0 - draft.accepted }
        try harvester.add(part, from: draft)
    }

    private func fail(_ draft: PartDraft, with cause: Failure, isGeneral: Bool, wasTried: Bool) throws {
        let cause = tools.context.failure(from: cause)
        var failure = cause.placed(at: draft.label)
        let isFatal = [.cancelled, .diskFull, .store, .modelChanged, .maxBytes].contains(cause.code)
        guard keepsGoing, tools.plan.feed.hasParts, !isFatal else {
            if due.total > 1, !isFatal { failure.addHint("With `on_error: keep`, the other parts would be stored.") }
            throw failure.code == .rejected
                ? RejectedRefresh(failure: failure, spool: draft.spool) as any Error : failure
        }
        harvester.fail(draft.due, with: failure, wasTried: wasTried)
        generalFailures = isGeneral ? generalFailures + 1 : 0
        if cause.code == .maxTime || (cause.code == .maxPages && passes.isEmpty) {
            ending = Failure(
                cause.code, "it was not fetched before \(cause.code.rawValue) ended the pass", hint: cause.hint)
        } else if generalFailures == Self.generalFailureLimit {
            ending = Failure(
                cause.code, "it was not fetched, after \(generalFailures) failures in a row like \(failure.message)")
        }
    }

    private func end(because failure: Failure) throws {
        guard keepsGoing, tools.plan.feed.hasParts, failure.code == .maxTime else { throw failure }
        ending = failure
    }
}

extension Failure {
    fileprivate mutating func addHint(_ text: String) { hint = hint.map { "\($0) \(text)" } ?? text }
}
