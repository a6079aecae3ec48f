import SyncdBytes

extension Snapshot {
    /// The whole row with this key, of an entity whose key is one column. Its statement is made once for each
    /// connection, so the commonest of all reads writes no SQL.
    package func withRow<Result>(of entity: Int, key: ValueView, _ body: (Rows) throws -> Result) throws -> Result {
        let lookup = try lookups[entity] ?? makeLookup(schema.tables[entity])
        lookups[entity] = lookup
        defer { lookup.statement.reset() }
        lookup.statement.bind(1, key, copying: false)
        return try body(lookup.rows)
    }

    private func makeLookup(_ table: QuerySchema.Table) throws -> Lookup {
        let statement = try connection.prepare(
            "SELECT \(table.allColumns) FROM \(table.sql) AS t WHERE t.\(table.columns[table.key[0]].sql) = ?")
        return (statement, Rows(statement, fields: table.allFields, runner: runner))
    }
}
