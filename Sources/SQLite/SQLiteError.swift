import Glibc
import SyncdCSQLite

package struct SQLiteError: Error, CustomStringConvertible {
    /// The extended result code.
    package let code: Int32
    package let message: String

    package var description: String { message }

    package var isDiskFull: Bool { code & 0xff == SQLITE_FULL }
    package var isDamage: Bool { code & 0xff == SQLITE_CORRUPT }
    package var isNotADatabase: Bool { code & 0xff == SQLITE_NOTADB }
    package var isOutOfMemory: Bool { code & 0xff == SQLITE_NOMEM }
    package var isInterrupt: Bool { code & 0xff == SQLITE_INTERRUPT }

    init(on database: OpaquePointer?) {
        let causes = [errno, sqlite3_system_errno(database)]
        let reported = sqlite3_extended_errcode(database)
        // SQLite calls a write that passes a quota or a limit on file size an I/O error.
        let isOutOfRoom = reported == SQLITE_IOERR | 3 << 8 && causes.contains { $0 == EFBIG || $0 == EDQUOT }
        code = isOutOfRoom ? SQLITE_FULL : reported
        message = String(cString: sqlite3_errmsg(database))
    }

    init(code: Int32, message: String) {
        self.code = code
        self.message = message
    }
}

/// A name as SQL text, whatever it holds.
package func quoted(_ identifier: String) -> String {
    var bytes: [UInt8] = [0x22]
    for byte in identifier.utf8 {
        if byte == 0x22 { bytes.append(byte) }
        bytes.append(byte)
    }
    return String(decoding: bytes + [0x22], as: UTF8.self)
}
