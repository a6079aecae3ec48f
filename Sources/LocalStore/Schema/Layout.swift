import SyncdModel
import SyncdSQLite

/// Where a model's rows and links are in the store. Every name that it gives is quoted for SQL.
///
/// An entity's table has `Model.columns(of:)`, transient attributes as generated columns. Its `rowid` is the row's
/// number in syncd's own tables. The key, each to-one, and each of `unique` and `indexes` has an index.
package struct Layout: Sendable {
    /// How to get from a row to its related rows.
    package enum Join: Sendable {
        /// The rows whose `child` columns equal the parent's `parent` columns. Both sides are indexed.
        case columns(parent: [String], child: [String])
        /// A many-to-many or a one-way to-many.
        case links(Links)
    }

    /// A table of pairs of rowids, indexed both ways. A pair may be there more than once, may name an absent row,
    /// and counts only where `isShown` holds.
    package struct Links: Sendable {
        package let table: String
        package let parent: String
        package let child: String
        /// 0 if the parent is in column `a`, else 1.
        let side: Int

        package func isShown(_ alias: String) -> String { "\(alias).flags & \(Link.Flags.hidden.rawValue) = 0" }
    }

    package let model: Model

    package init(_ model: Model) { self.model = model }

    package func table(_ entity: Int) -> String { quoted(model.entities[entity].name) }

    /// The FTS5 table of an entity that has `search`: a column for each such attribute, and the entity's rowids.
    package func searchTable(_ entity: Int) -> String { quoted(ownName("search", entity)) }

    /// FTS5 reserves some names that an attribute may have, such as `rank`.
    package func searchColumn(_ attribute: String) -> String { quoted("_" + attribute) }

    /// The relationship must be a stored one.
    package func join(_ entity: Int, _ index: Int) -> Join {
        let relationship = model.entities[entity].relationships[index]
        if !relationship.isToMany {
            return .columns(
                parent: names(model.columns(of: .relationship(index), in: entity)),
                child: names(model.keyColumns(of: relationship.target)))
        }
        if let inverse = relationship.inverse, !model.entities[relationship.target].relationships[inverse].isToMany {
            return .columns(
                parent: names(model.keyColumns(of: entity)),
                child: names(model.columns(of: .relationship(inverse), in: relationship.target)))
        }
        return .links(links(entity, index))
    }

    /// For an `ordered` relationship, an expression to sort by, given expressions for the two rowids.
    /// It is null for a link that only the other side states; those come last, by key.
    package func position(_ entity: Int, _ index: Int, parent: String, child: String) -> String {
        let links = links(entity, index)
        return """
            (SELECT min(_p.origin << 32 | _p.position) FROM \(links.table) AS _p \
            WHERE _p.\(links.parent) = \(parent) AND _p.\(links.child) = \(child) \
            AND _p.origin & 1 = \(links.side) AND \(links.isShown("_p")))
            """
    }

    /// The table of what feeds state for a relationship and its inverse.
    func links(_ entity: Int, _ index: Int) -> Links {
        let (owner, ownerIndex) = firstEnd(entity, index)
        let isFirst = owner == entity && ownerIndex == index
        return Links(
            table: quoted(ownName("links", owner, ownerIndex)), parent: isFirst ? "a" : "b",
            child: isFirst ? "b" : "a", side: isFirst ? 0 : 1)
    }

    /// The end whose rows are column `a`. It is the likelier one to enclose the other, so that inserts come in order.
    func firstEnd(_ entity: Int, _ index: Int) -> (entity: Int, index: Int) {
        let own = model.entities[entity].relationships[index]
        guard let inverse = own.inverse else { return (entity, index) }
        func rank(_ entity: Int, _ index: Int) -> (Int, Int, Int, String) {
            let end = model.entities[entity].relationships[index]
            return (end.isToMany ? 0 : 1, end.isOrdered ? 0 : 1, end.ownsNested ? 0 : 1, ownName("", entity, index))
        }
        return rank(entity, index) <= rank(own.target, inverse) ? (entity, index) : (own.target, inverse)
    }

    /// The unquoted name of one of syncd's own tables or indexes. No name in a model can hold `:` or `.`.
    func ownName(_ kind: String, _ entity: Int, _ relationship: Int? = nil) -> String {
        let entity = model.entities[entity]
        return "_\(kind):\(entity.name)" + (relationship.map { ".\(entity.relationships[$0].name)" } ?? "")
    }

    func names(_ columns: [Column]) -> [String] { columns.map { quoted($0.name) } }
}

extension Relationship {
    /// Whether a row that came nested here goes once no feed sends it (rule 16).
    var ownsNested: Bool { deleteRule == .cascade || deletesOrphans }
}
