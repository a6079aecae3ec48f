import SyncdBytes
import SyncdModel

/// Moves claims whose key goes `by` a value to the key that this value now gives. To the rules that is the same as if
/// the feed had dropped the record and sent it under the other key.
struct Rekeying {
    /// For each claim, the rows that relationships in its key now lead to, by `End.id`.
    typealias Targets = [ClaimID: [Int: Int]]

    private struct Move {
        let from: ClaimID
        let to: Int
        let entity: EntityShape
        let claim: Claim
        let isListed: Bool
        let parts: [Int]
        /// By the end's place in `EntityShape.ends`.
        let links: [[Link]]
        let incoming: [(end: End, link: Link)]
    }

    private let graph: Graph
    /// The claims that still have the flag, but are not listed.
    private var unlisted: Set<ClaimID>

    init(_ graph: Graph) {
        self.graph = graph
        unlisted = Set(graph.changes.unlisted.map(\.claim))
    }

    /// Each round moves the claims whose keys hold those of the round before. Keys form no cycles.
    mutating func follow(_ first: Targets) throws {
        var targets = first
        while !targets.isEmpty {
            let claims = targets.keys.sorted { ($0.node, $0.feed) < ($1.node, $1.feed) }
            var moves = try claims.compactMap { try plan($0, targets: targets[$0] ?? [:]) }
            var leaving = Set(claims)
            for move in moves where leaving.insert(ClaimID(node: move.to, feed: move.from.feed)).inserted {
                if let evicted = try eviction(by: move) { moves.append(evicted) }
            }
            targets = try make(moves)
        }
        graph.changes.unlisted.removeAll { !unlisted.contains($0.claim) }
    }

    /// A claim keeps its key while no row has its value, until another value needs that key. It then waits as a
    /// stand-in.
    private func eviction(by move: Move) throws -> Move? {
        func attribute(of alias: Int) throws -> Int { decodeAlias(try graph.nodes.load(alias).key ?? []).attribute }
        var targets: [Int: Int] = [:]
        for (end, links) in zip(move.entity.ends, move.links) where end.isKey {
            let occupant = try graph.links(end).from(move.to).first { $0.feed == move.from.feed }
            guard let alias = occupant?.alias, let own = links.first?.alias, alias != own else { continue }
            if try attribute(of: alias) == attribute(of: own) { targets[end.id] = alias }
        }
        return targets.isEmpty ? nil : try plan(ClaimID(node: move.to, feed: move.from.feed), targets: targets)
    }

    private func keyValues(of id: Int) throws -> [Value] {
        let node = try graph.nodes.load(id)
        guard let alias = node.key, alias.first == aliasMark else { return try graph.keyValues(of: node) }
        let entity = graph.shape.entities[node.entity]
        var key = ByteBuffer()
        Array(alias.dropFirst()).withSlice { key.appendStandIn(for: $0, entity: entity.name, columns: entity.keyCount) }
        return [Value](encoded: key.slice)
    }

    private func plan(_ id: ClaimID, targets: [Int: Int]) throws -> Move? {
        try graph.checkCancellation()
        let node = try graph.nodes.load(id.node)
        let entity = graph.shape.entities[node.entity]
        var own = node.claims.filter { $0.feed == id.feed }
        if node.isVisible { entity.fill(&own, from: try graph.rows(node.entity).load(node.id)) }
        guard let claim = own.first else { return nil }
        var key = try graph.keyValues(of: node)
        let isStandIn = key.contains { $0.standIn != nil }
        var links: [[Link]] = []
        for end in entity.ends {
            var stated = try graph.links(end).from(node.id).filter { $0.feed == id.feed }
            if let target = targets[end.id] {
                let values = try keyValues(of: target)
                for (column, value) in zip(entity.columns(of: .relationship(end.index)), values) { key[column] = value }
                for index in stated.indices { stated[index].target = target }
            }
            links.append(stated)
        }
        let incoming = try entity.incoming.flatMap { end in
            try graph.links(end).to(node.id).filter { ($0.feed == id.feed || isStandIn) && $0.alias == nil }
                .map { (end: end, link: $0) }
        }
        let destination = try key.encoded.withSlice {
            try graph.find(entity: node.entity, key: $0) ?? graph.makeAbsentNode(entity: node.entity, key: $0)
        }
        return Move(
            from: id, to: destination, entity: entity, claim: claim, isListed: claim.isListed && !unlisted.contains(id),
            parts: try graph.parts.listing(id), links: links, incoming: incoming)
    }

    /// Two keys may swap their claims, so all are taken away before any is put in. Gives the next round.
    private mutating func make(_ moves: [Move]) throws -> Targets {
        let leaving = Set(moves.map(\.from))
        let places = Dictionary(moves.map { ($0.from, $0.to) }) { first, _ in first }
        var next: Targets = [:]
        var turned: [(end: End, link: Link)] = []
        var seen: Set<[Int]> = []
        for move in moves {
            try takeAway(move)
            for (end, link) in move.incoming where !leaving.contains(ClaimID(node: link.source, feed: link.feed)) {
                guard seen.insert([end.id, link.source, link.target, link.feed]).inserted else { continue }
                if end.isKey {
                    next[ClaimID(node: link.source, feed: link.feed), default: [:]][end.id] = move.to
                    continue
                }
                try graph.withdraw(link, at: end)
                var link = link
                link.target = move.to
                turned.append((end, link))
            }
        }
        for (end, link) in turned { try graph.add(link, at: end) }
        var filled: Set<ClaimID> = []
        for move in moves {
            let id = ClaimID(node: move.to, feed: move.from.feed)
            guard try putIn(move, replaces: leaving.contains(id) && filled.insert(id).inserted) else { continue }
            let isShown = try graph.nodes.load(move.to).claim(id.feed)?.isShown == true
            for (end, links) in zip(move.entity.ends, move.links) {
                let stated = links.map { link in
                    var target = link.target
                    if link.alias == nil, let place = places[ClaimID(node: target, feed: id.feed)] {
                        if end.isKey { next[id, default: [:]][end.id] = place } else { target = place }
                    }
                    var flags = link.flags.intersection([.nested, .superseded])
                    if !isShown || flags.contains(.superseded) { flags.insert(.hidden) }
                    return Link(
                        source: move.to, target: target, feed: link.feed, flags: flags, position: link.position,
                        since: link.since, alias: link.alias)
                }
                // Otherwise a reference `by` the same value would go on pointing where it did.
                if end.isKey { _ = try graph.replaceLinks(of: move.to, at: end, feed: id.feed, with: []) }
                _ = try graph.replaceLinks(of: move.to, at: end, feed: id.feed, with: stated)
            }
        }
        return next
    }

    /// What stays under the old key no longer follows the value.
    private mutating func takeAway(_ move: Move) throws {
        let (node, feed) = (move.from.node, move.from.feed)
        if move.isListed { try graph.unlist(node, feed: feed) }
        if move.isListed { unlisted.insert(move.from) }
        try graph.parts.unlistEverywhere(move.from)
        for end in move.entity.ends where end.isKey {
            var links = try graph.links(end).from(node).filter { $0.feed == feed && $0.target != $0.alias }
            for index in links.indices { links[index].alias = nil }
            _ = try graph.replaceLinks(of: node, at: end, feed: feed, with: links)
        }
        graph.changes.edited.add(node)
        graph.changes.claims.add(move.from)
    }

    /// Gives false if the feed has a later record under that key, which then wins.
    private mutating func putIn(_ move: Move, replaces: Bool) throws -> Bool {
        let id = ClaimID(node: move.to, feed: move.from.feed)
        var node = try graph.nodes.load(id.node)
        let old = node.claim(id.feed)
        let wasListed = old?.isListed == true && unlisted.remove(id) == nil
        let wins = replaces || old.map { $0.stamp <= move.claim.stamp } ?? true
        var claim = wins ? move.claim : old ?? move.claim
        claim.flags = (old?.flags ?? []).subtracting(.listed)
        if move.isListed || wasListed { claim.flags.insert(.listed) }
        if move.isListed, !wasListed { graph.listedChanges[id.feed, default: 0] += 1 }
        if old?.isListed == true, !claim.isListed, node.isVisible { node.state.insert(.wasListed) }
        node.claims = node.claims.filter { $0.feed != id.feed } + [claim]
        try graph.nodes.save(node)
        var slot = DigestSlot(key: try graph.keyHash(of: node), node: id.node)
        slot.isListed = claim.isListed
        try graph.digests.edit(id) { $0 = slot }
        for part in move.parts { try graph.parts.list(id.node, part: part) }
        graph.changes.edited.add(id.node)
        graph.changes.claims.add(id)
        return wins
    }
}
