/// Works out the cache that the stored claims give, for the region that a transaction's changes can affect.
/// It writes nothing. The tests have the same function without the region, in `Reference`.
///
/// Each loop here ends because something finite only shrinks or only grows: the rows that are present, the rows that
/// are pinned, the rows that a reference has not tried, and what is remembered of rows.
final class Resolver {
    /// Lets a refresh reject the records that lose a `unique` value (rule 10), by throwing.
    struct Rejecter {
        var isRejectable: (Row) -> Bool = { _ in false }
        var reject: ([Contests.Clash], Region) throws -> Void = { _, _ in }
    }

    /// What one run of layers 3 to 5 found, besides the state that it left the rows in.
    private struct Outcome {
        /// Those that layer 3 had left, and that went afterwards.
        var lateStruck: [Row] = []
        var losers: [Row] = []
        /// The first clashes that a record can be rejected for.
        var rejectable: [Contests.Clash] = []
    }

    let region: Region
    let references: References
    private let doubts: Doubts
    private let kept: Kept
    private let present: Present
    private let denials: Denials
    private let rejecter: Rejecter
    private var pinned: [Row] = []

    init(_ graph: Graph, rejecter: Rejecter) {
        self.rejecter = rejecter
        region = Region(graph)
        references = References(region, aliases: graph.changes.aliases)
        doubts = Doubts(region)
        kept = Kept(region)
        present = Present(region, doubts: doubts, kept: kept)
        denials = Denials(region: region, kept: kept)
    }

    /// Gives the rows that may differ from what the tables have.
    func resolve() throws -> [Row] {
        var (relinked, edited, claims) = try Seeds(region: region, kept: kept, references: references).take()
        while true {
            edited += try Said(region: region).settle(claims)
            doubts.claims += claims
            try present.assume(relinked: relinked, edited: edited)
            references.forgetTries()
            relinked = try references.point(around: doubts.judged, toPresent: false)
            var outcome: Outcome
            repeat {
                present.restore()
                try present.assume(relinked: relinked, edited: [])
                outcome = try pinAndStrike()
                relinked = region.unsettled.isEmpty ? try references.point(around: doubts.judged, toPresent: true) : []
            } while !relinked.isEmpty || !region.unsettled.isEmpty
            try rejecter.reject(outcome.rejectable, region)

            // The next transaction will remember less. It must find the same answer, so that one is looked for now.
            let isStable = try forgetWhatIsGone(outcome)
            (edited, claims) = ([], [])
            for row in present.struck where row.cause == .expired && !row.isForgotten {
                claims += try Said(region: region).forget(row)
            }
            relinked = try references.point(around: doubts.judged, toPresent: false)
            if isStable, claims.isEmpty, relinked.isEmpty, region.unsettled.isEmpty { return doubts.judged }
            present.restore()
        }
    }

    /// Runs layers 3 to 5, and again with more rows pinned for as long as a `deny` objects. It marks the rows that a
    /// later transaction cannot take as settled.
    private func pinAndStrike() throws -> Outcome {
        try reopenDenied()
        for row in pinned { row.isPinned = false }
        pinned = []
        var (provisional, lateStruck): ([Row], [Row]) = ([], [])
        while true {
            let outcome = try strike()
            if !region.unsettled.isEmpty { return outcome }
            lateStruck += outcome.lateStruck
            let more = try denials.rowsToPin(struck: present.struck, pinned: pinned)
            guard !more.isEmpty else {
                if try region.graph.hasDenied { for row in doubts.judged { try denials.readDenied(by: row) } }
                for row in doubts.judged { row.state.subtract([.restingOnDeny, .struck]) }
                for row in provisional where row.isPresent { row.state.insert(.provisional) }
                for row in lateStruck where !row.isPresent && row.isSaid { row.state.insert(.struck) }
                for row in outcome.losers where row.isPresent { row.state.insert(.struck) }
                for row in present.denied { row.state.insert(.denied) }
                for row in pinned where !row.state.contains(.denied) { row.state.insert(.spared) }
                return outcome
            }
            provisional += present.struck + present.unsent.map(\.row)
            for row in more { row.isPinned = true }
            pinned += more
            present.restore()
        }
    }

    /// Layer 3, and then the first of the later judgments that strikes anything, until none does.
    private func strike() throws -> Outcome {
        let contests = Contests(region: region)
        var outcome = Outcome()
        present.start()
        var examined = try present.settle()
        let early = present.struck.count
        var count: Int
        repeat {
            count = present.struck.count
            for (row, cause) in try kept.leavers(among: examined) { try present.strike(row, cause: cause) }
            var losers = present.struck.count > count ? [] : try contests.losersOfOneToOnes(among: doubts.judged)
            if present.struck.count == count, losers.allSatisfy(\.isPinned) {
                let clashes = try contests.clashes(among: doubts.judged, isRejectable: rejecter.isRejectable)
                if outcome.rejectable.isEmpty {
                    outcome.rejectable = clashes.filter { rejecter.isRejectable($0.loser) }
                }
                let beaten = clashes.filter { !$0.isConsequence }.map(\.loser)
                outcome.losers += beaten
                losers += beaten
            }
            for row in losers { try present.strike(row, cause: .held) }
            examined = try present.settle()
        } while present.struck.count > count
        outcome.lateStruck = Array(present.struck[early...])
        return outcome
    }

    /// Puts in doubt each row that rests on a `deny` and has been read, with all such rows that it is linked to.
    private func reopenDenied() throws {
        if try !region.graph.hasDenied { return region.unsettled.removeAll() }
        var index = 0
        repeat {
            for row in doubts.judged[index...] { try denials.readDenied(by: row) }
            index = doubts.judged.count
            let rows = region.unsettled
            region.unsettled = []
            for row in rows { try doubts.spread(from: row, presence: true) }
            try present.assume(relinked: rows, edited: [])
        } while !region.unsettled.isEmpty || index < doubts.judged.count
    }

    /// Cuts what is remembered down to what is still so. Gives false if that could change the answer.
    private func forgetWhatIsGone(_ outcome: Outcome) throws -> Bool {
        let (relations, contests) = (Relations(region), Contests(region: region))
        let isContested = !pinned.isEmpty || outcome.lateStruck.contains(where: \.isSaid)
        var isStable = true
        for row in doubts.judged where row.isPresent {
            if try kept.endWaysBack(from: row) { isStable = false }
            if isContested, try contests.noteGivenUp(by: row, relations: relations) { isStable = false }
        }
        for row in doubts.judged where row.wasPresent {
            if row.isPresent {
                for (index, isShown) in row.claims.map(row.shows).enumerated() { row.claims[index].isShown = isShown }
            } else {
                row.wasPresent = false
                if isContested || row.entity.ends.contains(where: { $0.rule == .deny }) { isStable = false }
            }
        }
        return isStable
    }
}
