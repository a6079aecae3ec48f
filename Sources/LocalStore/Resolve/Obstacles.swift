import SyncdModel

/// Why a row is not in the cache, followed from row to row down to something that no other row explains:
/// "its buyer waits for buyer 2, whose land waits for land 3, which no feed sends".
struct Obstacles {
    private struct Obstacle {
        /// The field that the words are about. Nil if they are about the row.
        var field: String?
        let words: String
        /// The row to ask next. Nil at the end of the chain.
        var next: Row?
    }

    /// A longer chain has its middle left out.
    private static let shownLength = 6

    let region: Region

    /// The shortest chain, since rows that wait for each other explain nothing. `limit` is the most rows to look at.
    func chain(from start: Row, limit: Int) throws -> String {
        var steps: [(obstacle: Obstacle, previous: Int?)] = []
        var visited: Set = [start.id]
        var (row, place): (Row?, Int?) = (start, nil)
        while let current = row, visited.count <= limit {
            for obstacle in try obstacles(of: current) {
                guard let next = obstacle.next else {
                    let earlier = sequence(first: place) { $0.map { steps[$0].previous } }.compactMap { $0 }
                    return sentence(earlier.reversed().map { steps[$0].obstacle } + [obstacle])
                }
                if visited.insert(next.id).inserted { steps.append((obstacle, place)) }
            }
            let following = (place ?? -1) + 1
            (row, place) = (following < steps.count ? steps[following].obstacle.next : nil, following)
        }
        if visited.count > limit, let first = steps.first { return sentence([first.obstacle]) }
        return "it lost a unique value or a required one-to-one, or needs a row that did, and the winner is held too"
    }

    private func sentence(_ chain: [Obstacle]) -> String {
        var parts = chain.enumerated().map { index, obstacle in
            let subject = obstacle.field.map { (index == 0 ? "its " : "whose ") + $0 } ?? (index == 0 ? "it" : "which")
            return "\(subject) \(obstacle.words)"
        }
        if parts.count > Self.shownLength, let last = chain.dropLast(2).last?.next {
            let name = (try? Explanation(region).describe(last)) ?? "a row"
            parts = [parts[0], "and so on through \(chain.count - 4) more rows to \(name)"] + parts.suffix(2)
        }
        return parts.joined(separator: ", ")
    }

    private func obstacles(of row: Row) throws -> [Obstacle] {
        guard !row.claims.isEmpty else {
            return [Obstacle(words: "no feed sends" + (row.stored.cause.map { " (\($0.explanation))" } ?? ""))]
        }
        guard !row.isPresent else { return try enclosers(of: row) }
        // An absent row has no other claims, and a store of format 1 does not note it.
        for index in row.claims.indices { row.claims[index].flags.insert(.said) }
        var found: [Obstacle] = []
        var waitsForClaim = !row.isSent
        for attribute in row.entity.requiredAttributes {
            let givers = row.claims.filter { $0.given.contains(attribute) }
            guard !givers.contains(where: row.shows) else { continue }
            waitsForClaim = true
            if givers.allSatisfy(\.isSent) { found.append(lacking(row.entity.definition.attributes[attribute].name)) }
        }
        for end in row.entity.ends where end.canHold {
            let named = end.isToMany ? nil : try Relations(region).named(by: row, at: end)
            for target in try [Needs(region: region).target(of: row, at: end), named] {
                guard let target, !target.isPresent else { continue }
                found.append(Obstacle(field: end.name, words: "waits for \(try describe(target))", next: target))
            }
            guard end.isRequired, named == nil else { continue }
            let own = try region.links(from: row, at: end)
            guard !own.contains(where: { row.shows($0, at: end) }) else { continue }
            if !own.isEmpty { waitsForClaim = true }
            found += try unstated(end, of: row, isHopeless: own.isEmpty)
        }
        if waitsForClaim { found += try enclosers(of: row) }
        if row.state.contains(.struck) { found += try lostContests(of: row) }
        return found
    }

    /// For a required relationship that the row does not state.
    private func unstated(_ end: End, of row: Row, isHopeless: Bool) throws -> [Obstacle] {
        var found: [Obstacle] = []
        if let inverse = region.shape.inverse(of: end) {
            for link in try region.links(to: row, at: inverse) where !link.flags.contains(.superseded) {
                let source = try region[link.source]
                if source.isPresent, source.shows(link, at: inverse) { return [] }
                found.append(Obstacle(field: end.name, words: "waits for \(try describe(source))", next: source))
            }
        }
        return found.isEmpty && isHopeless ? [lacking(end.name)] : found
    }

    private func enclosers(of row: Row) throws -> [Obstacle] {
        var found: [Obstacle] = []
        for claim in row.claims where !claim.isSent {
            let next = try region.enclosers(of: ClaimID(node: row.id, feed: claim.feed)) { _ in true }
            while let parent = try next().map({ try region[$0.node] }) {
                found.append(Obstacle(words: "has a record nested in \(try describe(parent))", next: parent))
            }
        }
        guard found.isEmpty, !row.isSent, !row.isPresent else { return found }
        return [Obstacle(words: "comes only from a `for_each` whose parent is gone")]
    }

    private func lostContests(of row: Row) throws -> [Obstacle] {
        let relations = Relations(region)
        var found: [Obstacle] = []
        let columns = try relations.columns(of: row)
        for item in row.entity.unique where !item.contains(where: { columns[$0] == .null }) {
            let values = item.map { columns[$0] }
            guard let keeper = try region.graph.rows(row.entity.index).find(values, in: item).first else { continue }
            let names = item.map { row.entity.columns[$0].name }.joined(separator: ", ")
            let words = "\(values.described) must be unique, and \(try describe(region[keeper])) has it"
            found.append(Obstacle(field: names, words: words))
        }
        for end in row.entity.ends where end.isOneToOne && end.isRequired {
            for id in try region.neighbours(of: row, at: end) {
                guard let inverse = region.shape.inverse(of: end), try region[id].isPresent,
                    let rival = try relations.latestStatement(at: region[id], inverse), rival !== row
                else { continue }
                let (partner, winner) = try (describe(region[id]), describe(rival))
                let words = "is a required one-to-one, and a later statement gives \(partner) to \(winner)"
                found.append(Obstacle(field: end.name, words: words))
            }
        }
        return found
    }

    private func lacking(_ field: String) -> Obstacle {
        Obstacle(words: "waits for a feed to give its required field \(field)")
    }

    private func describe(_ row: Row) throws -> String { try Explanation(region).describe(row) }
}
