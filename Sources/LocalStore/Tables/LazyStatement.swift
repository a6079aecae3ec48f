import SyncdSQLite

/// A statement that is prepared only if it is used, and then found without hashing its text.
final class LazyStatement {
    private let connection: Connection
    private let sql: () -> String
    @exclusivity(unchecked) private var prepared: Statement?

    init(_ connection: Connection, _ sql: @autoclosure @escaping () -> String) {
        self.connection = connection
        self.sql = sql
    }

    func callAsFunction() throws -> Statement {
        if let prepared { return prepared }
        let statement = try connection.cached(sql())
        prepared = statement
        return statement
    }
}
