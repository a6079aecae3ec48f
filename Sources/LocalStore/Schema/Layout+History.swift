import SyncdModel
import SyncdSQLite

extension Layout {
    /// Where an entity's versions are.
    ///
    /// They are only appended, so `_version` grows with `_from`. Their ends have a table of their own, because writing
    /// each into its version would rewrite a page for every changed row.
    struct History {
        /// `_version`, `_node`, `_from`, and the entity's columns.
        let versions: String
        /// `_version` and `_to`.
        let ends: String
        /// Both together, for readers.
        let view: String
        let keyColumns: [String]

        /// The key of the row with this alias, as a row value.
        func key(of alias: String) -> String { "(" + keyColumns.map { "\(alias).\($0)" }.joined(separator: ",") + ")" }

        func keyParameters(from first: Int) -> String {
            "(" + keyColumns.indices.map { "?\(first + $0)" }.joined(separator: ",") + ")"
        }

        /// The last `_version` for a key, among the versions `v` that meet the condition.
        func lastVersion(of key: String, where condition: String = "1") -> String {
            """
            (SELECT v._version FROM \(versions) AS v WHERE \(self.key(of: "v")) = \(key) AND \(condition) \
            ORDER BY v._version DESC LIMIT 1)
            """
        }
    }

    func history(_ entity: Int) -> History {
        History(
            versions: quoted(ownName("history", entity)), ends: quoted(ownName("ended", entity)),
            view: quoted(model.entities[entity].historyName), keyColumns: names(model.keyColumns(of: entity)))
    }

    /// The columns that a version stores.
    func versionColumns(_ entity: Int) -> [Column] { model.columns(of: entity).filter { $0.attribute.derived == nil } }

    /// The versions of the links of a relationship and its inverse. `a` and `b` are as in the table of links.
    func linkHistory(_ entity: Int, _ index: Int) -> String {
        let (owner, ownerIndex) = firstEnd(entity, index)
        return quoted(ownName("history", owner, ownerIndex))
    }

    /// Whether both ends keep history, and to-one columns do not tell all that the relationship or its inverse shows.
    func keepsLinkHistory(_ entity: Int, _ index: Int) -> Bool {
        let own = model.entities[entity].relationships[index]
        guard own.isStored, model.entities[entity].history != nil, model.entities[own.target].history != nil else {
            return false
        }
        let inverse = own.inverse.map { model.entities[own.target].relationships[$0] }
        return own.isOrdered || inverse?.isOrdered == true || own.isToMany && inverse?.isToMany != false
    }

    /// Whether versions of links name the entity's nodes.
    func isInLinkHistory(_ entity: Int) -> Bool {
        model.entities.enumerated().contains { owner, definition in
            definition.relationships.enumerated().contains { index, relationship in
                (owner == entity || relationship.target == entity) && keepsLinkHistory(owner, index)
            }
        }
    }
}

/// The SQL that makes the tables of history.
extension Shape {
    var entitiesWithHistory: [EntityShape] { entities.filter { $0.definition.history != nil } }

    /// Side 0 of each relationship whose links have versions.
    var endsWithHistory: [End] { ends.filter { $0.links.side == 0 && layout.keepsLinkHistory($0.entity, $0.index) } }

    func endsWithHistory(of entity: Int) -> [End] {
        endsWithHistory.filter { $0.entity == entity || $0.target == entity }
    }

    /// What holds no data of its own.
    var derivedHistoryDefinitions: [Definition] {
        var definitions = endsWithHistory.flatMap(linkVersionIndexes(of:))
        for entity in entitiesWithHistory {
            definitions += versionIndexes(of: entity)
            let name = layout.ownName("ended-index", entity.index)
            definitions.append(index(name, on: layout.history(entity.index).ends, "(_to)"))
            definitions.append(historyView(of: entity))
        }
        return definitions
    }

    func versionTable(of entity: EntityShape) -> Definition {
        let name = layout.history(entity.index).versions
        let columns = columnDefinitions(of: entity).joined(separator: ", ")
        return Definition(
            kind: .table, name: name,
            sql: "CREATE TABLE \(name) (_version INTEGER PRIMARY KEY, _node INTEGER, _from TEXT, \(columns))")
    }

    func endTable(of entity: EntityShape) -> Definition {
        let name = layout.history(entity.index).ends
        return Definition(
            kind: .table, name: name, sql: "CREATE TABLE \(name) (_version INTEGER PRIMARY KEY, _to TEXT)")
    }

    /// Nobody reads it from outside, so its times are the shorter numbers.
    func linkVersionTable(of end: End) -> Definition {
        let name = layout.linkHistory(end.entity, end.index)
        return Definition(
            kind: .table, name: name,
            sql: """
                CREATE TABLE \(name) (a INTEGER, b INTEGER, _from INTEGER, _to INTEGER, place_a INTEGER, \
                place_b INTEGER, PRIMARY KEY (a, b, _from)) WITHOUT ROWID
                """)
    }

    /// Only what leads to a version: its key, a to-one that a query of the past can follow, or a link.
    func versionIndexes(of entity: EntityShape) -> [Definition] {
        let key = model.keyColumns(of: entity.index).map(\.name)
        var wanted = [key]
        for end in entity.ends where !end.isToMany && entities[end.target].definition.history != nil {
            let columns = model.columns(of: .relationship(end.index), in: entity.index).map(\.name)
            if !key.starts(with: columns) { wanted.append(columns) }
        }
        if layout.isInLinkHistory(entity.index) { wanted.append(["_node"]) }
        return wanted.map { columns in
            let name = layout.ownName("history-index", entity.index) + "(\(columns.joined(separator: ",")))"
            let list = columns.map(quoted).joined(separator: ", ")
            return index(name, on: layout.history(entity.index).versions, "(\(list))")
        }
    }

    func linkVersionIndexes(of end: End) -> [Definition] {
        let table = layout.linkHistory(end.entity, end.index)
        return [
            index(layout.ownName("history-back", end.entity, end.index), on: table, "(b)"),
            index(layout.ownName("ended-index", end.entity, end.index), on: table, "(_to) WHERE _to IS NOT NULL"),
        ]
    }

    private func historyView(of entity: EntityShape) -> Definition {
        let names = layout.history(entity.index)
        let columns = layout.names(model.columns(of: entity.index)).map { "h.\($0) AS \($0)" }.joined(separator: ", ")
        return Definition(
            kind: .view, name: names.view,
            sql: """
                CREATE VIEW \(names.view) AS SELECT \(columns), h._from AS \(KeptHistory.validFrom), \
                x._to AS \(KeptHistory.validTo) FROM \(names.versions) AS h \
                LEFT JOIN \(names.ends) AS x ON x._version = h._version
                """)
    }
}

extension EntityShape {
    /// The attributes that are stamps.
    var stamps: [Int] { definition.attributes.indices.filter { definition.attributes[$0].stamp != nil } }
}
