import SyncdModel

/// The links that may show differently at the end of the transaction because their statements have changed.
struct LinkChanges {
    struct Pair: Hashable {
        let source: RowEnd
        let target: Int
    }

    /// Whether each pair showed when the transaction began.
    var pairs: [Pair: Bool] = [:]
    /// Each ordered list as it began.
    var orders: [RowEnd: [Int]] = [:]
    /// Links from new rows to rows that were there.
    var fromNewRows: [(source: Int, target: Int)] = []
    /// Lists with `min` or `max` that the other side has changed.
    var bounded = Worklist<RowEnd>()
}

/// Every write to a row or a link, but for those of `FreshRows`, with what the journal has to hear of it.
extension Graph {
    func update(_ id: Int, of entity: EntityShape, from before: [Value], to after: [Value]) throws {
        let changed = before.indices.filter { before[$0] != after[$0] }
        if !changed.isEmpty { try update(id, of: entity, columns: changed, from: after) }
    }

    func update(_ id: Int, of entity: EntityShape, columns: [Int], from values: [Value]) throws {
        try rows(entity.index).update(id, columns: columns, from: values)
        noteEmptied(columns, of: entity, in: values)
        try noteUpdated(id, entity: entity.index, columns: columns)
    }

    func noteUpdated(_ id: Int, entity: Int, columns: [Int] = []) throws {
        try journal.noteUpdated(id, entity: entity)
        try watch.note(id, entity: entity, columns: columns)
    }

    /// Takes a row out of the cache, and saves its node.
    func delete(_ node: Node) throws {
        try nodes.save(node, isLogged: true, at: journal.isNew(node.id) ? nil : journal.version)
        try rows(node.entity).delete(node.id)
        journal.noteDeleted(node.id, entity: node.entity)
        try watch.noteRemoved(node.id, entity: node.entity)
    }

    /// For an unlisted row of one claim and no relationships. Nothing else bears on it, so it needs no resolving.
    func removeUnrelated(_ node: Node) throws {
        var gone = node
        (gone.key, gone.claims, gone.state) = (try keyValues(of: node).encoded, [], [])
        if journal.isNew(node.id) { disused.add(node.id) } else { gone.cause = .unlisted }
        for claim in node.claims { try forget(claim, of: node.id) }
        try delete(gone)
    }

    func write(_ link: Link, at end: End, isLogged: Bool = true) throws {
        if isLogged { try willChange(link, at: end) }
        try links(end).write(link)
    }

    func remove(_ link: Link, at end: End, isLogged: Bool = true) throws {
        if isLogged { try willChange(link, at: end) }
        try links(end).delete(link)
        noteEmptied(end)
        try noteDisused(by: link)
    }

    func noteDisused(by link: Link) throws {
        if try !journal.isVisible(link.target) && !journal.wasVisible(link.target) { disused.add(link.target) }
        if let alias = link.alias { disused.add(alias) }
    }

    /// Nil unless a statement for the pair has changed.
    func didShow(_ link: Link, at end: End) -> Bool? {
        guard !linkChanges.pairs.isEmpty else { return nil }
        return linkChanges.pairs[LinkChanges.Pair(source: RowEnd(link.source, end), target: link.target)]
            ?? shape.inverse(of: end).flatMap {
                linkChanges.pairs[LinkChanges.Pair(source: RowEnd(link.target, $0), target: link.source)]
            }
    }

    func noteBounds(of link: Link, at end: End) {
        guard end.inverseIsBounded, let inverse = shape.inverse(of: end) else { return }
        linkChanges.bounded.add(RowEnd(link.target, inverse))
    }

    func logLinkChanges() throws {
        for (pair, didShow) in linkChanges.pairs {
            let (source, end) = (pair.source.node, shape.ends[pair.source.end])
            let shows =
                try journal.isVisible(source) && journal.isVisible(pair.target) && links(end).shows(source, pair.target)
            guard shows != didShow else { continue }
            try noteUpdated(source, entity: end.entity)
            try journal.noteRelinked(pair.target)
        }
        for (item, before) in linkChanges.orders where try journal.isVisible(item.node) {
            let end = shape.ends[item.end]
            guard try order(of: item.node, at: end, among: journal.isVisible) != before else { continue }
            try noteUpdated(item.node, entity: end.entity)
        }
        for link in linkChanges.fromNewRows where try journal.isVisible(link.source) {
            try journal.noteRelinked(link.target)
        }
    }

    private func willChange(_ link: Link, at end: End) throws {
        guard try journal.isVisible(link.source) else { return }
        noteBounds(of: link, at: end)
        let item = RowEnd(link.source, end)
        if end.isOrdered, !journal.isNew(link.source), linkChanges.orders[item] == nil {
            linkChanges.orders[item] = try order(of: link.source, at: end, among: journal.wasVisible)
        }
        guard end.isPairwise else { return }
        linkChanges.pairs[LinkChanges.Pair(source: item, target: link.target)] =
            try didShow(link, at: end)
            ?? (journal.wasVisible(link.source) && journal.wasVisible(link.target)
                && links(end).shows(link.source, link.target))
    }

    private func order(of id: Int, at end: End, among counts: (Int) throws -> Bool) throws -> [Int] {
        var targets = Worklist<Int>()
        let stated = try links(end).from(id).filter { try !$0.isHidden && counts($0.target) }
        targets.add(contentsOf: stated.sorted { ($0.feed, $0.position) < ($1.feed, $1.position) }.map(\.target))
        return targets.items
    }
}
