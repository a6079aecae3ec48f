import SyncdModel
import SyncdSQLite

/// `_histories`: from when to when each entity's history reaches.
struct HistorySpans {
    private struct Span {
        /// When it was switched on, if the entity had rows then.
        var started: Int64?
        var first: Int64?
        var latest: Int64?
        /// The end of the last version that was removed for its age.
        var pruned: Int64?
    }

    private let connection: Connection
    private let entityIDs: [Int]
    private let model: Model

    init(_ connection: Connection, entityIDs: [Int], model: Model) {
        self.connection = connection
        self.entityIDs = entityIDs
        self.model = model
    }

    /// The last time in the history of these entities, or of those that relationships join to them.
    func latest(around entities: [Int]) throws -> Int64? {
        entities.isEmpty ? nil : try spans(around: entities).compactMap(\.latest).max()
    }

    /// The earliest time at which the entity's rows are known. Nil while there is none.
    func beginning(of entity: Int, now: Int64) throws -> Int64? {
        guard let start = try span(of: entity).started ?? spans(around: [entity]).compactMap(\.first).min() else {
            return nil
        }
        return try max(start, horizon(of: entity, now: now) ?? start)
    }

    /// Versions that ended up to this time are gone, or may go at any refresh.
    func horizon(of entity: Int, now: Int64) throws -> Int64? {
        try [span(of: entity).pruned, model.entities[entity].history?.cutoff(at: now)].compactMap(\.self).max()
    }

    /// Gives whether the entity had no history yet.
    func add(_ entity: Int) throws -> Bool {
        try connection.cached("INSERT OR IGNORE INTO _histories (entity) VALUES (?)").with(entityIDs[entity]).run()
        return connection.changes > 0
    }

    func remove(_ entity: Int) throws {
        try connection.cached("DELETE FROM _histories WHERE entity = ?").with(entityIDs[entity]).run()
    }

    func noteVersions(of entity: Int, at time: Int64, isStart: Bool) throws {
        let sql = """
            UPDATE _histories SET first = coalesce(first, ?2), latest = ?2, started = coalesce(started, ?3)
            WHERE entity = ?1
            """
        try connection.cached(sql).with(entityIDs[entity], Int(time), isStart ? Int(time) : nil).run()
    }

    func notePruned(_ entity: Int, upTo time: Int64) throws {
        try connection.cached("UPDATE _histories SET pruned = max(coalesce(pruned, ?2), ?2) WHERE entity = ?1")
            .with(entityIDs[entity], Int(time)).run()
    }

    private func spans(around entities: [Int]) throws -> [Span] {
        try model.joined(to: entities).filter { model.entities[$0].history != nil }.map(span(of:))
    }

    private func span(of entity: Int) throws -> Span {
        let select = try connection.cached("SELECT started, first, latest, pruned FROM _histories WHERE entity = ?")
        let span = try select.with(entityIDs[entity]).first { row in
            func time(_ column: Int) -> Int64? { row.isNull(column) ? nil : row.integer(column) }
            return Span(started: time(0), first: time(1), latest: time(2), pruned: time(3))
        }
        return span ?? Span()
    }
}
