import SyncdSQLite
import Testing

@testable import SyncdLocalStore

struct BatchInserterTests {
    /// It leaves the rowids to SQLite only where SQLite would pick the same.
    @Test(arguments: [
        Array(1...500), Array(7...500), Array(1...200) + Array(202...500), Array(300...600) + Array(1...299),
        Array((1...500).reversed()), (1...500).map { $0 * 2 }, [1000] + Array(1...500),
    ])
    func eachRowHasTheIDThatItWasGiven(ids: [Int]) throws {
        let connection = try Connection(path: ":memory:", access: .create)
        try connection.execute("CREATE TABLE item (given)")
        let inserter = BatchInserter(connection, table: "item", columns: ["rowid", "given"])
        for id in ids {
            inserter.append(id: id)
            inserter.append(id)
            try inserter.endRow()
        }
        try inserter.flush()
        #expect(try connection.integer("SELECT count(*) FROM item WHERE rowid = given") == Int64(ids.count))
    }
}
