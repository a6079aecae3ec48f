import LocalStore
import Model
import SQLite

/// The rows that parameters of the read grammar pick, for a batch delete.
package struct RowSelection {
    /// False if it takes every row: it has no filter on the rows themselves, and no limit.
    package let isNarrowed: Bool

    package init(entity: String, parameters: [Parameter], model: Model) throws(RequestError) {
        throw RequestError(.syntax, "not built")
    }

    /// The `select` of `Store.delete`. Throws a `RequestError` for a query that is wrong or too slow.
    package func rowids(on connection: Connection, layout: Layout) throws -> [Int64] { [] }
}
