import SyncdLocalStore
import SyncdModel
import SyncdSQLite

/// The rows that parameters of the read grammar pick, for a batch delete.
package struct RowSelection {
    /// The selection runs in the writer's transaction, so every refresh waits for it.
    private static let timeLimit = Duration.seconds(60)

    /// Whether it has a filter on the rows themselves. A limit or an offset alone may still take them all.
    package let isNarrowed: Bool
    private let entity: String
    private let parameters: [Parameter]

    package init(entity: String, parameters: [Parameter], model: Model) throws(RequestError) {
        _ = try model.entity(requested: entity)
        let query = try QueryParser(schema: QuerySchema(model)).query(of: entity, parameters)
        guard !query.isGrouped else { throw RequestError(.unsupported, "groups of rows cannot be deleted") }
        self.entity = entity
        self.parameters = parameters
        isNarrowed = !query.conditions.isEmpty
        try Self.refuseIdleFilters(in: query, areEmbedsIdle: false)
    }

    /// In a read such a filter shapes the embedded rows. Here it would spare no row, and nothing would show that.
    private static func refuseIdleFilters(in query: Query, areEmbedsIdle: Bool) throws(RequestError) {
        let tested = areEmbedsIdle ? [] : query.testedEmbeds
        for (index, embed) in query.embeds.enumerated() {
            guard tested.contains(index) || embed.query.conditions.isEmpty else {
                throw RequestError(
                    .unsupported, "the filter on \(excerpt(embed.name)) would not narrow what is deleted",
                    hint: "Write !inner after its name in select, and after each embed that holds it.")
            }
            try refuseIdleFilters(in: embed.query, areEmbedsIdle: !tested.contains(index))
        }
    }

    /// The `select` of `Store.delete`. Throws a `RequestError` for a query that is wrong or too slow.
    package func rowids(on connection: Connection, layout: Layout) throws -> [Int64] {
        // A reload may have changed the model since the first reading.
        let schema = QuerySchema(layout.model)
        let query = try QueryParser(schema: schema).query(of: entity, parameters)
        let runner = try QueryRunner(connection)
        defer { runner.finish() }
        runner.allowance = Deadline(Self.timeLimit)
        do { return try runner.rowids(of: query, in: schema) } catch { throw RequestError(error) }
    }
}
