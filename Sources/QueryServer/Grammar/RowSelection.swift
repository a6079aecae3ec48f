import LocalStore
import Model
import SQLite

/// The rows that parameters of the read grammar pick, for a batch delete.
package struct RowSelection {
    /// The selection runs in the writer's transaction, so every refresh waits for it.
    private static let timeLimit = Duration.seconds(60)

    /// False if it takes every row: it has no filter on the rows themselves, and no limit.
    package let isNarrowed: Bool
    private let entity: String
    private let parameters: [Parameter]

    package init(entity: String, parameters: [Parameter], model: Model) throws(RequestError) {
        let query = try QueryParser(schema: QuerySchema(model)).query(of: entity, parameters)
        guard !query.isGrouped else { throw RequestError(.unsupported, "groups of rows cannot be deleted") }
        self.entity = entity
        self.parameters = parameters
        isNarrowed = !query.conditions.isEmpty || query.limit != nil || query.offset > 0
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
