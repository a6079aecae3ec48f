import SyncdModel
import SyncdSQLite

/// Gives a transaction its time, and writes the stamps and the versions that follow from its difference.
struct Chronicle {
    enum Occasion {
        /// A refresh or a batch delete.
        case change
        /// A document of the past, for a feed that fills these entities.
        case past(Int64, entities: Set<Int>)
        /// The entities whose rows may differ from their versions though the difference does not name them.
        case migration(reshaped: Set<Int>)
    }

    /// From so many rows on, an empty history is filled without its indexes, which are then sorted.
    static let bulkRows = 1000

    let connection: Connection
    let catalog: Catalog
    let now: Int64
    let occasion: Occasion

    private var shape: Shape { catalog.shape }
    private var spans: HistorySpans { HistorySpans(connection, entityIDs: catalog.entityIDs, model: shape.model) }

    /// Gives the time of the transaction. The difference is asked for only where stamps or history need it.
    func record(_ differenceOf: (Set<Int>) throws -> Difference) throws -> Int64 {
        var asked = (time: now, entities: Set<Int>())
        if case .past(let time, let entities) = occasion { asked = (time, shape.model.joined(to: entities)) }
        let wanted = shape.entities.filter { $0.definition.history != nil || !$0.stamps.isEmpty }
        guard !wanted.isEmpty else { return asked.time }

        var difference = try differenceOf(Set(wanted.map(\.index)))
        var starting: Set<Int> = []
        if case .migration(let reshaped) = occasion {
            for entity in wanted where entity.definition.history != nil {
                if try spans.add(entity.index) { starting.insert(entity.index) }
                guard starting.contains(entity.index) || reshaped.contains(entity.index) else { continue }
                difference.entities[entity.index, default: .init()].updated = try nodes(
                    of: entity.index, in: 0..<difference.firstFreshNode)
            }
        }
        guard case .past = occasion else { return try write(difference, notBefore: now, starting: starting) }
        // Rows of unrelated entities can expire in any refresh, and their histories stay in the present.
        var unrelated = difference
        unrelated.entities = difference.entities.filter { !asked.entities.contains($0.key) }
        difference.entities = difference.entities.filter { asked.entities.contains($0.key) }
        _ = try write(unrelated, notBefore: now, starting: [])
        return try write(difference, notBefore: asked.time, starting: [])
    }

    private func write(_ difference: Difference, notBefore earliest: Int64, starting: Set<Int>) throws -> Int64 {
        let changed = difference.entities.sorted { $0.key < $1.key }
        let kept = changed.filter { shape.entities[$0.key].definition.history != nil }
        let time = try max(earliest, spans.latest(around: kept.map(\.key)).map { $0 + 1 } ?? earliest)
        for (entity, rows) in changed {
            try stamp(rows, of: shape.entities[entity], from: difference.firstFreshNode, at: time)
        }
        for (entity, rows) in kept {
            let history = RowHistory(connection, of: shape.entities[entity], in: shape)
            let hasWritten =
                try starting.contains(entity)
                ? history.begin(from: 0, count: rows.updated.count + rows.insertedCount, at: time)
                : history.record(rows, firstFreshNode: difference.firstFreshNode, at: time)
            if hasWritten { try spans.noteVersions(of: entity, at: time, isStart: starting.contains(entity)) }
        }
        for end in shape.endsWithHistory {
            guard try recordLinks(of: end, difference, at: time) else { continue }
            try spans.noteVersions(of: end.entity, at: time, isStart: false)
        }
        for (entity, _) in kept { try prune(shape.entities[entity]) }
        return time
    }

    private func stamp(_ rows: Difference.Rows, of entity: EntityShape, from firstFresh: Int, at time: Int64) throws {
        func update(_ stamps: [Int], where condition: String, _ nodes: [Int]) throws {
            guard !stamps.isEmpty, !nodes.isEmpty else { return }
            let assignments = stamps.map { "\(quoted(entity.definition.attributes[$0].name)) = ?2" }
            let statement = try connection.cached(
                "UPDATE \(shape.layout.table(entity.index)) SET \(assignments.joined(separator: ",")) WHERE \(condition)"
            )
            statement.bind(2, Timestamp.format(time))
            for node in nodes { try statement.with(node).run() }
        }
        try update(entity.stamps, where: "rowid >= ?1", [firstFresh])
        try update(entity.stamps, where: "rowid = ?1", rows.returned)
        // A migration counts a row as updated when only its columns have other names.
        if case .migration = occasion { return }
        let updated = entity.stamps.filter { entity.definition.attributes[$0].stamp == .updated }
        try update(updated, where: "rowid = ?1", rows.updated)
    }

    private func recordLinks(of end: End, _ difference: Difference, at time: Int64) throws -> Bool {
        let sides = [end.entity, end.target].map { (entity: $0, rows: difference.entities[$0] ?? Difference.Rows()) }
        let count = sides.reduce(0) { $0 + $1.rows.insertedCount + $1.rows.updated.count + $1.rows.deleted.count }
        guard count > 0 else { return false }
        let history = LinkHistory(connection, of: end, in: catalog)
        if count >= Self.bulkRows, try history.isEmpty() { return try history.beginAll(at: time) }
        let changed = try sides.map { entity, rows in
            var found = try nodes(of: entity, in: difference.firstFreshNode..<Int.max)
            found += rows.returned
            found += rows.updated
            return found + rows.deleted.map(\.node)
        }
        return try history.revise(around: changed, at: time)
    }

    private func prune(_ entity: EntityShape) throws {
        guard let cutoff = entity.definition.history?.cutoff(at: now) else { return }
        var ends = [try RowHistory(connection, of: entity, in: shape).prune(before: cutoff)]
        for end in shape.endsWithHistory(of: entity.index) {
            ends.append(try LinkHistory(connection, of: end, in: catalog).prune(before: cutoff))
        }
        if let last = ends.compactMap(\.self).max() { try spans.notePruned(entity.index, upTo: last) }
    }

    private func nodes(of entity: Int, in range: Range<Int>) throws -> [Int] {
        try connection.cached("SELECT rowid FROM \(shape.layout.table(entity)) WHERE rowid >= ? AND rowid < ?")
            .with(range.lowerBound, range.upperBound).map { $0.int(0) }
    }
}
