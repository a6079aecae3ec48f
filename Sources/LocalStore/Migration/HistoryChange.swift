import SyncdModel
import SyncdSQLite

/// Takes the tables of history from one model to another. `Chronicle` then starts the histories that are new.
struct HistoryChange {
    private let connection: Connection
    private let match: ModelMatch
    private let oldCatalog: Catalog
    private let now: Int64

    private var old: Shape { match.old }
    private var new: Shape { match.new }

    init(_ connection: Connection, match: ModelMatch, oldCatalog: Catalog, now: Int64) {
        self.connection = connection
        self.match = match
        self.oldCatalog = oldCatalog
        self.now = now
    }

    /// Gives what was lost, in words.
    func apply() throws -> [String] { try lossesOfShorterDurations() + carryLinks() + carryRows() }

    /// The entity that goes on with a former one's history.
    private func heir(of source: Int) -> EntityShape? {
        match.entities.firstIndex(of: source).map { new.entities[$0] }.flatMap {
            $0.definition.history == nil ? nil : $0
        }
    }

    private func lossesOfShorterDurations() throws -> [String] {
        try old.entitiesWithHistory.compactMap { source in
            let former = source.definition.history?.cutoff(at: now) ?? .min
            guard let cutoff = heir(of: source.index)?.definition.history?.cutoff(at: now), cutoff > former else {
                return nil
            }
            var count = try RowHistory(connection, of: source, in: old).count(endedIn: former..<cutoff)
            for end in old.endsWithHistory(of: source.index) {
                count += try LinkHistory(connection, of: end, in: oldCatalog).count(endedIn: former..<cutoff)
            }
            return count == 0 ? nil : "\(counted(count, "version")) from the history of \(source.name), for their age"
        }
    }

    private func carryRows() throws -> [String] {
        var losses: [String] = []
        var moved: [(source: EntityShape, entity: EntityShape)] = []
        func setAside(_ kind: String, _ source: EntityShape) -> String { quoted("_former-\(kind):\(source.index)") }
        for source in old.entitiesWithHistory {
            let names = old.layout.history(source.index)
            guard let entity = heir(of: source.index) else {
                let count = try count(names.versions)
                if count > 0 { losses.append("the history of \(source.name) (\(counted(count, "version")))") }
                try connection.execute("DROP TABLE \(names.versions); DROP TABLE \(names.ends)")
                try HistorySpans(connection, entityIDs: oldCatalog.entityIDs, model: old.model).remove(source.index)
                continue
            }
            guard match.needsRewrite(entity) else { continue }
            try rename(names.versions, to: setAside("history", source))
            try rename(names.ends, to: setAside("ended", source))
            moved.append((source, entity))
        }
        for (source, entity) in moved {
            try connection.execute(new.versionTable(of: entity).sql)
            try rename(setAside("ended", source), to: new.layout.history(entity.index).ends)
            losses += try VersionRewrite(connection, entity, from: source, match: match)
                .run(reading: setAside("history", source))
            try connection.execute("DROP TABLE \(setAside("history", source))")
        }
        for entity in new.entitiesWithHistory where !moved.contains(where: { $0.entity === entity }) {
            guard match.entities[entity.index].flatMap({ old.model.entities[$0].history }) == nil else { continue }
            try connection.execute("\(new.versionTable(of: entity).sql); \(new.endTable(of: entity).sql)")
        }
        return losses
    }

    private func carryLinks() throws -> [String] {
        var unclaimed = old.endsWithHistory
        var made: [(end: End, source: End?, isTurned: Bool)] = []
        for end in new.endsWithHistory {
            let (source, isTurned) = predecessor(of: end, among: unclaimed) ?? (nil, false)
            unclaimed.removeAll { $0 === source }
            if let source, !isTurned, old.linkVersionTable(of: source) == new.linkVersionTable(of: end) { continue }
            made.append((end, source, isTurned))
        }
        var losses: [String] = []
        for source in unclaimed {
            let table = old.linkVersionTable(of: source)
            let count = try count("\(table.name) WHERE _to IS NOT NULL")
            // Otherwise it is told as the loss of an entity's history.
            if count > 0, heir(of: source.entity) != nil, heir(of: source.target) != nil {
                let name = "\(old.entities[source.entity].name).\(source.name)"
                losses.append("\(counted(count, "former link")) from the history of \(name)")
            }
            try connection.execute(table.drop)
        }
        func setAside(_ source: End) -> String { quoted("_former-link-history:\(source.id)") }
        for case (_, let source?, _) in made {
            try rename(old.linkVersionTable(of: source).name, to: setAside(source))
        }
        for (end, source, isTurned) in made {
            let table = new.linkVersionTable(of: end)
            try connection.execute(table.sql)
            guard let source else { continue }
            let columns = isTurned ? "b, a, _from, _to, place_b, place_a" : "*"
            try connection.execute(
                "INSERT INTO \(table.name) SELECT \(columns) FROM \(setAside(source)); DROP TABLE \(setAside(source))")
        }
        return losses
    }

    /// Side 0 of the former relationship whose versions `end` goes on with, and whether that was its other side.
    private func predecessor(of end: End, among candidates: [End]) -> (End?, isTurned: Bool)? {
        for side in [end, new.inverse(of: end)].compactMap(\.self) {
            guard let source = match.source(of: side), source.isPairwise == side.isPairwise,
                source.isMirrored == side.isMirrored,
                let first = candidates.first(where: { $0.links.table == source.links.table })
            else { continue }
            return (first, source.links.side != side.links.side)
        }
        return nil
    }

    private func rename(_ table: String, to name: String) throws {
        try connection.execute("ALTER TABLE \(table) RENAME TO \(name)")
    }

    private func count(_ rows: String) throws -> Int {
        Int(try connection.integer("SELECT count(*) FROM \(rows)") ?? 0)
    }
}
