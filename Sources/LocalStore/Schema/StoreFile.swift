import Glibc
import SyncdModel
import SyncdPosix
import SyncdSQLite

/// Opening a store's file, and the tables that every store has.
enum StoreFile {
    /// "sync".
    static let applicationID: Int64 = 0x7379_6e63
    /// Raised whenever an earlier release could misread the file.
    static let format: Int64 = 2

    /// Format 1, from which `Upgrade` goes on. `docs/architecture.md` says what each table is for.
    static let firstTables = """
        CREATE TABLE _state (identity INTEGER, seed INTEGER, version INTEGER, horizon INTEGER, model INTEGER,
            next_node INTEGER, next_stamp INTEGER);
        INSERT INTO _state VALUES (random(), random(), 0, 0, 0, 1, 1);
        CREATE TABLE _model (json TEXT);
        INSERT INTO _model VALUES ('{"entities":[]}');
        CREATE TABLE _entities (id INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER);
        CREATE TABLE _feeds (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, position INTEGER, last_success INTEGER,
            fingerprint INTEGER, parent_entity INTEGER, generation INTEGER DEFAULT 0, outdated INTEGER DEFAULT 0,
            listed INTEGER DEFAULT 0, small_since INTEGER, last_attempt INTEGER, failures INTEGER DEFAULT 0,
            error_code TEXT, error_message TEXT, error_hint TEXT, report BLOB, prunes INTEGER);
        CREATE TABLE _sources (entity INTEGER, feed INTEGER, PRIMARY KEY (entity, feed)) WITHOUT ROWID;
        CREATE TABLE _parts (id INTEGER PRIMARY KEY, feed INTEGER, key BLOB, validators BLOB, cursor BLOB,
            UNIQUE (feed, key));
        CREATE TABLE _listings (part INTEGER, node INTEGER, missed INTEGER, PRIMARY KEY (part, node)) WITHOUT ROWID;
        CREATE INDEX _listings_by_node ON _listings (node);
        CREATE TABLE _nodes (id INTEGER PRIMARY KEY, entity INTEGER, changed INTEGER, state INTEGER, key BLOB,
            claims BLOB);
        CREATE INDEX _nodes_by_key ON _nodes (entity, key) WHERE key IS NOT NULL;
        \(NodeTable.changeIndex.sql);
        CREATE TABLE _waiting (node INTEGER, feed INTEGER, kind INTEGER, PRIMARY KEY (node, feed)) WITHOUT ROWID;
        CREATE INDEX _waiting_by_kind ON _waiting (kind, feed);
        CREATE TABLE _digests (id INTEGER PRIMARY KEY, slots BLOB);
        CREATE TABLE _versions (version INTEGER PRIMARY KEY, moment INTEGER);
        PRAGMA application_id = \(applicationID);
        PRAGMA user_version = 1;
        """

    /// Opens the writer's connection. It changes nothing in a file that it refuses.
    static func openToWrite(_ path: String) throws -> Connection {
        let connection = try Connection(path: path, access: .create)
        _ = try check(connection, path: path)
        connection.keepWALFiles()
        try Accents.define(on: connection)
        // Smaller pages slow a cold load, and larger ones a lookup and a scattered change.
        try connection.execute(
            """
            PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            PRAGMA journal_size_limit = \(OpenFiles.walLimit); PRAGMA secure_delete = OFF;
            PRAGMA legacy_alter_table = ON; PRAGMA threads = 2
            """)
        return connection
    }

    /// SQLite shares such a store among the connections of one process, and writes it nowhere.
    static func isInMemory(_ path: String) -> Bool { path.hasPrefix("file:") }

    /// The copy has its name only once it is whole, and never replaces a file.
    static func copy(_ source: Connection, of path: String, to destination: String) throws {
        var status = stat()
        guard lstat(destination, &status) != 0 else { throw SystemError(EEXIST, "write \(destination)") }
        stat(path, &status)
        let unfinished = "\(destination).\(getpid()).partial"
        _ = try File(path: unfinished, flags: O_WRONLY | O_CREAT | O_EXCL, mode: status.st_mode & 0o666 | 0o600)
        defer { unlink(unfinished) }
        do {
            let copy = try Connection(path: unfinished, access: .write)
            try source.copy(to: copy)
            // Once restored, the copy would issue again versions that followers have seen.
            try copy.execute("UPDATE _state SET identity = random(); PRAGMA journal_mode = DELETE")
        }
        try systemCall("write \(destination)") { rename(unfinished, destination) }
    }

    /// Refuses a file that is not ours to use, and gives whether it is still blank.
    static func check(_ connection: Connection, path: String) throws -> Bool {
        let found = try connection.integer("PRAGMA application_id")
        if found == 0, try connection.integer("SELECT count(*) FROM sqlite_master") == 0 { return true }
        guard found == applicationID else { throw notAStore(path) }
        let version = try connection.integer("PRAGMA user_version") ?? 0
        guard version <= format else {
            throw Failure(
                .store, "\(path) has store format \(version), newer than the format \(format) that this syncd reads",
                hint: "Upgrade syncd, or set `store` to another file.")
        }
        return false
    }

    /// Runs `body`, and words whatever it throws for a user.
    static func explaining<Result>(_ path: String, _ body: () throws -> Result) throws(Failure) -> Result {
        do { return try body() } catch { throw failure(for: error, path: path) }
    }

    static func failure(for error: any Error, path: String) -> Failure {
        let full = Failure(.diskFull, "the disk that holds \(path) is full", hint: "Free some space.")
        switch error {
        case let failure as Failure: return failure
        case let error as SystemError: return error.isDiskFull ? full : Failure(.store, error.description)
        case let error as SQLiteError where error.isDiskFull: return full
        case let error as SQLiteError where error.isNotADatabase: return notAStore(path)
        case let error as SQLiteError where error.isInterrupt: return .stopped
        case let error as SQLiteError where error.isDamage: return damaged(path, error.message)
        case let damage as Damage: return damaged(path, damage.what)
        default: return Failure(.store, "cannot use the store \(path): \(error)")
        }
    }

    private static func notAStore(_ path: String) -> Failure {
        Failure(.store, "\(path) is not a syncd store", hint: "It was left as it is. Set `store` to another file.")
    }

    private static func damaged(_ path: String, _ what: String) -> Failure {
        Failure(
            .store, "the store \(path) is damaged: \(what)",
            hint: "Restore a backup, or move it and its -wal and -shm files away, and a refresh will fill a new one.")
    }
}

/// syncd's own tables contradict themselves, as after an outside write.
struct Damage: Error {
    let what: String
}

extension Failure {
    static let stopped = Failure(.cancelled, "the refresh was stopped")
}
