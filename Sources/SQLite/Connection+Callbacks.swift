import SyncdBytes
import SyncdCSQLite

/// One call of a function that SQL makes.
package struct FunctionCall {
    fileprivate let context: OpaquePointer?
    fileprivate let arguments: UnsafeBufferPointer<OpaquePointer?>

    /// Valid during the call.
    package subscript(index: Int) -> ValueView { ValueView(of: arguments[index]) }

    package func give(_ result: ValueView) {
        switch result {
        case .null: sqlite3_result_null(context)
        case .integer(let number): sqlite3_result_int64(context, number)
        case .real(let number): sqlite3_result_double(context, number)
        case .text(let text): syncd_result_text(context, text.unsafeBytes.baseAddress, text.count)
        }
    }

    /// Ends the statement with an error.
    package func fail() { sqlite3_result_error_code(context, SQLITE_ERROR) }
}

/// A closure that SQLite can hold.
private final class Callback<Argument, Result> {
    let body: (Argument) -> Result

    init(_ body: @escaping (Argument) -> Result) { self.body = body }

    static func call(_ context: UnsafeMutableRawPointer?, with argument: Argument) -> Result? {
        context.map { Unmanaged<Callback>.fromOpaque($0).takeUnretainedValue().body(argument) }
    }
}

private final class TestCallback {
    let test: (Int, ByteSlice) -> Bool?

    init(_ test: @escaping (Int, ByteSlice) -> Bool?) { self.test = test }
}

/// SQLite calls back for as long as this lives.
package final class Registration {
    private let remove: () -> Void

    fileprivate init(of callback: AnyObject, remove: @escaping () -> Void) {
        self.remove = { withExtendedLifetime(callback, remove) }
    }

    deinit { remove() }
}

extension Connection {
    /// Defines a function for this connection's own statements. Triggers can use it only if it `isPure`.
    package func define(
        _ name: String, arguments: Int, isPure: Bool = false, _ body: @escaping (FunctionCall) -> Void
    ) throws(SQLiteError) {
        let status = sqlite3_create_function_v2(
            handle, name, Int32(arguments), SQLITE_UTF8 | (isPure ? SQLITE_INNOCUOUS : SQLITE_DIRECTONLY),
            Unmanaged.passRetained(Callback(body)).toOpaque(),
            { context, count, values in
                let call = FunctionCall(context: context, arguments: .init(start: values, count: Int(count)))
                Callback<FunctionCall, Void>.call(sqlite3_user_data(context), with: call)
            }, nil, nil,
            { callback in
                if let callback { Unmanaged<AnyObject>.fromOpaque(callback).release() }
            })
        guard status == SQLITE_OK else { throw SQLiteError(on: handle) }
    }

    /// Defines a function of a number and a text, for tests that a scan makes of every row. It costs less a call than
    /// `define` does. A null text gives null, and nil from `test` ends the statement with an error.
    package func define(_ name: String, test: @escaping (Int, ByteSlice) -> Bool?) throws(SQLiteError) {
        let status = sqlite3_create_function_v2(
            handle, name, 2, SQLITE_UTF8 | SQLITE_DIRECTONLY, Unmanaged.passRetained(TestCallback(test)).toOpaque(),
            { context, _, values in
                guard let values, let callback = sqlite3_user_data(context),
                    let start = sqlite3_value_text(values[1])
                else { return }
                let text = ByteSlice(unsafe: start, count: Int(sqlite3_value_bytes(values[1])))
                let test = Unmanaged<TestCallback>.fromOpaque(callback).takeUnretainedValue().test
                guard let passes = test(Int(sqlite3_value_int(values[0])), text) else {
                    return sqlite3_result_error_code(context, SQLITE_ERROR)
                }
                sqlite3_result_int(context, passes ? 1 : 0)
            }, nil, nil,
            { callback in
                if let callback { Unmanaged<AnyObject>.fromOpaque(callback).release() }
            })
        guard status == SQLITE_OK else { throw SQLiteError(on: handle) }
    }

    /// Asks every so many steps of a statement whether to interrupt it.
    package func interrupt(every steps: Int32, when shouldStop: @escaping () -> Bool) -> Registration {
        let callback = Callback<Void, Bool>(shouldStop)
        sqlite3_progress_handler(
            handle, steps, { Callback<Void, Bool>.call($0, with: ()) == true ? 1 : 0 },
            Unmanaged.passUnretained(callback).toOpaque())
        return Registration(of: callback) { sqlite3_progress_handler(self.handle, 0, nil, nil) }
    }

    /// Refuses all but `SELECT`: a read-only connection alone would still attach and create files.
    package func allowOnlySelects(reading noteTable: @escaping (String) -> Void) -> Registration {
        _ = syncd_db_config(handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0)
        _ = syncd_db_config(handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0)
        let callback = Callback<(Int32, String), Bool> { action, subject in
            switch action {
            case SQLITE_SELECT, SQLITE_FUNCTION, SQLITE_RECURSIVE: return true
            // Virtual tables ask for these two as they connect, and write nothing.
            case SQLITE_UPDATE: return subject == "sqlite_master"
            case SQLITE_PRAGMA: return subject == "data_version"
            case SQLITE_READ:
                noteTable(subject)
                return true
            default: return false
            }
        }
        sqlite3_set_authorizer(
            handle,
            { callback, action, subject, _, _, _ in
                let asked = (action, subject.map { String(cString: $0) } ?? "")
                return Callback<(Int32, String), Bool>.call(callback, with: asked) == true ? SQLITE_OK : SQLITE_DENY
            }, Unmanaged.passUnretained(callback).toOpaque())
        return Registration(of: callback) { sqlite3_set_authorizer(self.handle, nil, nil) }
    }

    /// Bounds what one call of a built-in function can cost, since no interrupt reaches inside it.
    package func limitValues(toBytes length: Int, patterns patternLength: Int) {
        sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, Int32(clamping: length))
        sqlite3_limit(handle, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, Int32(clamping: patternLength))
    }

    /// The statement, if the text is exactly one and it only gives rows.
    package func prepareLoneQuery(_ sql: String) throws(SQLiteError) -> Statement? {
        guard !sql.utf8.contains(0) else { return nil }
        var prepared: OpaquePointer?
        var hasSecond = false
        let status = sql.withCString { start in
            var tail: UnsafePointer<CChar>?
            let status = sqlite3_prepare_v2(handle, start, -1, &prepared, &tail)
            guard status == SQLITE_OK else { return status }
            var second: OpaquePointer?
            hasSecond = sqlite3_prepare_v2(handle, tail, -1, &second, nil) != SQLITE_OK || second != nil
            sqlite3_finalize(second)
            return status
        }
        guard status == SQLITE_OK || status == SQLITE_AUTH else { throw SQLiteError(on: handle) }
        guard let statement = prepared.map(Statement.init) else { return nil }
        return !hasSecond && sqlite3_stmt_readonly(prepared) != 0 && statement.columnCount > 0 ? statement : nil
    }
}

extension SQLiteError {
    package var isUnauthorized: Bool { code & 0xff == SQLITE_AUTH }

    /// Whether the statement is at fault, and not the store or the machine.
    package var isStatementsFault: Bool {
        [SQLITE_ERROR, SQLITE_TOOBIG, SQLITE_AUTH, SQLITE_MISMATCH, SQLITE_RANGE].contains(code & 0xff)
    }
}
