import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// The part of `incremental` in one pass: where it starts, where it may stop, and where the next one starts.
struct CursorPass {
    /// What the pass goes on from. Nil for a full pass.
    let resumed: CursorState?
    /// Set where `where` can leave out a row that an earlier pass stored.
    let dropouts: Dropouts?
    private(set) var warning: String?
    private let feed: Feed
    private let now: Int64
    private let subject: String?
    private let isRetry: Bool
    /// What the request asks from: the cursor less `lookback`, or `initial`.
    private var start: JSONLiteral?
    private var greatest: JSONLiteral?

    /// `stored` is the cursor's half of the checkpoint, and holds only for the same `subject`.
    init(_ feed: Feed, stored: [UInt8], subject: String?, now: Int64) {
        (self.feed, self.subject, self.now) = (feed, subject, now)
        let state = CursorState(decoding: stored)
        isRetry = state?.isRetry == true
        guard let incremental = feed.incremental, let state, state.subject == subject,
            state.allowsIncrementalPass(now: now, fullEvery: incremental.fullEvery)
        else {
            (resumed, dropouts, start) = (nil, nil, feed.incremental?.initial)
            return
        }
        let earlier = Lookback.subtract(incremental.lookback, from: state.value, format: feed.cursorReading?.timeFormat)
        if earlier == nil { warning = "`lookback` has no effect, because the cursor is not a time or a number" }
        (resumed, start, greatest) = (state, earlier ?? state.value, state.value)
        dropouts = feed.policy.prunes && feed.mapping.loads.contains { !$0.conditions.isEmpty } ? Dropouts() : nil
    }

    /// Whether an incremental request can look like that of a full pass, whose 304 it must never earn.
    var resemblesFullPass: Bool {
        resumed != nil && (feed.incremental?.isNewestFirst == true || feed.incremental?.initial != nil)
    }

    /// For a request that the server calls bad.
    var hint: String? {
        guard let incremental = feed.incremental, incremental.parameter != .unnamed || usesPlaceholder else {
            return nil
        }
        if start == nil { return "If the server needs a cursor on a full pass too, set `incremental.initial`." }
        return "If the server wants the cursor spelled another way, set `incremental.format`."
    }

    private var usesPlaceholder: Bool { feed.request.placeholders.contains { $0.source == .cursor } }

    func apply(to request: inout PageRequest) throws(Failure) {
        guard let incremental = feed.incremental, let start else { return }
        let hasParameter = incremental.parameter != .unnamed
        request.bindings.values[.cursor] = .cursor(
            start, reading: feed.cursorReading, format: hasParameter ? nil : incremental.format)
        var placeholder = Placeholder(.cursor, written: "the cursor")
        placeholder.format = incremental.format
        if hasParameter, let value = try request.bindings.filling(for: placeholder) {
            request.set(incremental.parameter, to: value.json)
        }
    }

    /// Under `newest_first`, whether the pages after this one hold only what earlier passes have seen.
    func isPassed(by summary: PageSummary) -> Bool {
        guard resumed != nil, let earliest = summary.earliest, let start = start.flatMap(rank) else { return false }
        return earliest < start
    }

    mutating func take(_ summary: PageSummary) {
        guard let cursor = summary.cursor else { return }
        if let old = greatest.flatMap(rank), let new = rank(cursor), new <= old { return }
        greatest = cursor
    }

    func save(in part: inout Part, redactor: Redactor) {
        guard let greatest, !redactor.findsSecret(in: greatest.description) else { return }
        let state = CursorState(value: greatest, lastFullPass: resumed?.lastFullPass ?? now, subject: subject)
        part.checkpoint.cursor = state.encoded
        // Pages that shift can skip a record, which a later cursor would never ask for. So the pass is made again, but
        // only once, since a busy feed's pages shift every time.
        guard !isRetry else { return }
        var retry = resumed ?? CursorState(value: greatest, lastFullPass: .min, subject: subject)
        retry.isRetry = true
        part.cursorIfUnstable = retry.encoded
    }

    private func rank(_ cursor: JSONLiteral) -> CursorRank? { CursorRank(cursor, reading: feed.cursorReading) }
}
