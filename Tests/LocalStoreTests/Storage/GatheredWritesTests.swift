import SyncdSQLite
import SyncdTestSupport
import Testing

/// With a cache of ten pages, a transaction writes to the WAL, reads back and overwrites long before it commits.
struct GatheredWritesTests {
    private let directory: TemporaryDirectory
    private let first: Connection
    private let second: Connection

    init() throws {
        directory = try TemporaryDirectory()
        first = try Connection(path: directory.path + "/file.db", access: .create)
        try first.execute(
            """
            PRAGMA journal_mode = WAL; PRAGMA cache_size = 10; PRAGMA wal_autocheckpoint = 0;
            CREATE TABLE item (id INTEGER PRIMARY KEY, value, padding); CREATE INDEX scattered ON item (padding)
            """)
        second = try Connection(path: directory.path + "/file.db", access: .write)
    }

    private func insert(_ count: Int, on connection: Connection) throws {
        try connection.execute(
            """
            WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT \(count))
            INSERT INTO item (value, padding) SELECT 1, printf('%d%.200c', i * 7919 % 1009, 'x') FROM n
            """)
    }

    private func check(_ connection: Connection, hasSum sum: Int64) throws {
        #expect(try connection.integer("SELECT total(value) FROM item") == sum)
        #expect(try connection.integer("SELECT integrity_check = 'ok' FROM pragma_integrity_check") == 1)
    }

    /// Without a sync, nothing after the commit's own write would send what is held.
    @Test(arguments: ["OFF", "NORMAL", "FULL"], [1, 2000])
    func aCommitIsWholeInTheFile(synchronous: String, rows: Int) throws {
        try first.execute("PRAGMA synchronous = \(synchronous)")
        try first.write {
            try insert(rows, on: first)
            try first.execute("UPDATE item SET value = 3")
            try check(second, hasSum: 0)
        }
        try check(second, hasSum: Int64(rows * 3))
        // A copy has no index of the WAL, so SQLite goes by the frames' checksums, as it does after a crash.
        for suffix in ["", "-wal"] { try directory.copy(directory.path + "/file.db" + suffix, to: "copy.db" + suffix) }
        try check(Connection(path: directory.path + "/copy.db", access: .write), hasSum: Int64(rows * 3))
    }

    @Test(arguments: [true, false])
    func aDatabaseWithAnotherJournalIsWrittenAsUsual(isInMemory: Bool) throws {
        let connection = try Connection(path: isInMemory ? ":memory:" : directory.path + "/plain.db", access: .create)
        try connection.write { try connection.execute("CREATE TABLE item (value, padding)") }
        try connection.write { try insert(100, on: connection) }
        try check(connection, hasSum: 100)
    }

    @Test func whatASavepointUndoesIsGone() throws {
        try first.write {
            try insert(300, on: first)
            try first.execute("SAVEPOINT trial; UPDATE item SET value = 100")
            try insert(700, on: first)
            try first.execute("ROLLBACK TO trial")
            try insert(50, on: first)
        }
        try check(second, hasSum: 350)
    }

    /// SQLite rolls back by itself after some errors, and the WAL is then open to others.
    @Test(arguments: [150, 400, 900])
    func nothingHeldIsWrittenOverTheNextWritersCommit(rows: Int) throws {
        try first.write(commit: false) {
            try insert(rows, on: first)
            try first.execute("ROLLBACK")
            try second.write { try insert(2000, on: second) }
            try check(first, hasSum: 2000)
        }
        try check(Connection(path: directory.path + "/file.db", access: .read), hasSum: 2000)
    }
}
