import SyncdModel
import SyncdSQLite

/// Takes the store's tables from one model to another.
struct SchemaChange {
    private let connection: Connection
    private let oldGraph: Graph
    private(set) var match: ModelMatch
    private(set) var losses: [String] = []

    init(_ connection: Connection, from old: Model, to new: Model, now: Int64) throws {
        self.connection = connection
        oldGraph = try Graph(connection, catalog: Catalog(Layout(old), connection: connection), now: now)
        match = ModelMatch(from: oldGraph.shape, to: Shape(Layout(new)))
        for entity in match.new.entities {
            guard let source = match.entities[entity.index],
                let fault = try EntityRewrite.keyFault(of: entity, from: match.old.entities[source], in: oldGraph)
            else { continue }
            match.startAfresh(entity.index, because: fault)
        }
    }

    /// Gives the new model's graph, with the rows noted that may no longer fit.
    mutating func apply() throws -> Graph {
        let (old, new) = (match.old, match.new)
        let rewritten = new.entities.filter(match.needsRewrite)
        let rewrittenSources = rewritten.compactMap { match.entities[$0.index] }
        let wanted = Set(new.derivedDefinitions)
        let stale =
            old.derivedDefinitions.filter { $0.kind == .view || !wanted.contains($0) }
            + old.entities.filter { rewrittenSources.contains($0.index) || !match.entities.contains($0.index) }
            .flatMap(old.searchDefinitions)
        for definition in stale { try connection.execute(definition.drop) }
        losses += try HistoryChange(connection, match: match, oldCatalog: oldGraph.catalog, now: oldGraph.now).apply()
        for entity in old.entities where !match.entities.contains(entity.index) { try drop(entity) }
        try oldGraph.flushBookkeeping()
        try carryLinks()

        func setAside(_ source: Int) -> String { quoted("_former:\(source)") }
        for source in rewrittenSources {
            try connection.execute("ALTER TABLE \(old.layout.table(source)) RENAME TO \(setAside(source))")
        }
        for entity in new.entities where match.entities[entity.index] == nil || match.needsRewrite(entity) {
            try connection.execute(new.table(of: entity).sql)
        }
        let graph = try Graph(connection, catalog: try saveModel(), now: oldGraph.now)
        for (entity, source) in zip(rewritten, rewrittenSources) {
            losses += try EntityRewrite(
                entity, from: old.entities[source], oldTable: setAside(source), oldNodes: oldGraph.nodes, match: match,
                graph: graph
            ).run()
            losses += try match.carryStamps(of: entity, from: setAside(source), on: connection)
            try connection.execute("DROP TABLE \(setAside(source))")
        }
        let present = Set(try connection.cached("SELECT name FROM sqlite_master").map { quoted($0.bytes(0).string) })
        for definition in new.derivedDefinitions where !present.contains(definition.name) {
            try connection.execute(definition.sql)
        }
        return graph
    }

    private mutating func drop(_ entity: EntityShape) throws {
        var rows = 0
        for id in try oldGraph.nodes.all(entity: entity.index) {
            var node = try oldGraph.nodes.load(id)
            if node.isVisible || node.state.contains(.held) { rows += 1 }
            for claim in node.claims { try oldGraph.forget(claim, of: id) }
            if node.state.contains(.unshown) { try oldGraph.unshown.replace([], of: id, entity: 0) }
            (node.claims, node.state) = ([], [])
            try oldGraph.nodes.save(node)
            try oldGraph.nodes.purge(id, horizon: .max)
        }
        try connection.execute(match.old.table(of: entity).drop)
        try connection.cached("DELETE FROM _entities WHERE id = ?").with(oldGraph.catalog.entityIDs[entity.index]).run()
        guard rows > 0 else { return }
        losses.append(
            "\(counted(rows, "row")) of \(entity.name)" + (match.rekeyed[entity.index].map { " (\($0))" } ?? ""))
    }

    /// Moves each side's statements to the table, and the columns, that the new pairing gives them.
    private mutating func carryLinks() throws {
        let (old, new) = (match.old, match.new)
        func isInPlace(_ end: End) -> Bool {
            guard let source = match.source(of: end) else { return false }
            return source.links.table == end.links.table && source.links.side == end.links.side
                && source.isMirrored == end.isMirrored && source.isToMany == end.isToMany
                && (source.inverseID == nil) == (end.inverseID == nil)
        }
        let kept = Set(
            new.ends.filter { isInPlace($0) && new.inverse(of: $0).map(isInPlace) != false }.map(\.links.table))
        var setAside: [String: String] = [:]
        for end in old.ends where end.links.side == 0 && !kept.contains(end.links.table) {
            let name = quoted("_former-links:\(end.id)")
            try connection.execute("ALTER TABLE \(end.links.table) RENAME TO \(name)")
            setAside[end.links.table] = name
        }
        for end in new.ends where end.links.side == 0 && !kept.contains(end.links.table) {
            try connection.execute(new.table(of: end).sql)
        }
        for source in old.ends {
            guard let table = setAside[source.links.table] else { continue }
            let stated = "FROM \(table) WHERE origin & 1 = \(source.links.side)"
            var lost = Int(try connection.integer("SELECT count(*) \(stated)") ?? 0)
            if let end = new.ends.first(where: { match.source(of: $0) === source }) {
                lost -= try copy(source, stated, to: end)
            }
            guard lost > 0, match.entities.contains(source.entity) else { continue }
            losses.append("\(counted(lost, "link")) of \(old.entities[source.entity].name).\(source.name)")
        }
        for name in setAside.values { try connection.execute("DROP TABLE \(name)") }
    }

    /// Gives how many statements it kept. A list that becomes a to-one keeps its first.
    private func copy(_ source: End, _ stated: String, to end: End) throws -> Int {
        let (from, to) = (source.links.parent, source.links.child)
        let narrows = source.isToMany && !end.isToMany
        let insert =
            "INSERT INTO \(end.links.table) (\(end.links.parent), \(end.links.child), origin, flags, position, since, alias)"
        try connection.execute(
            """
            \(insert) SELECT \(from), \(to), origin & ~1 | \(end.links.side), flags,
            \(narrows ? "min(position)" : "position"), since, alias \(stated) \(narrows ? "GROUP BY \(from), origin" : "")
            """)
        let copied = connection.changes
        if end.isMirrored {
            try connection.execute("\(insert) SELECT \(to), \(from), origin | 1, flags, 0, NULL, NULL \(stated)")
        }
        return copied
    }

    private func saveModel() throws -> Catalog {
        for (position, source) in match.entities.enumerated() {
            try connection.cached("INSERT OR REPLACE INTO _entities VALUES (?, ?)")
                .with(source.map { oldGraph.catalog.entityIDs[$0] }, position).run()
        }
        let catalog = try Catalog(match.new.layout, connection: connection)
        let statement = try connection.cached("UPDATE _model SET json = ?")
        statement.bind(1, stored: .text(catalog.shape.model.storedJSON))
        try statement.run()
        try connection.cached("UPDATE _state SET model = ?").with(Int(truncatingIfNeeded: catalog.fingerprint)).run()
        return catalog
    }
}
