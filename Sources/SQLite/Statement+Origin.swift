import SyncdCSQLite

extension Statement {
    /// The table and the column that a result is taken from, through any views and subqueries. Nil for an expression.
    package func origin(of column: Int) -> (table: String, column: String)? {
        guard let table = sqlite3_column_table_name(handle, Int32(column)),
            let name = sqlite3_column_origin_name(handle, Int32(column))
        else { return nil }
        return (String(cString: table), String(cString: name))
    }
}
