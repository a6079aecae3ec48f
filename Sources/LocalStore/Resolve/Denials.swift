import SyncdModel

/// Layer 5, for `deny` (rule 17): the rows that have to be pinned.
///
///     shop 1 cascades to till 2, and till 2 has `deny` on its sale 3
///
/// The feed drops the shop. The layers strike the shop and the till, and the sale survives. So the till is pinned, and
/// so is the shop, whose going would take the till along. The layers then start over, and strike no pinned row.
struct Denials {
    let region: Region
    let kept: Kept

    /// The rows to pin besides `pinned`, given those that were struck. Throws if one is a row of `syncd delete`.
    func rowsToPin(struck: [Row], pinned: [Row]) throws -> [Row] {
        guard region.shape.hasDeny else { return [] }
        let relations = Relations(region, includesLeaving: true)
        var found = Worklist<Int>()
        var stack = pinned
        /// The leaving rows that each leaving row would deny if it stayed.
        var wouldDeny: [Int: [Row]] = [:]
        func pin(_ row: Row) {
            guard !row.isPresent, row.wasPresent, !found.contains(row.id) else { return }
            found.add(row.id)
            stack.append(row)
        }
        for row in struck where row.wasPresent {
            try region.graph.checkCancellation()
            for end in row.entity.ends where end.rule == .deny {
                for other in try relations.related(to: row, at: end) {
                    guard other.isPresent else {
                        wouldDeny[other.id, default: []].append(row)
                        continue
                    }
                    if row.isForgotten { throw try Explanation(region).denial(of: row, at: end, by: other) }
                    pin(row)
                }
            }
        }
        while let row = stack.popLast() {
            for other in try causes(of: row, relations: relations) + wouldDeny[row.id, default: []] {
                if other.isForgotten { throw try Explanation(region).denial(of: other, keeping: row) }
                pin(other)
            }
        }
        return try found.items.map { try region[$0] }
    }

    /// Reads the rows that this one could be denying, so that `Region` notices those that are denied.
    func readDenied(by row: Row) throws {
        for end in row.entity.incoming where end.rule == .deny {
            let own = try region.shape.inverse(of: end).map { try region.links(from: row, at: $0) } ?? []
            for id in try own.map(\.target) + region.links(to: row, at: end).map(\.source) { _ = try region[id] }
        }
    }

    /// The rows whose going would take this one along.
    private func causes(of row: Row, relations: Relations) throws -> [Row] {
        var causes = row.isSent ? [] : try kept.cascaders(of: row)
        for end in row.entity.ends where end.needsTarget {
            guard try end.isRequired || relations.named(by: row, at: end) != nil else { continue }
            if let needed = try relations.partner(of: row, at: end) { causes.append(needed) }
        }
        return causes
    }
}
