import SyncdBytes
import SyncdCSQLite

/// A prepared statement. Parameters count from 1 and columns from 0, as in SQLite.
package final class Statement {
    let handle: OpaquePointer
    /// The first failure to bind, which the next step throws.
    @exclusivity(unchecked) private var bindStatus = SQLITE_OK

    init(owning handle: OpaquePointer) { self.handle = handle }

    deinit { sqlite3_finalize(handle) }

    package func reset() { sqlite3_reset(handle) }

    /// Frees the values that were bound.
    package func clearBindings() { sqlite3_clear_bindings(handle) }

    package func bind(_ index: Int, _ number: Int) { note(sqlite3_bind_int64(handle, Int32(index), Int64(number))) }

    package func bind(_ index: Int, _ text: String) { text.withSlice { bind(index, .text($0)) } }

    /// With `copying: false`, text must stay in place until the statement has run.
    package func bind(_ index: Int, _ value: ValueView, copying: Bool = true) {
        let index = Int32(index)
        switch value {
        case .null: note(sqlite3_bind_null(handle, index))
        case .integer(let number): note(sqlite3_bind_int64(handle, index, number))
        case .real(let number): note(sqlite3_bind_double(handle, index, number))
        case .text(let text):
            note(syncd_bind_text(handle, index, text.unsafeBytes.baseAddress, text.count, copying ? 1 : 0))
        }
    }

    package func bind(_ index: Int, blob: ByteSlice, copying: Bool = true) {
        note(syncd_bind_blob(handle, Int32(index), blob.unsafeBytes.baseAddress, blob.count, copying ? 1 : 0))
    }

    /// Steps to the next row. At the end, and after an error, the statement is reset.
    package func nextRow() throws(SQLiteError) -> Bool {
        guard bindStatus == SQLITE_OK else {
            defer { bindStatus = SQLITE_OK }
            throw SQLiteError(code: bindStatus, message: String(cString: sqlite3_errstr(bindStatus)))
        }
        let status = sqlite3_step(handle)
        if status == SQLITE_ROW { return true }
        defer { reset() }
        guard status == SQLITE_DONE else { throw SQLiteError(on: sqlite3_db_handle(handle)) }
        return false
    }

    package func run() throws(SQLiteError) {
        while try nextRow() {}
    }

    package var columnCount: Int { Int(sqlite3_column_count(handle)) }

    package func columnName(_ column: Int) -> String {
        sqlite3_column_name(handle, Int32(column)).map { String(cString: $0) } ?? ""
    }

    package func isNull(_ column: Int) -> Bool { sqlite3_column_type(handle, Int32(column)) == SQLITE_NULL }

    package func isBlob(_ column: Int) -> Bool { sqlite3_column_type(handle, Int32(column)) == SQLITE_BLOB }

    package func integer(_ column: Int) -> Int64 { sqlite3_column_int64(handle, Int32(column)) }

    package func int(_ column: Int) -> Int { Int(integer(column)) }

    /// The bytes of a text or a blob, valid until the next step.
    package func bytes(_ column: Int) -> ByteSlice {
        let start = sqlite3_column_blob(handle, Int32(column))
        return ByteSlice(unsafe: start, count: start == nil ? 0 : Int(sqlite3_column_bytes(handle, Int32(column))))
    }

    /// Valid until the next step. A blob reads as text.
    package func value(_ column: Int) -> ValueView {
        // A connection without a mutex may look into its columns' values, which is quicker than asking for each part.
        ValueView(of: sqlite3_column_value(handle, Int32(column)))
    }

    private func note(_ status: Int32) {
        if status != SQLITE_OK { bindStatus = status }
    }
}

extension ValueView {
    /// A blob reads as text.
    @inline(__always) init(of value: OpaquePointer?) {
        switch sqlite3_value_type(value) {
        case SQLITE_NULL: self = .null
        case SQLITE_INTEGER: self = .integer(sqlite3_value_int64(value))
        case SQLITE_FLOAT: self = .real(sqlite3_value_double(value))
        default:
            let start = sqlite3_value_blob(value)
            self = .text(ByteSlice(unsafe: start, count: start == nil ? 0 : Int(sqlite3_value_bytes(value))))
        }
    }
}
