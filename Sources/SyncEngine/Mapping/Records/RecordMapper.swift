import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Why a record cannot be stored (rule 10).
struct Rejection: Error {
    var problem: Problem
}

/// Writes one record, and those nested in it, to the spool.
final class RecordMapper {
    /// Records inside each other. Only a map that reads the same value again can nest deeper than its document.
    static var depthLimit: Int { JSONLimits.depth }

    /// The rejected records of one list whose cause is put into words. That costs more than mapping a record.
    static var wordingLimit: Int { 10_000 }

    enum Outcome {
        /// It is in the spool, or is there as rejected, and the frame has its key.
        case stored, rejected
        /// It was left out, and the frame has its key.
        case expired
        case rejectedWithoutKey, expiredWithoutKey
    }

    let plans: [RecordPlan]
    let spool: Spool
    let clearsBadValues: Bool
    private let model: Model
    private let redactor: Redactor?
    private let label: String?
    private let cancellation: Cancellation?
    let canonical = CanonicalJSON()
    /// The JSON path of the value at hand.
    @exclusivity(unchecked) var path = ByteBuffer()
    /// For a listed record that is a row of columns, the length of their object's path, and the row.
    @exclusivity(unchecked) var columns: (pathLength: Int, row: Int)?
    /// The stored text of a `json` value, and the target of a reference.
    @exclusivity(unchecked) var output = ByteBuffer()
    @exclusivity(unchecked) var sortedLinks = PlainArray<ByteSlice>()
    private(set) var lastRejection: Problem?
    /// Set while rejections are only counted.
    var isReportFull = false

    init(
        plans: [RecordPlan], model: Model, spool: Spool, policy: FeedPolicy, label: String?, redactor: Redactor?,
        cancellation: Cancellation?
    ) {
        (self.model, self.redactor) = (model, redactor)
        self.plans = plans
        self.spool = spool
        clearsBadValues = policy.onReject == .clear
        self.label = label
        self.cancellation = cancellation
    }

    /// Maps `frame.item`, whose path is `path`. `link` is the relationship that it is nested in.
    func map(_ plan: RecordPlan, in frame: Frame, via link: LinkPlan?) throws -> Outcome {
        let mark = spool.mark
        frame.pathLength = path.count
        let isExpired = plan.expiry != nil && isExpired(plan, in: frame)
        var hasKey = false
        do {
            try readKey(plan, in: frame, via: link)
            hasKey = true
            if isExpired {
                spool.rewind(to: mark)
                return .expired
            }
            frame.body.removeAll()
            try readAttributes(plan, in: frame)
            if !plan.links.isEmpty { try readLinks(plan, in: frame) }
        } catch let rejection as Rejection {
            spool.rewind(to: mark)
            path.truncate(to: frame.pathLength)
            if isExpired { return .expiredWithoutKey }
            return try reject(rejection, of: plan, in: frame, hasKey: hasKey)
        }
        try append(.record, plan, frame, body: frame.body.slice)
        return .stored
    }

    func mapTombstone(_ plan: RecordPlan, in frame: Frame) throws -> Outcome {
        do {
            try readKeyAlone(plan, in: frame, via: nil)
        } catch let rejection as Rejection {
            return try reject(rejection, of: plan, in: frame, hasKey: false)
        }
        try append(.tombstone, plan, frame, body: .empty)
        return .stored
    }

    /// For a record that is known to be unsound. Its key, if it has one, keeps its row.
    func reject(_ plan: RecordPlan, in frame: Frame, because cause: String) throws -> Outcome {
        var hasKey = true
        do {
            try readKeyAlone(plan, in: frame, via: nil)
        } catch is Rejection {
            hasKey = false
        }
        return try reject(rejection("bad_value", cause, in: frame), of: plan, in: frame, hasKey: hasKey)
    }

    /// Leaves nothing in the spool, even if the key holds a nested record.
    func readKeyAlone(_ plan: RecordPlan, in frame: Frame, via link: LinkPlan?) throws {
        let mark = spool.mark
        frame.pathLength = path.count
        defer {
            spool.rewind(to: mark)
            path.truncate(to: frame.pathLength)
        }
        try readKey(plan, in: frame, via: link)
    }

    @inline(__always)
    private func append(_ kind: Spool.RecordKind, _ plan: RecordPlan, _ frame: Frame, body: ByteSlice) throws {
        try spool.append(
            kind, entity: plan.entity, depth: frame.depth, key: frame.key.slice, body: body, path: path.slice)
    }

    private func isExpired(_ plan: RecordPlan, in frame: Frame) -> Bool {
        guard let (attribute, cutoff) = plan.expiry, case .text(let time)? = try? value(of: attribute, in: frame)
        else { return false }
        return time.lexicographicallyPrecedes(cutoff)
    }

    private func reject(_ rejection: Rejection, of plan: RecordPlan, in frame: Frame, hasKey: Bool) throws -> Outcome {
        spool.rejected += 1
        lastRejection = rejection.problem
        report(rejection, of: plan, key: hasKey ? frame.key.slice : nil)
        // The problem of a nested record may yet be taken back.
        if frame.depth == 0 { isReportFull = spool.rejected >= Self.wordingLimit }
        guard hasKey else { return .rejectedWithoutKey }
        // The store keeps these words, and so may the file of `resume`.
        let problem = labelled(rejection.problem)
        try (redactor?.redact(problem) ?? problem).encoded.withSlice { try append(.rejected, plan, frame, body: $0) }
        return .rejected
    }

    func report(_ rejection: Rejection, of plan: RecordPlan, key: ByteSlice?) {
        guard spool.problems.count < Problem.reportLimit else { return }
        var problem = labelled(rejection.problem)
        problem.name(key: key, of: plan.entity, in: model)
        spool.report(problem)
    }

    private func labelled(_ problem: Problem) -> Problem {
        guard let label, !problem.message.isEmpty else { return problem }
        return Problem(code: problem.code, path: problem.path, message: "\(label): \(problem.message)")
    }

    func checkProgress(at frame: Frame) throws(Failure) {
        if cancellation?.isCancelled == true { throw .refreshCancelled }
        guard frame.depth <= Self.depthLimit else {
            throw Failure(
                .badRecords, "records nest deeper than \(Self.depthLimit) levels at \(path.slice.excerpt())",
                hint: "Check that no nested map reads the same value again and again.")
        }
    }

    /// A rejection at the value at hand, or at what `selector` reads in it.
    func rejection(_ code: String, _ message: @autoclosure () -> String, at selector: Selector? = nil, in frame: Frame)
        -> Rejection
    {
        if isReportFull { return Rejection(problem: Problem(code: code, message: "")) }
        var place = ByteBuffer()
        if let (length, row) = columns, frame.depth == 0, let read = selector?.path, read.root == .current,
            let column = read.steps.first
        {
            place.append(path.slice.part(0..<length))
            for step in [column, .element(row)] + read.steps.dropFirst() { place.appendStep(step) }
        } else {
            place.append(path.slice)
            if let selector { place.appendSteps(selector.plainText.slice) }
        }
        let text = place.isEmpty ? "." : place.slice.excerpt(limit: 1000)
        return Rejection(problem: Problem(code: code, path: text, message: message()))
    }
}

extension Failure {
    static var refreshCancelled: Failure { Failure(.cancelled, "the refresh was cancelled") }
}
