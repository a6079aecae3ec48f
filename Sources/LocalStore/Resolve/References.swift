import SyncdModel

/// Layer 2, for references `by` a unique value: which row each points at.
///
///     posts: [{"id": 1, "author": "ada"}]        users: [{"id": 7, "login": "ada"}]
///
/// The post's link goes through an alias, a node that stands for the login "ada". It points at user 7 as soon as a feed
/// says that login, even if the user is held, and at the alias itself while no row has it. If several rows have the
/// value, it stays where it is for as long as that row has the value and no other gets into the cache in its place.
final class References {
    /// References in keys lead to other rows than those keys name. Their claims must move before anything is resolved.
    struct Misplaced: Error {
        var targets: Rekeying.Targets = [:]
        /// Where each of their aliases points.
        var pointers: [Int: Int] = [:]
    }

    /// The rows with a link that may point elsewhere now.
    private(set) var moved: Set<Int> = []
    private let region: Region
    private let graph: Graph
    private var aliases: Worklist<Int>
    /// The rows that each alias has pointed at, since `forgetTries`. None gets a second turn.
    private var tried: [Int: Set<Int>] = [:]
    private var hasAliases: [Int: Bool] = [:]
    private var misplaced = Misplaced()

    init(_ region: Region, aliases: Worklist<Int>) {
        self.region = region
        self.aliases = aliases
        graph = region.graph
    }

    /// The keys of the aliases for the values that are said of the row, or that it keeps.
    static func aliasKeys(of row: Row, in region: Region) throws -> [[UInt8]] {
        guard !row.entity.aliasColumns.isEmpty, row.isSaid || row.wasPresent else { return [] }
        try region.loadValues(of: row)
        return try row.entity.aliasColumns.compactMap { attribute, column in
            let said = row.claims.filter { row.counts($0, among: .said) && $0.given.contains(attribute) }
            let claims = said.isEmpty && row.wasPresent ? row.claims.filter(\.isShown) : said
            let value =
                column < row.entity.keyCount
                ? try region.key(of: row)[column] : row.entity.value(of: attribute, among: claims)
            return value == .null ? nil : aliasKey(attribute: attribute, value: value)
        }
    }

    /// Rows from `first` on have been written in bulk, and may have values that references wait for.
    func noteWritten(_ entity: EntityShape, from first: Int) throws {
        guard try isReferredTo(entity) else { return }
        for id in try graph.rows(entity.index).ids(from: first) {
            try add(entity.aliasKeys(in: graph.rows(entity.index).load(id)), of: entity)
        }
    }

    func forgetTries() { tried = [:] }

    /// Points the references that `rows` bear on. With `toPresent`, those at an absent row also move to a present one.
    /// Gives the rows at both ends of the links that have moved, if that could change any answer.
    func point(around rows: [Row], toPresent: Bool) throws -> [Row] {
        var holders: [Int: [Row]] = [:]
        for row in rows where try isReferredTo(row.entity) {
            for alias in try add(Self.aliasKeys(of: row, in: region), of: row.entity) {
                holders[alias, default: []].append(row)
            }
            if row.stored.isVisible { try add(row.entity.aliasKeys(in: region.storedColumns(of: row)), of: row.entity) }
            if row.stored.state.contains(.unshown) { try add(graph.unshown.keys(of: row.id), of: row.entity) }
        }
        var affected: [Row] = []
        for id in aliases.items {
            try graph.checkCancellation()
            let alias = try region[id]
            let followed = graph.changes.followed[id] ?? []
            let current =
                try region.pointers[id] ?? followed.last ?? graph.target(ofAlias: id, entity: alias.entity) ?? id
            let candidates = try candidates(for: alias, among: holders[id] ?? []).filter {
                !followed.dropLast().contains($0.id)
            }
            let chosen = choose(among: candidates, for: alias, current: current, toPresent: toPresent)
            tried[id, default: []].insert(chosen.id)
            guard chosen.id != region.pointers[id] else { continue }
            let isAsStored = region.pointers[id] == nil && followed.isEmpty && chosen.id == current
            let ends = try point(alias, at: chosen, isAsStored: isAsStored)
            if try chosen !== alias || region[current].isPresent { affected += ends }
        }
        guard misplaced.targets.isEmpty else { throw misplaced }
        return affected
    }

    private func choose(among candidates: [Row], for alias: Row, current: Int, toPresent: Bool) -> Row {
        let attribute = decodeAlias(alias.stored.key ?? []).attribute
        func says(_ claims: [Claim]) -> Bool {
            claims.contains { $0.isSaid && ($0.given.contains(attribute) || alias.entity.isKey(attribute)) }
        }
        func rank(_ row: Row) -> (Int, Int, Int) {
            (says(row.claims) ? 0 : 1, row.wasPresent ? 0 : 1, row.claims.lazy.map(\.stamp).max() ?? 0)
        }
        var chosen = candidates.min { rank($0) < rank($1) } ?? alias
        if let held = candidates.first(where: { $0.id == current }) {
            // A row that this transaction takes the value from gives way to one that a feed gives it to.
            let isWithdrawn = region.pointers[alias.id] == nil && says(held.stored.claims) && !says(held.claims)
            if !(isWithdrawn && says(chosen.claims)) { chosen = held }
        }
        guard toPresent, !chosen.isPresent else { return chosen }
        let untried = candidates.filter { $0.isPresent && tried[alias.id]?.contains($0.id) != true }
        return untried.min { rank($0) < rank($1) } ?? chosen
    }

    private func candidates(for alias: Row, among known: [Row]) throws -> [Row] {
        let key = alias.stored.key ?? []
        let (attribute, value) = decodeAlias(key)
        let entity = alias.entity
        var ids = try graph.rows(entity.index).find([value], in: entity.columns(of: .attribute(attribute)))
        ids += try graph.unshown.nodes(entity: graph.catalog.entityIDs[entity.index], key: key)
        let stored = try ids.map { try region[$0] }.filter { try Self.aliasKeys(of: $0, in: region).contains(key) }
        return known + stored
    }

    /// If the target `isAsStored`, only the links that are new have to move, however many others there are.
    private func point(_ alias: Row, at target: Row, isAsStored: Bool) throws -> [Row] {
        var ends: [Row] = []
        target.cache.referrers.removeAll { $0.link.alias == alias.id }
        for end in alias.entity.incoming where !(isAsStored && target === alias) {
            let links = try isAsStored ? graph.links(end).to(alias.id) : graph.links(end).through(alias: alias.id)
            for link in links {
                if link.target != target.id { target.cache.referrers.append((end, link)) }
                moved.insert(link.source)
                if end.isKey, target !== alias, try !isKeyed(region[link.source], by: target, at: end) {
                    misplaced.targets[ClaimID(node: link.source, feed: link.feed), default: [:]][end.id] = target.id
                    misplaced.pointers[alias.id] = target.id
                }
                ends += try [region[link.source], region[region.pointed(link).target]]
            }
        }
        region.pointers[alias.id] = target.id
        return ends.isEmpty ? [] : ends + [target]
    }

    private func isKeyed(_ row: Row, by target: Row, at end: End) throws -> Bool {
        let key = try region.key(of: row)
        return try row.entity.columns(of: .relationship(end.index)).map { key[$0] } == region.key(of: target)
    }

    /// Gives the aliases that the store has for these keys.
    @discardableResult
    private func add(_ keys: [[UInt8]], of entity: EntityShape) throws -> [Int] {
        let found = try keys.compactMap {
            try $0.withSlice { try graph.nodes.findAbsent(entity: entity.index, key: $0) }
        }
        aliases.add(contentsOf: found)
        return found
    }

    private func isReferredTo(_ entity: EntityShape) throws -> Bool {
        guard !entity.unique.isEmpty else { return false }
        if let known = hasAliases[entity.index] { return known }
        let found = try graph.nodes.hasAbsent(entity: entity.index, from: [aliasMark])
        hasAliases[entity.index] = found
        return found
    }
}
