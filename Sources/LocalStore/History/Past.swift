import SyncdModel
import SyncdSQLite

extension Failure.Code {
    /// A read asks for a past that the store does not keep.
    package static let notKept = Self(rawValue: "not_kept")
}

/// Reads versions, within a snapshot.
package struct Past {
    let connection: Connection
    let schema: QuerySchema
    let spans: HistorySpans
    let now: Int64

    var layout: Layout { schema.layout }

    package init(in snapshot: Snapshot, now: Int64) throws {
        connection = snapshot.connection
        schema = snapshot.schema
        spans = HistorySpans(connection, entityIDs: try Catalog.entityIDs(in: connection), model: schema.model)
        self.now = now
    }

    /// The schema against which `query` gives the rows as they were at `time`. Each table that it reads is replaced by
    /// a subquery of the versions that held then, which SQLite merges into the statement around it.
    package func schema(for query: Query, at time: Int64) throws -> QuerySchema {
        guard schema.model.entities.indices.contains(query.entity) else {
            throw Failure(.notKept, "\(schema.tables[query.entity].name) has no history of its own")
        }
        guard !query.searches else { throw Failure(.notKept, "a full-text filter cannot search the past") }
        let embedded = query.embeddedEntities(in: schema)
        var tables = schema.tables
        for entity in embedded.union([query.entity]).sorted() {
            try checkKept(entity, at: time)
            let key = embedded.contains(entity) ? nil : query.fixedKey(in: schema)
            tables[entity] = try QuerySchema.Table(
                tables[entity], reading: rows(of: entity, at: time, key: key), routes: routes(from: entity, at: time))
        }
        return QuerySchema(schema, tables: tables)
    }

    func checkHasHistory(_ entity: Int) throws(Failure) {
        let definition = schema.model.entities[entity]
        guard definition.history == nil else { return }
        throw Failure(
            .notKept, "\(definition.name) keeps no history", hint: "Give it `keep_history`, to keep one from then on.")
    }

    /// The last `_version` that began no later than `time`, or 0.
    func lastVersion(of entity: Int, at time: Int64) throws -> Int {
        let table = layout.history(entity).versions
        let next = try connection.cached("SELECT _from <= ?2 FROM \(table) WHERE _version >= ?1 ORDER BY _version")
        next.bind(2, Timestamp.format(time))
        var (low, high) = (0, Int(try connection.integer("SELECT max(_version) FROM \(table)") ?? 0))
        while low < high {
            let middle = high - (high - low) / 2
            if try next.with(middle).first({ $0.int(0) }) == 1 { low = middle } else { high = middle - 1 }
        }
        return low
    }

    private func checkKept(_ entity: Int, at time: Int64) throws {
        try checkHasHistory(entity)
        let name = schema.tables[entity].name
        guard let beginning = try spans.beginning(of: entity, now: now) else {
            throw Failure(.notKept, "the history of \(name) has not begun, since it has had no row")
        }
        guard time < beginning else { return }
        throw Failure(
            .notKept,
            "\(Timestamp.format(time)) is before the history that is kept of \(name), "
                + "which begins at \(Timestamp.format(beginning))")
    }

    /// With a `key`, only that row, which is then found without a look at its other versions.
    private func rows(of entity: Int, at time: Int64, key: [Value]?) throws -> String {
        let names = layout.history(entity)
        let last = try lastVersion(of: entity, at: time)
        // The plus sign leaves SQLite to choose an index by what the query asks.
        var hasBegun = "+h._version <= \(last)"
        if let key {
            let version = names.lastVersion(of: names.keyParameters(from: 2), where: "v._version <= ?1")
            let statement = try connection.cached("SELECT \(version)").with(last)
            for (offset, value) in key.enumerated() { statement.bind(offset + 2, stored: value) }
            hasBegun = "h._version = \(try statement.first { $0.int(0) } ?? 0)"
        }
        let id = layout.isInLinkHistory(entity) ? "_node" : "_version"
        let columns = schema.tables[entity].columns.map { "h.\($0.sql)" }.joined(separator: ",")
        return """
            (SELECT h.\(id) AS rowid,\(columns) FROM \(names.versions) AS h WHERE \(hasBegun) AND NOT EXISTS \
            (SELECT 1 FROM \(names.ends) AS x WHERE x._version = h._version AND x._to <= '\(Timestamp.format(time))'))
            """
    }

    private func routes(from entity: Int, at time: Int64) -> [QuerySchema.Route] {
        let holds = "_from <= \(time) AND coalesce(_to > \(time), 1)"
        return zip(schema.model.entities[entity].relationships, schema.tables[entity].routes).enumerated().map {
            index, pair in
            let (relationship, route) = pair
            let hops = zip(relationship.derivedPath ?? [index], route.hops).map { step, hop -> QuerySchema.Hop in
                guard case .links(let links) = hop.join else { return hop }
                let table = "(SELECT a, b, 0 AS flags FROM \(layout.linkHistory(hop.parent, step)) WHERE \(holds))"
                let past = Layout.Links(table: table, parent: links.parent, child: links.child, side: links.side)
                return QuerySchema.Hop(parent: hop.parent, child: hop.child, join: .links(past))
            }
            let position = route.position.map { _ in
                let links = layout.links(entity, index)
                return """
                    (SELECT _p.place_\(links.parent) FROM \(layout.linkHistory(entity, index)) AS _p \
                    WHERE _p.\(links.parent) = ?1 AND _p.\(links.child) = t.rowid AND \(holds))
                    """
            }
            return QuerySchema.Route(hops: hops, position: position)
        }
    }
}

extension QuerySchema.Table {
    /// `ENTITY_history`, if the entity keeps one.
    static func versions(of entity: Int, _ table: QuerySchema.Table, in model: Model) -> QuerySchema.Table? {
        guard model.entities[entity].history != nil else { return nil }
        var columns = table.columns.map { (name: $0.name, attribute: $0.attribute) }
        for name in [KeptHistory.validFrom, KeptHistory.validTo] {
            columns.append((name, Attribute(name: name, type: .timestamp)))
        }
        return QuerySchema.Table(
            name: model.entities[entity].historyName, columns: columns, key: table.key + [table.columns.count],
            sources: [entity])
    }
}

extension Query {
    fileprivate var searches: Bool {
        var found = embeds.contains(where: \.query.searches)
        Condition.all(conditions).forEachLeaf { if case .test(_, .search, _) = $0 { found = true } }
        return found
    }

    fileprivate func embeddedEntities(in schema: QuerySchema) -> Set<Int> {
        embeds.reduce(into: []) { found, embed in
            found.formUnion(schema.tables[entity].routes[embed.relationship].hops.map(\.child))
            found.formUnion(embed.query.embeddedEntities(in: schema))
        }
    }

    /// The key, if its conditions leave only one.
    fileprivate func fixedKey(in schema: QuerySchema) -> [Value]? {
        let table = schema.tables[entity]
        let key = table.key.compactMap { place -> Value? in
            for case .test(let term, .compare(.equal, let value), false) in conditions
            where term.ownColumn === table.columns[place] { return value }
            return nil
        }
        return key.count == table.key.count ? key : nil
    }
}
