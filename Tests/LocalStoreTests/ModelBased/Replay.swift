import Foundation
import LocalStore
import Model
import Posix
import SQLite
import TestSupport
import Testing

struct Step: CustomStringConvertible {
    let feed: Int
    var records: [Record]
    var isComplete = true
    var fails = false

    var description: String {
        "f\(feed) \(fails ? "fails with" : isComplete ? "lists" : "adds") \(records.map(\.description).joined(separator: " "))"
    }
}

/// Takes the real store and the reference through a history, and compares them after each step.
final class Replay {
    private struct Mismatch: Error, CustomStringConvertible { let description: String }

    private let world: World
    private var reference: Reference
    private let store: Store
    private let reader: Connection
    private let layout: Layout
    private var contents: Contents = [:]

    init(_ world: World) throws {
        self.world = world
        reference = Reference(model: world.model)
        layout = Layout(world.model)
        (store, reader) = try Self.makeStore(for: world)
    }

    /// With `toTheEnd`, it goes on to compare with a cold load, and to empty the feeds.
    func complaint(about steps: [Step], toTheEnd: Bool = false) -> String? {
        do {
            for step in steps {
                try step.fails
                    ? fail(step.feed, step.records) : refresh(step.feed, step.records, isComplete: step.isComplete)
            }
            guard toTheEnd, world.isTame else { return nil }
            try checkAgainstColdLoad()
            for feed in world.feeds.indices { try refresh(feed, []) }
            try store.refresh("f0", [], model: world.model, now: 1 << 60)
            for table in ["_nodes", "_digests", "_waiting"] {
                try check(
                    reader.integer("SELECT count(*) FROM \(table)") == 0, "\(table) is not empty once all is forgotten")
            }
            return nil
        } catch {
            return "\(error)"
        }
    }

    private func fail(_ feed: Int, _ records: [Record]) throws {
        let spool = Spool(directory: "/tmp")
        for record in records { try record.write(to: spool, model: world.model) }
        spool.endPart(Part(coverage: .complete))
        let cancellation = Cancellation()
        cancellation.cancel()
        let result = try? store.merge(spool, basis: store.basis(for: "f\(feed)"), now: 1, cancellation: cancellation)
        // A refresh with nothing to write may finish before it looks.
        if result != nil { return try refresh(feed, records) }
        try check(Contents(reader, layout: layout) == contents, "a failed refresh changed the cache")
    }

    private func refresh(_ feed: Int, _ records: [Record], isComplete: Bool = true) throws {
        let version = try StoreView(reader).header().version
        let result = try store.refresh(
            "f\(feed)", records, model: world.model, coverage: isComplete ? .complete : .partial)
        reference.refresh(feed, records, isComplete: isComplete)
        let before = contents
        contents = try Contents(reader, layout: layout)
        let differences = contents.differences(from: Contents(reference.cache))
        try check(differences.isEmpty, differences.joined(separator: "; "))
        try check(contents.sidesAgree(in: world.model), "the two sides of a link differ")
        try check(!reader.cached("PRAGMA foreign_key_check").nextRow(), "a foreign key dangles")
        try check(result.held == reference.held(by: feed), "\(result.held) rows are reported as held")
        for (index, entity) in world.model.entities.enumerated() {
            let counts = result.entities[entity.name] ?? Counts()
            let (old, new) = (
                Set(before.keys.filter { $0.entity == index }), Set(contents.keys.filter { $0.entity == index })
            )
            let edited = old.intersection(new).count { before[$0]?.attributes != contents[$0]?.attributes }
            try check(
                counts.inserted == new.subtracting(old).count && counts.deleted == old.subtracting(new).count
                    && counts.updated >= edited,
                "\(entity.name) has the wrong \(counts)")
        }
        let logged = try changedKeys(since: version)
        let unlogged = Set(before.keys).union(contents.keys).filter {
            before[$0] != contents[$0] && !logged.contains($0)
        }
        try check(unlogged.isEmpty, "followers do not hear of \(unlogged.sorted())")
        let again = try store.refresh(
            "f\(feed)", records, model: world.model, coverage: isComplete ? .complete : .partial)
        try check(
            again.entities.isEmpty && Contents(reader, layout: layout) == contents, "the same records change something")
    }

    private func changedKeys(since version: Version) throws -> Set<Key> {
        let page = try #require(
            try StoreView(reader).changes(since: version, entities: nil, limit: 1000, layout: layout))
        return try Set(
            page.changes.map { change in
                switch change.operation {
                case .upsert(let rowid):
                    Key(
                        entity: change.entity,
                        id: Int(try reader.integer("SELECT id FROM e\(change.entity) WHERE rowid = \(rowid)") ?? -1))
                case .delete(let key, _): Key(entity: change.entity, id: Int(key[0].short) ?? -1)
                }
            })
    }

    private func checkAgainstColdLoad() throws {
        let (cold, connection) = try Self.makeStore(for: world)
        for feed in world.feeds.indices.reversed() {
            try cold.refresh("f\(feed)", world.records(of: world.feeds[feed]), model: world.model)
        }
        let differences = contents.differences(from: try Contents(connection, layout: layout))
        try check(differences.isEmpty, "unlike a cold load, \(differences.joined(separator: "; "))")
    }

    private func check(_ holds: Bool, _ complaint: @autoclosure () -> String) throws {
        if !holds { throw Mismatch(description: complaint()) }
    }

    private static func makeStore(for world: World) throws -> (Store, Connection) {
        let store = try Store(path: "file:/\(UUID())?vfs=memdb")
        try store.adopt(Store.Setup(model: world.model, feeds: world.feeds.indices.map { FeedPolicy(name: "f\($0)") }))
        return (store, try StoreView.open(path: store.path))
    }
}
