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

    /// `OR FAIL` spares the journal that SQLite would keep to undo half a statement; a failure ends the transaction.
    init(_ connection: Connection, table: String, columns: [String], suffix: String = "", textIsBlob: Bool = false) {
        func sql(rows: Int) -> String {
            let tuples = repeatElement("(\(placeholders(columns.count)))", count: rows).joined(separator: ",")
            return "INSERT OR FAIL INTO \(table) (\(columns.joined(separator: ","))) VALUES \(tuples) \(suffix)"
        }
        let rows = max(1, min(100, Self.valuesPerStatement / columns.count))
        width = columns.count
        rowsPerStatement = rows
        self.textIsBlob = textIsBlob
        many = LazyStatement(connection, sql(rows: rows))
        one = LazyStatement(connection, sql(rows: 1))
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
        let (statement, count) = rows == rowsPerStatement ? (many, rows * width) : (one, width)
        while !reader.isAtEnd {
            let prepared = try statement()
            prepared.bindEncoded(&reader, count: count, textIsBlob: textIsBlob)
            do { try prepared.run() } catch { throw explain(error, decodedRows) }
        }
        values.removeAll()
        rows = 0
    }

    private var decodedRows: [[Value]] {
        var reader = ByteReader(values.slice)
        return (0..<rows).map { _ in (0..<width).map { _ in Value(reader.value()) } }
    }
}
