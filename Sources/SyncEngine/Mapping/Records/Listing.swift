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
    private let dropouts: Dropouts?
    @exclusivity(unchecked) private var tally = Tally()
    @exclusivity(unchecked) private var cursor: GreatestCursor?
    @exclusivity(unchecked) private var scratch = ByteBuffer()
    /// The first load's last record as written, if paging reads it.
    @exclusivity(unchecked) private(set) var lastRecord = ByteBuffer()

    init(
        feed: FeedPlan, mapper: RecordMapper, frame: Frame, failsOnReject: Bool,
        cursor: GreatestCursor?, dropouts: Dropouts?
    ) {
        for list in feed.lists { list.keysOnPage = [] }
        self.dropouts = dropouts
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
        (summary.cursor, summary.earliest) = (cursor?.literal, cursor?.least)
        return summary
    }

    /// Gives whether the page had records, and none with a key.
    func endPage() -> Bool {
        let lists = feed.lists.filter { !$0.isSideList }
        let keyless = lists.filter { $0.keysOnPage == .missed }
        guard lists.contains(where: { $0.keysOnPage.contains(.found) }) else { return !keyless.isEmpty }
        // Where loads share a list, what has no key for one is another's record.
        for list in keyless where !list.isShared { list.keys.insert(.missedOnAPage) }
        return false
    }

    var mark: Mark { Mark(spool: mapper.spool.mark, tally: tally, cursor: cursor) }

    func rewind(to mark: Mark) {
        mapper.spool.rewind(to: mark.spool)
        mapper.isReportFull = false
        (tally, cursor) = (mark.tally, mark.cursor)
    }

    /// A record with a `flaw` is rejected for it, whatever its values say.
    func add(_ record: JSONValue, to list: FeedPlan.List, flaw: String? = nil) throws {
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
        if !list.isSideList, flaw == nil, let item = feed.cursor?.watchedItem(in: frame),
            let scalar = item.scalar(scratch: &frame.text)
        {
            cursor?.consider(scalar, scratch: &scratch)
        }
        var isTombstone = feed.deleted?.item(in: frame)?.saysNo(scratch: &scratch) == false
        if !feed.deletedFilters.isEmpty { isTombstone = feed.deletedFilters.hold(in: frame) }
        var hasKey = false
        if list.filters.isEmpty || flaw != nil || passesFilters(of: list, isTombstone: isTombstone) {
            hasKey = try map(list, isTombstone: isTombstone, flaw: flaw)
            if let dropouts, hasKey, !list.filters.isEmpty { dropouts.noteKept(list.plan.entity, key: frame.key.slice) }
        } else if dropouts != nil || !list.keysOnPage.contains(.found) {
            try noteLeftOut(of: list)
        }
        if list.isSideList { return }
        // `$index` counts on from page to page, so a key that holds it would hide a repeated page.
        let identity = hasKey && !list.plan.keyHasIndex ? frame.key.slice : record.raw
        tally.digest = Digest.of(identity, seed: tally.digest)
        if list.isApart { tally.laterDigest = Digest.of(identity, seed: tally.laterDigest ?? 0) }
    }

    /// Gives whether the frame now holds the record's key.
    private func map(_ list: FeedPlan.List, isTombstone: Bool, flaw: String?) throws -> Bool {
        let plan = list.plan
        let rejectedBefore = failsOnReject ? mapper.spool.rejected : 0
        let outcome: RecordMapper.Outcome
        if let flaw {
            outcome = try mapper.reject(plan, in: frame, because: flaw)
        } else {
            outcome = isTombstone ? try mapper.mapTombstone(plan, in: frame) : try mapper.map(plan, in: frame, via: nil)
        }
        if failsOnReject, mapper.spool.rejected > rejectedBefore, let problem = mapper.lastRejection {
            throw Rejection(problem: problem)
        }
        if outcome == .stored { tally.accepted += 1 }
        if outcome == .rejected || outcome == .rejectedWithoutKey { tally.rejected += 1 }
        let hasKey = outcome != .rejectedWithoutKey && outcome != .expiredWithoutKey
        if hasKey { list.keys.insert(.found) }
        if outcome == .rejectedWithoutKey { list.keys.insert(.missed) }
        list.keysOnPage.insert(outcome == .rejectedWithoutKey ? .missed : .found)
        return hasKey
    }

    /// What `where` leaves out is a record if it has a key or a member that `where` reads. A sentence has neither.
    private func noteLeftOut(of list: FeedPlan.List) throws {
        let isKnown = list.filters.contains { $0.selector.item(in: frame) != nil }
        if isKnown { list.keysOnPage.insert(.found) }
        guard !isKnown || dropouts != nil else { return }
        let wasReportFull = mapper.isReportFull
        defer { mapper.isReportFull = wasReportFull }
        do {
            mapper.isReportFull = true
            try mapper.readKeyAlone(list.plan, in: frame, via: nil)
        } catch is Rejection {
            list.keysOnPage.insert(.missed)
            return
        }
        list.keysOnPage.insert(.found)
        if let dropouts, !list.isSideList, isFormerRecord(of: list) {
            dropouts.noteLeftOut(list.plan.entity, key: frame.key.slice)
        }
    }

    /// Where loads share a list, keys may repeat across kinds. So a record is no longer this load's only if it is no
    /// other's: none takes it, and none knows it by the conditions that tell them apart, such as `type`.
    private func isFormerRecord(of list: FeedPlan.List) -> Bool {
        let rivals = feed.lists.filter { $0 !== list && $0.records == list.records && !$0.filters.isEmpty }
        func isOfKind(_ one: FeedPlan.List, beside other: FeedPlan.List) -> Bool {
            one.filters.filter { filter in other.filters.contains { $0.selector.path == filter.selector.path } }
                .hold(in: frame)
        }
        return !rivals.contains {
            $0.filters.hold(in: frame) || isOfKind($0, beside: list) && !isOfKind(list, beside: $0)
        }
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
