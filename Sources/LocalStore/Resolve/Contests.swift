import SyncdModel

/// Layer 4: who gets a required one-to-one or a `unique` value that several rows ask for.
///
///     in the cache: user 1 with login "a"        users: [{"id": 2, "login": "a"}, {"id": 1, "login": "a"}]
///
/// User 1 had the value and keeps it. If neither had, the first record would win. The loser is struck, which spreads
/// through layer 3, and it gets no second chance if that takes the winner too.
struct Contests {
    /// A row that has a `unique` value which belongs to another.
    struct Clash {
        let loser: Row
        let keeper: Row
        let contest: Contest
        /// It loses only because the keeper's record is rejected, so that the keeper goes back to this value.
        var isConsequence = false
    }

    struct Contest: Hashable {
        let entity: Int
        /// The place in `EntityShape.unique`.
        let item: Int
        let values: [Value]
    }

    let region: Region

    /// Those of `rows` whose required one-to-one has gone to a later statement (rule 12).
    func losersOfOneToOnes(among rows: [Row]) throws -> [Row] {
        let (present, former) = (Relations(region), Relations(region, includesLeaving: true))
        return try rows.filter { row in
            try row.isPresent
                && row.entity.ends.contains { end in
                    try end.isOneToOne && end.isRequired
                        && (end.inverseRule == .deny ? former : present).partner(of: row, at: end) == nil
                }
        }
    }

    /// The clashes of `rows` with each other and with the rest of the cache. `isRejectable` tells which losers have a
    /// record in this refresh, and so will go back to their stored values.
    func clashes(among rows: [Row], isRejectable: (Row) -> Bool) throws -> [Clash] {
        let relations = Relations(region)
        var askers: [Contest: [Row]] = [:]
        var order: [Contest] = []
        var entered: Set<Int> = []
        func enter(_ row: Row) throws {
            guard !row.entity.unique.isEmpty, row.isPresent, entered.insert(row.id).inserted else { return }
            try region.graph.checkCancellation()
            for contest in contests(of: row.entity, columns: try relations.columns(of: row)) {
                if askers[contest] == nil { order.append(contest) }
                askers[contest, default: []].append(row)
            }
        }
        func enterHolders(of contest: Contest) throws {
            let columns = region.shape.entities[contest.entity].unique[contest.item]
            for id in try region.graph.rows(contest.entity).find(contest.values, in: columns) { try enter(region[id]) }
        }
        for row in rows { try enter(row) }
        for contest in order { try enterHolders(of: contest) }

        var clashes: [Clash] = []
        var losers: Set<Int> = []
        for contest in order.filter({ askers[$0]?.count != 1 }).sorted(by: { $0.item < $1.item }) {
            let rivals = (askers[contest] ?? []).filter { !losers.contains($0.id) }
            guard let keeper = try rivals.min(by: { try rank($0, in: contest) < rank($1, in: contest) }) else {
                continue
            }
            for row in rivals where row !== keeper {
                losers.insert(row.id)
                clashes.append(Clash(loser: row, keeper: keeper, contest: contest))
            }
        }
        var reverting = clashes.map(\.loser)
        while let keeper = reverting.popLast() {
            guard keeper.wasPresent, isRejectable(keeper) else { continue }
            for contest in contests(of: keeper.entity, columns: try region.storedColumns(of: keeper)) {
                for row in askers[contest] ?? []
                where try rank(row, in: contest).0 > 0 && losers.insert(row.id).inserted {
                    clashes.append(Clash(loser: row, keeper: keeper, contest: contest, isConsequence: true))
                    reverting.append(row)
                }
            }
        }
        return clashes
    }

    /// Notes which of its stored values a present row no longer has, and gives whether that is news.
    func noteGivenUp(by row: Row, relations: Relations) throws -> Bool {
        guard row.wasPresent, !row.entity.unique.isEmpty else { return false }
        let (before, after) = try (region.storedColumns(of: row), relations.columns(of: row))
        let items = row.entity.unique.indices.filter { item in
            !row.givenUp.contains(item) && row.entity.unique[item].contains { before[$0] != after[$0] }
        }
        row.givenUp += items
        return !items.isEmpty
    }

    private func contests(of entity: EntityShape, columns: [Value]) -> [Contest] {
        entity.unique.indices.map { item in
            Contest(entity: entity.index, item: item, values: entity.unique[item].map { columns[$0] })
        }.filter { !$0.values.contains(.null) }
    }

    /// The row that had the value comes first, and then the record that changed first.
    private func rank(_ row: Row, in contest: Contest) throws -> (Int, Int, Int) {
        var had = row.wasPresent && !row.givenUp.contains(contest.item) && !row.stored.state.contains(.struck)
        if had {
            let stored = try region.storedColumns(of: row)
            had = row.entity.unique[contest.item].map { stored[$0] } == contest.values
        }
        // Format 1 did not note that a denied row had lost.
        return had ? (0, row.stored.state.contains(.denied) ? 1 : 0, row.id) : (1, row.stamp, row.id)
    }
}
