/// Which statements count, and so which rows are related (rule 12) and which are held (rule 15).
extension Graph {
    /// What a held row waits for.
    enum Lack {
        case field(String)
        case row(End, target: Int)
    }

    typealias Presence = (Int) throws -> Bool

    /// What the row itself states.
    func statements(of node: Node, at end: End) throws -> [Link] {
        guard node.shows(end.field) else { return [] }
        return try links(end).from(node.id).filter { $0.isShown(by: node.claim($0.feed)) }
    }

    /// What the rows at the other side state of it, of those that `counts`.
    func statements(about id: Int, at end: End, from counts: Presence) throws -> [Link] {
        guard let inverse = shape.inverse(of: end) else { return [] }
        return try links(inverse).to(id).filter { try counts($0.source) && isShown($0) }
    }

    func isShown(_ link: Link) throws -> Bool {
        let isInFlux =
            pending.unsettled.contains(link.source) || unsent.contains(ClaimID(node: link.source, feed: link.feed))
        return try isInFlux ? link.isShown(by: current(link.source).claim(link.feed)) : !link.isHidden
    }

    /// The row that the node's own to-one names, present or not. Among feeds, rule 8 decides.
    func named(by node: Node, at end: End) throws -> Int? {
        try statements(of: node, at: end).max {
            guard let first = node.claim($0.feed), let second = node.claim($1.feed) else { return false }
            return loses(first, to: second, in: node)
        }?.target
    }

    /// The row that a to-one leads to, among those that `counts`.
    func partner(of node: Node, at end: End, among counts: Presence) throws -> Int? {
        if end.isOneToOne, !end.isKey, let inverse = shape.inverse(of: end) {
            guard let other = try latestStatement(at: node.id, end, among: counts), try counts(other) else {
                return nil
            }
            return try latestStatement(at: other, inverse, among: counts) == node.id ? other : nil
        }
        if let target = try named(by: node, at: end) { return try counts(target) ? target : nil }
        let parents = try statements(about: node.id, at: end, from: counts)
        guard parents.count > 1 else { return parents.first?.source }
        return try parents.map { link in
            (isSent: try current(link.source).claim(link.feed)?.isSent == true ? 1 : 0, link: link)
        }.max { ($0.isSent, $0.link.since ?? 0) < ($1.isSent, $1.link.since ?? 0) }?.link.source
    }

    /// The rows in the tables that a relationship leads to, those about to leave included.
    func related(to node: Node, at end: End) throws -> [Int] {
        let counts: Presence = isPresentOrLeaving
        guard end.isToMany else { return try partner(of: node, at: end, among: counts).map { [$0] } ?? [] }
        var candidates = Worklist<Int>()
        candidates.add(contentsOf: try statements(of: node, at: end).map(\.target).filter(counts))
        candidates.add(contentsOf: try statements(about: node.id, at: end, from: counts).map(\.source))
        guard let inverse = shape.inverse(of: end), !inverse.isToMany else { return candidates.items }
        return try candidates.items.filter { try partner(of: current($0), at: inverse, among: counts) == node.id }
    }

    /// Why the row cannot be in the cache, but for a one-to-one that it has lost.
    func lack(of node: Node) throws -> Lack? {
        let entity = shape.entities[node.entity]
        if let attribute = entity.requiredAttributes.first(where: { !node.shows($0) }) {
            return .field(entity.definition.attributes[attribute].name)
        }
        for end in entity.ends where end.canHold {
            // A row that this one is about to deny must not be the reason that this one goes first.
            let counts: Presence = end.inverseRule == .deny ? isPresentOrLeaving : isPresent
            if !end.isToMany, let target = try named(by: node, at: end) {
                if try !counts(target) { return .row(end, target: target) }
            } else if end.isRequired, try statements(of: node, at: end).isEmpty,
                try statements(about: node.id, at: end, from: counts).isEmpty
            {
                return .field(end.name)
            }
        }
        return nil
    }

    /// Queues every row that the contested one-to-ones may now fall to, or be taken from.
    func queueRivals() throws {
        for item in pending.contested.drain() {
            let end = shape.ends[item.end]
            guard let inverse = shape.inverse(of: end) else { continue }
            let rivals = try links(end).from(item.node).map(\.target) + links(inverse).to(item.node).map(\.source)
            for (id, side) in [(item.node, end)] + rivals.map({ ($0, inverse) }) {
                linkChanges.toOnes.add(RowEnd(id, side))
                if side.isRequired { try review(id) }
            }
        }
    }

    /// The far end of the latest statement, from either side, that involves one row's one-to-one.
    private func latestStatement(at id: Int, _ end: End, among counts: Presence) throws -> Int? {
        if let known = latestStatements[RowEnd(id, end)] { return known }
        let node = try current(id)
        let target = try named(by: node, at: end)
        var candidates: [(since: Int, other: Int)] = []
        if let inverse = shape.inverse(of: end) {
            // A key cannot be taken from its row, so there only the row whose key it is has a say.
            if !inverse.isKey {
                candidates = try statements(of: node, at: end).filter { $0.target == target }
                    .map { ($0.since ?? 0, $0.target) }
            }
            for link in end.isKey ? [] : try statements(about: id, at: end, from: counts)
            where try named(by: current(link.source), at: inverse) == id {
                candidates.append((link.since ?? 0, link.source))
            }
        }
        let latest = candidates.max { $0 < $1 }?.other
        latestStatements[RowEnd(id, end)] = .some(latest)
        return latest
    }
}
