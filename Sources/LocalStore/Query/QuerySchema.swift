import SyncdModel
import SyncdSQLite

/// A model with all that queries ask of it worked out once.
package final class QuerySchema: Sendable {
    package final class Column: Sendable, Equatable {
        package let name: String
        package let type: AttributeType
        package let attribute: Attribute
        package let field: Field
        package let isSearchable: Bool
        package let isKey: Bool
        /// Whether an index starts with it.
        let isIndexed: Bool
        /// Whether it is an attribute with an index that goes on with the key, as one does whose values may often tie.
        let isIndexedWithKey: Bool
        /// Quoted.
        let sql: String

        fileprivate init(_ column: ModelColumn, of entity: Entity, indexes: [[ModelColumn]], key: [ModelColumn]) {
            name = column.name
            type = column.attribute.type
            attribute = column.attribute
            field = column.field
            sql = quoted(column.name)
            isKey = entity.key.contains(column.field)
            isSearchable = entity.search.contains { column.field == .attribute($0) }
            let own = indexes.filter { $0.first?.name == column.name }
            isIndexed = !own.isEmpty
            isIndexedWithKey = if case .attribute = column.field { own.contains([column] + key) } else { false }
        }

        /// Of a table that is no entity's.
        fileprivate init(_ attribute: Attribute, named name: String, at place: Int) {
            self.name = name
            self.attribute = attribute
            (type, field, sql) = (attribute.type, .attribute(place), quoted(name))
            (isKey, isSearchable, isIndexed, isIndexedWithKey) = (false, false, false, false)
        }

        /// Its value in the row with this alias.
        func sql(of alias: String) -> String {
            let value = alias + "." + sql
            guard type == .json, attribute.derived != nil else { return value }
            // An expression can give text that is not JSON, or JSON with line breaks.
            return "iif(\(value) IS NULL OR json_valid(\(value)),json(\(value)),json_quote(\(value)))"
        }

        package static func == (left: Column, right: Column) -> Bool { left === right }
    }

    /// One stored relationship.
    struct Hop: Sendable {
        let parent: Int
        let child: Int
        let join: Layout.Join
    }

    /// The way that a relationship takes: one hop, or several for a transient one.
    struct Route: Sendable {
        let hops: [Hop]
        /// For an `ordered` one, what to sort the rows `t` of the parent `?1` by.
        let position: String?
    }

    package final class Table: Sendable {
        package let name: String
        package let columns: [Column]
        /// Indexes into `columns`: the order of ties.
        package let key: [Int]
        /// The entities whose rows it shows.
        package let sources: Set<Int>
        /// The columns of each index, the key's first.
        let indexes: [[Column]]
        /// What `*` selects.
        let allOutputs: [Output]
        let allFields: [Rows.Field]
        /// Of the row `t`.
        let allColumns: String
        package let relationshipNames: [String]
        let sql: String
        let routes: [Route]

        fileprivate init(_ index: Int, in layout: Layout) {
            let entity = layout.model.entities[index]
            let keyColumns = layout.model.keyColumns(of: index)
            let indexes = [keyColumns] + layout.indexes(of: index).map(\.columns)
            let columns = layout.model.columns(of: index).map {
                Column($0, of: entity, indexes: indexes, key: keyColumns)
            }
            func place(of column: ModelColumn) -> Int? { columns.firstIndex { $0.name == column.name } }
            self.columns = columns
            name = entity.name
            sources = [index]
            key = keyColumns.compactMap(place)
            self.indexes = indexes.map { index in index.compactMap(place).map { columns[$0] } }
            allOutputs = columns.map { Output($0.name, .value(.column($0, via: []))) }
            allFields = columns.map { Rows.Field(name: $0.name, showing: .column($0, via: [])) }
            allColumns = columns.map { $0.sql(of: "t") }.joined(separator: ",")
            relationshipNames = entity.relationships.map(\.name)
            sql = layout.table(index)
            routes = entity.relationships.enumerated().map { number, relationship in
                var reached = index
                let hops = (relationship.derivedPath ?? [number]).map { step in
                    let parent = reached
                    reached = layout.model.entities[parent].relationships[step].target
                    return Hop(parent: parent, child: reached, join: layout.join(parent, step))
                }
                let isOrdered = relationship.isOrdered && relationship.isStored
                return Route(
                    hops: hops,
                    position: isOrdered ? layout.position(index, number, parent: "?1", child: "t.rowid") : nil)
            }
        }

        /// A table or view of the store that is no entity's. It has no relationships, and its rowids are never used.
        init(name: String, columns attributes: [(name: String, attribute: Attribute)], key: [Int], sources: Set<Int>) {
            let columns = attributes.enumerated().map { Column($1.attribute, named: $1.name, at: $0) }
            (self.name, self.columns, self.key, self.sources) = (name, columns, key, sources)
            allOutputs = columns.map { Output($0.name, .value(.column($0, via: []))) }
            allFields = columns.map { Rows.Field(name: $0.name, showing: .column($0, via: [])) }
            allColumns = columns.map { $0.sql(of: "t") }.joined(separator: ",")
            (indexes, relationshipNames, sql, routes) = ([], [], quoted(name), [])
        }

        /// The same columns, of the rows of a subquery that has a `rowid`.
        init(_ table: Table, reading sql: String, routes: [Route]) {
            (name, columns, key, sources) = (table.name, table.columns, table.key, table.sources)
            (allOutputs, allFields, allColumns) = (table.allOutputs, table.allFields, table.allColumns)
            (indexes, relationshipNames, self.sql, self.routes) = ([], table.relationshipNames, sql, routes)
        }

        package func column(named name: String) -> Column? { columns.first { $0.name == name } }
    }

    package let model: Model
    package let layout: Layout
    /// One for each entity, and then the other tables that the read grammar reads.
    package let tables: [Table]

    package init(_ model: Model) {
        let layout = Layout(model)
        self.model = model
        self.layout = layout
        let entities = model.entities.indices.map { Table($0, in: layout) }
        let versions: [Table] = entities.indices.compactMap { Table.versions(of: $0, entities[$0], in: model) }
        let views: [Table] = model.views?.map(Table.view) ?? []
        tables = entities + versions + views
    }

    init(_ schema: QuerySchema, tables: [Table]) {
        (model, layout, self.tables) = (schema.model, schema.layout, tables)
    }
}

private typealias ModelColumn = Column
