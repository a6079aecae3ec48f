import SyncdBytes
import SyncdHashing
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// Takes the top-level records of one page: it filters them, has them mapped, and sums them up for paging.
final class Listing {
    /// A state to rewind to.
    struct Mark {
        fileprivate let spool: Spool.Mark
        fileprivate let tally: Tally
        fileprivate let cursor: GreatestCursor?
    }

    fileprivate struct Tally {
        var (received, accepted, rejected) = (0, 0, 0)
        var digest: UInt64 = 0
        var laterDigest: UInt64?
    }

    let mapper: RecordMapper
    /// The nearest dictionary key on the way to the next record.
    @exclusivity(unchecked) var dictionaryKey: JSONString?
    private let feed: FeedPlan
    private let frame: Frame
    private let failsOnReject: Bool
    @exclusivity(unchecked) private var tally = Tally()
    @exclusivity(unchecked) private var cursor: GreatestCursor?
    @exclusivity(unchecked) private var scratch = ByteBuffer()
    /// The first load's last record as written, if paging reads it.
    @exclusivity(unchecked) private(set) var lastRecord = ByteBuffer()

    init(
        feed: FeedPlan, mapper: RecordMapper, frame: Frame, failsOnReject: Bool,
        cursor: GreatestCursor?
    ) {
        self.feed = feed
        self.mapper = mapper
        self.frame = frame
        self.failsOnReject = failsOnReject
        self.cursor = cursor
    }

    var summary: PageSummary {
        var summary = PageSummary()
        (summary.received, summary.accepted, summary.rejected) = (tally.received, tally.accepted, tally.rejected)
        (summary.digest, summary.laterDigest) = (tally.digest, tally.laterDigest)
        summary.cursor = cursor?.literal
        return summary
    }

    var mark: Mark { Mark(spool: mapper.spool.mark, tally: tally, cursor: cursor) }

    func rewind(to mark: Mark) {
        mapper.spool.rewind(to: mark.spool)
        mapper.isReportFull = false
        (tally, cursor) = (mark.tally, mark.cursor)
    }

    func add(_ record: JSONValue, to list: FeedPlan.List) throws {
        frame.item = .json(record)
        frame.dictionaryKey = dictionaryKey
        frame.index = list.nextIndex
        list.nextIndex += 1
        list.recordsPath.hasMatched = true
        if list.isFirst {
            tally.received += 1
            if !feed.wantedInLast.isEmpty {
                lastRecord.removeAll()
                lastRecord.append(record.raw)
            }
        }
        if !list.isSideList, let item = feed.cursor?.watchedItem(in: frame),
            let scalar = item.scalar(scratch: &frame.text)
        {
            cursor?.consider(scalar, scratch: &scratch)
        }
        let isTombstone = feed.deleted?.item(in: frame)?.saysNo(scratch: &scratch) == false
        var hasKey = false
        if list.filters.isEmpty || passesFilters(of: list, isTombstone: isTombstone) {
            hasKey = try map(list, isTombstone: isTombstone)
        }
        if list.isSideList { return }
        // `$index` counts on from page to page, so a key that holds it would hide a repeated page.
        let identity = hasKey && !list.plan.keyHasIndex ? frame.key.slice : record.raw
        tally.digest = Digest.of(identity, seed: tally.digest)
        if list.isApart { tally.laterDigest = Digest.of(identity, seed: tally.laterDigest ?? 0) }
    }

    /// Gives whether the frame now holds the record's key.
    private func map(_ list: FeedPlan.List, isTombstone: Bool) throws -> Bool {
        let plan = list.plan
        let rejectedBefore = failsOnReject ? mapper.spool.rejected : 0
        let outcome = isTombstone ? try mapper.mapTombstone(plan, in: frame) : try mapper.map(plan, in: frame, via: nil)
        if failsOnReject, mapper.spool.rejected > rejectedBefore, let problem = mapper.lastRejection {
            throw Failure(
                .rejected,
                "a record was rejected under `on_reject: fail`, at \(problem.path ?? "."): \(problem.message)")
        }
        if outcome == .stored { tally.accepted += 1 }
        if outcome == .rejected || outcome == .rejectedWithoutKey { tally.rejected += 1 }
        let hasKey = outcome != .rejectedWithoutKey && outcome != .expiredWithoutKey
        if hasKey { list.keys.insert(.found) }
        if outcome == .rejectedWithoutKey { list.keys.insert(.missed) }
        return hasKey
    }

    private func passesFilters(of list: FeedPlan.List, isTombstone: Bool) -> Bool {
        list.filters.allSatisfy { filter in
            let item = filter.selector.watchedItem(in: frame)
            // A tombstone needs only its key.
            guard item == nil, isTombstone else { return filter.keeps(item) }
            if !list.isShared || filter.keeps(nil) { return true }
            list.keys.insert(.strayTombstone)
            return false
        }
    }
}
