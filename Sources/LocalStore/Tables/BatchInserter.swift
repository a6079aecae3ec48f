import SyncdBytes
import SyncdModel
import SyncdSQLite

/// Inserts many rows a statement, which spares SQLite the opening of cursors for each.
final class BatchInserter {
    private static let valuesPerStatement = 960
    private static let byteLimit = 1 << 18

    /// The encoded values of the rows so far. Append a row's values, then call `endRow`.
    @exclusivity(unchecked) var values = ByteBuffer()
    /// Words a failure, given the rows among which it happened.
    var explain: (SQLiteError, [[Value]]) -> any Error = { error, _ in error }
    @exclusivity(unchecked) private var rows = 0
    private let width: Int
    private let rowsPerStatement: Int
    private let textIsBlob: Bool
    private let many: LazyStatement
    private let one: LazyStatement
    /// Without the first column. SQLite looks for each rowid that it is given, but not for one that it picks.
    private let manyAtEnd: LazyStatement
    private let lastID: LazyStatement
    /// The rowids of the rows so far, as long as they follow each other.
    @exclusivity(unchecked) private var ids: Range<Int>?

    /// `OR FAIL` spares the journal that SQLite would keep to undo half a statement; a failure ends the transaction.
    init(_ connection: Connection, table: String, columns: [String], suffix: String = "", textIsBlob: Bool = false) {
        func sql(_ columns: ArraySlice<String>, rows: Int) -> String {
            let tuples = repeatElement("(\(placeholders(columns.count)))", count: rows).joined(separator: ",")
            return "INSERT OR FAIL INTO \(table) (\(columns.joined(separator: ","))) VALUES \(tuples) \(suffix)"
        }
        let rows = max(1, min(100, Self.valuesPerStatement / columns.count))
        width = columns.count
        rowsPerStatement = rows
        self.textIsBlob = textIsBlob
        many = LazyStatement(connection, sql(columns[...], rows: rows))
        one = LazyStatement(connection, sql(columns[...], rows: 1))
        manyAtEnd = LazyStatement(connection, sql(columns.dropFirst(), rows: rows))
        lastID = LazyStatement(connection, "SELECT max(rowid) FROM \(table)")
    }

    /// Starts a row, where the first column is the rowid.
    @inline(__always) func append(id: Int) {
        ids = rows == 0 ? id..<id + 1 : ids.flatMap { $0.upperBound == id ? $0.lowerBound..<id + 1 : nil }
        append(id)
    }

    @inline(__always) func append(_ number: Int) { values.appendValue(ValueView.integer(Int64(number))) }

    @inline(__always) func append(optional number: Int?) {
        if let number { append(number) } else { values.appendValue(ValueView.null) }
    }

    func endRow() throws {
        rows += 1
        if rows == rowsPerStatement || values.count > Self.byteLimit { try flush() }
    }

    func flush() throws {
        var reader = ByteReader(values.slice)
        if rows == rowsPerStatement, let ids, try lastID().first({ $0.int(0) }) == ids.lowerBound - 1 {
            let statement = try manyAtEnd()
            for row in 0..<rows {
                _ = reader.value()
                statement.bindEncoded(&reader, count: width - 1, from: row * (width - 1) + 1, textIsBlob: textIsBlob)
            }
            try run(statement)
        }
        while !reader.isAtEnd {
            let (statement, count) = rows == rowsPerStatement ? (try many(), rows * width) : (try one(), width)
            statement.bindEncoded(&reader, count: count, textIsBlob: textIsBlob)
            try run(statement)
        }
        values.removeAll()
        rows = 0
    }

    private func run(_ statement: Statement) throws {
        do { try statement.run() } catch { throw explain(error, decodedRows) }
    }

    private var decodedRows: [[Value]] {
        var reader = ByteReader(values.slice)
        return (0..<rows).map { _ in (0..<width).map { _ in Value(reader.value()) } }
    }
}
