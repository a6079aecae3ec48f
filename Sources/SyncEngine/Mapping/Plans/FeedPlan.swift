import SyncdJSONStream
import SyncdModel

/// A feed's `Mapping`, made ready for one thread.
final class FeedPlan {
    final class List {
        let records: Path
        let isColumns: Bool
        let plan: RecordPlan
        let filters: [Filter]
        /// Whether another load reads the same records, so that only `where` says whose a tombstone is.
        let isShared: Bool
        /// Paging counts the records of the first load.
        let isFirst: Bool
        /// Whether it reads other records than the first load does.
        let isApart: Bool
        /// Like JSON:API's `included[*]`: a page may lack it, and pages may share its records.
        let isSideList: Bool
        /// The next record's `$index`, which counts on through the pages of a pass.
        @exclusivity(unchecked) var nextIndex = 0
        @exclusivity(unchecked) var keys = PathUsage.Keys()
        /// The same for the page at hand, on which a record that `where` knows counts as one with a key.
        @exclusivity(unchecked) var keysOnPage = PathUsage.Keys()
        @exclusivity(unchecked) var recordsPath = PathUsage.Field()

        init(_ index: Int, of loads: [Load], plans: [RecordPlan], selectors: inout SelectorSet) {
            let load = loads[index]
            isFirst = index == 0
            isApart = load.records != loads[0].records
            isSideList = isApart && load.records.steps.last == .everyElement
            records = load.records
            isColumns = load.isColumns
            plan = plans[load.map]
            filters = load.conditions.map { Filter($0, selectors: &selectors, watchedAs: "`where`") }
            isShared = loads.count { $0.records == load.records } > 1
        }
    }

    let plans: [RecordPlan]
    let lists: [List]
    let deleted: Selector?
    let cursor: Selector?
    let error: Selector?
    /// The conditions of `deleted`, of `error`, and of `has_more` or `is_last`, where those have no plain path.
    let deletedFilters: [Filter]
    let errorFilters: [Filter]
    let pagingFilters: [Filter]
    /// What paging reads in the document, and in its last record.
    let wanted: [Selector]
    let wantedInLast: [Selector]
    /// The parts of a document that are read apart from its records.
    let outlinePaths: [[Path.Step]]
    let selectors: SelectorSet
    let names: NameTable

    init(feed: Feed, model: Model, now: Int64, wanted: [Path], dialect: Dialect) {
        let mapping = feed.mapping
        var selectors = SelectorSet(dialect: dialect)
        let plans = mapping.maps.map { RecordPlan($0, model: model, now: now, selectors: &selectors) }
        self.plans = plans
        lists = mapping.loads.indices.map { List($0, of: mapping.loads, plans: plans, selectors: &selectors) }
        deleted = mapping.deleted?.path.map { selectors.add(.path($0)) }
        cursor = feed.incremental.map { selectors.add(.path($0.cursor), watchedAs: "`incremental.cursor`") }
        error = mapping.error?.path.map { selectors.add(.path($0)) }
        let paging = (feed.pagination.hasMore ?? feed.pagination.isLast)?.conditions ?? []
        deletedFilters = (mapping.deleted?.conditions ?? []).map { Filter($0, selectors: &selectors) }
        errorFilters = (mapping.error?.conditions ?? []).map { Filter($0, selectors: &selectors) }
        pagingFilters = paging.map { Filter($0, selectors: &selectors, watchedAs: "`paginate`", in: .page) }
        // A last page may leave out the way to the next one, but hardly its total.
        self.wanted = wanted.filter { $0.root != .last }.map {
            selectors.add(.path($0), watchedAs: "`paginate`", in: .page, isExplicit: $0 == feed.pagination.total)
        }
        wantedInLast = wanted.filter { $0.root == .last }.map { selectors.add(.path($0), watchedAs: "`paginate`") }
        var inDocument: [Path] = wanted.filter { $0.root != .last }
        inDocument += paging.map(\.path)
        inDocument += mapping.error?.paths ?? []
        outlinePaths = inDocument.map(\.steps) + (feed.hasParents ? [] : Self.documentPaths(in: feed))
        for flag in [error, deleted] { flag?.expectation = .whole }
        names = selectors.finish()
        self.selectors = selectors
    }

    /// The steps of each `$parent` path that can reach past a listed record, to the document.
    private static func documentPaths(in feed: Feed) -> [[Path.Step]] {
        let mapping = feed.mapping
        func paths(in map: Int) -> [Path] {
            (mapping.maps[map].attributes + mapping.maps[map].relationships).compactMap {
                if case .path(let path)? = $0?.source { path } else { nil }
            }
        }
        let filtered: [Path] = mapping.loads.flatMap { $0.conditions.map(\.path) }
        let listed: [Path] = (mapping.deleted?.paths ?? []) + [feed.incremental?.cursor].compactMap(\.self)
        var found = (filtered + listed).filter { $0.root == .parent(levels: 1) }
        let farthest = mapping.maps.indices.flatMap(paths).map {
            if case .parent(let levels) = $0.root { levels } else { 0 }
        }
        var maps = Set(mapping.loads.map(\.map))
        for depth in 0..<min(farthest.max() ?? 0, JSONLimits.depth + 1) {
            found += maps.flatMap(paths).filter { $0.root == .parent(levels: depth + 1) }
            maps = Set(maps.flatMap { mapping.maps[$0].relationships.compactMap { $0?.nested } })
        }
        return Set(found).map(\.steps)
    }
}
