import SyncdBytes
import SyncdJSONStream
import SyncdModel
import SyncdSQLite

/// `_rejections`: the records that a feed's server still has and the store could not take.
///
/// One with a key stays until a good record or a tombstone has that key, or its part is read whole without it. One
/// without stays until its part is read whole.
struct RejectionTable {
    private struct Key: Hashable {
        let entity: Int
        let bytes: [UInt8]
    }

    private let connection: Connection
    private let model: Model
    private let feed: Int

    init(_ connection: Connection, model: Model, feed: Int) {
        (self.connection, self.model, self.feed) = (connection, model, feed)
    }

    /// `count` is more than 1 where a row stands for further records without a key.
    static func create(on connection: Connection) throws {
        try connection.execute(
            """
            CREATE TABLE _rejections (id INTEGER PRIMARY KEY, feed INTEGER, part BLOB, entity TEXT, key BLOB,
                depth INTEGER, count INTEGER, problem BLOB, UNIQUE (feed, entity, key));
            CREATE INDEX _rejections_by_part ON _rejections (feed, part)
            """)
    }

    /// Takes in a spool that has been merged. `found` gives what only the merge could find wrong with a record.
    func update(from spool: Spool, hasFound: Bool, found: (_ entity: Int, _ key: ByteSlice) -> Problem?) throws {
        let hadAny = try connection.cached("SELECT 1 FROM _rejections WHERE feed = ?").with(feed).hasRow()
        guard hadAny || hasFound || spool.rejected > 0 else { return }
        for (part, _) in spool.parts where hadAny && part.coverage == .complete {
            let delete = try connection.cached("DELETE FROM _rejections WHERE feed = ? AND part = ?").with(feed)
            delete.bind(2, bytes: part.id)
            try delete.run()
        }
        try scan(spool, mends: true, found: found)
        let isStale = "feed = ?1 AND NOT EXISTS (SELECT 1 FROM _parts WHERE feed = ?1 AND key = part)"
        try connection.cached("DELETE FROM _rejections WHERE \(isStale)").with(feed).run()
        try connection.cached("DELETE FROM _rejections WHERE feed IN (SELECT id FROM _feeds WHERE position IS NULL)")
            .run()
    }

    /// Takes in a spool whose rejected records have kept it from being merged.
    func add(from spool: Spool) throws { try scan(spool, mends: false) { _, _ in nil } }

    private func scan(_ spool: Spool, mends: Bool, found: (Int, ByteSlice) -> Problem?) throws {
        var depths = try storedDepths()
        // These have their place as the document's format names it, such as a line.
        let reported = spool.problems.filter { $0.key != nil }
        var reader = SpoolReader(spool)
        var (offset, parts, unkeyed) = (0, spool.parts[...], spool.rejectedByPart)
        while offset < reader.end {
            while let first = parts.first, first.end <= offset { parts.removeFirst() }
            let record = try reader.record(at: offset)
            offset = record.end
            let fault = record.kind == .record ? found(record.entity, record.key) : record.fault
            guard fault != nil || (mends && !depths.isEmpty) else { continue }
            if record.kind == .rejected { unkeyed[parts.first?.part.id ?? []]?.count -= 1 }
            let key = Key(entity: record.entity, bytes: record.key.array)
            if var problem = fault {
                problem.path = record.path.isEmpty ? problem.path : problem.path ?? record.path.string
                problem.name(key: record.key, of: record.entity, in: model)
                if record.kind == .rejected {
                    problem = reported.last { $0.key == problem.key && $0.entity == problem.entity } ?? problem
                }
                depths[key] = record.depth
                try insert(problem, part: parts.first?.part.id ?? [], key: key.bytes, depth: record.depth, count: 1)
            } else if let depth = depths[key], record.depth <= depth {
                // A stub of it in another record does not mend a listed one.
                depths[key] = nil
                let delete = try connection.cached("DELETE FROM _rejections WHERE feed = ? AND entity = ? AND key = ?")
                delete.bind(2, model.entities[key.entity].name)
                delete.bind(3, bytes: key.bytes)
                try delete.with(feed).run()
            }
        }
        for (part, rest) in unkeyed where rest.count > 0 { try add(rest.keyless, of: rest.count, part: part) }
    }

    /// An incremental pass may bring the same ones again, and nothing but their words tells.
    private func add(_ keyless: [Problem], of total: Int, part: [UInt8]) throws {
        let first = keyless.isEmpty ? [Problem(code: "missing_key", message: "a record has no usable key")] : keyless
        let select = try connection.cached(
            "SELECT problem FROM _rejections WHERE feed = ? AND part = ? AND key IS NULL")
        select.bind(2, bytes: part)
        let known = Set(
            try select.with(feed).map { JSONLiteral.decode(Problem.self, from: $0.bytes(0).array)?.message })
        for (index, problem) in first.enumerated() where !known.contains(problem.message) {
            let count = index + 1 < first.count ? 1 : max(total - index, 1)
            try insert(problem, part: part, key: nil, depth: 0, count: count)
        }
    }

    private func storedDepths() throws -> [Key: Int] {
        let rows = try connection.cached("SELECT entity, key, depth FROM _rejections WHERE feed = ? AND key NOT NULL")
        let entries = try rows.with(feed).map { row in
            (Key(entity: model.entityIndex(named: row.bytes(0).string) ?? -1, bytes: row.bytes(1).array), row.int(2))
        }
        return Dictionary(entries) { first, _ in first }
    }

    private func insert(_ problem: Problem, part: [UInt8], key: [UInt8]?, depth: Int, count: Int) throws {
        let columns = "feed, depth, count, part, entity, key, problem"
        let insert = try connection.cached(
            "INSERT OR REPLACE INTO _rejections (\(columns)) VALUES (?, ?, ?, ?, ?, ?, ?)"
        )
        .with(feed, depth, count)
        insert.bind(4, bytes: part)
        insert.bind(5, problem.entity ?? "")
        if let key { insert.bind(6, bytes: key) } else { insert.bind(6, stored: .null) }
        insert.bind(7, bytes: try JSONLiteral(encoding: problem).bytes)
        try insert.run()
    }
}

extension Problem {
    /// Says which record it is about. `key` is encoded, and nil if the record has none.
    package mutating func name(key: ByteSlice?, of entity: Int, in model: Model) {
        self.entity = model.entities[entity].name
        self.key = key.map { .row([Value](encoded: $0).map(\.asNamed), in: model.keyColumns(of: entity)) }
    }

    /// The body of a rejected record in a spool.
    package var encoded: [UInt8] {
        var buffer = ByteBuffer()
        for text in [code, path ?? "", message] { text.withSlice { buffer.appendCounted($0) } }
        return buffer.slice.array
    }
}

extension SpoolReader.Record {
    /// Why it was rejected while it was mapped, if it was.
    fileprivate var fault: Problem? {
        guard kind == .rejected else { return nil }
        var reader = ByteReader(body)
        let (code, path, message) = (reader.counted().string, reader.counted().string, reader.counted().string)
        let unworded = "it is one of too many for each cause to be kept"
        return Problem(code: code, path: path.isEmpty ? nil : path, message: message.isEmpty ? unworded : message)
    }
}

extension Value {
    /// For a stand-in, the unique value by which the record named its row.
    fileprivate var asNamed: Value {
        guard let alias = standIn?.alias else { return self }
        return alias.withSlice { slice in
            var reader = ByteReader(slice)
            _ = (reader.byte(), reader.count())
            return Value(reader.value())
        }
    }
}
