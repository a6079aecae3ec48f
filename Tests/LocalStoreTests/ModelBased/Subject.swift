import Foundation
import SyncdModel
import SyncdPosix
import SyncdSQLite
import Testing

@testable import SyncdLocalStore

/// A real store in memory, driven and read in the terms of the generated histories.
final class Subject {
    let store: Store
    let reader: Connection
    private(set) var design: Design

    private var model: Model { design.model }

    init(_ design: Design) throws {
        self.design = design
        store = try Store(path: "file:/\(UUID())?vfs=memdb")
        try store.adopt(design.setup)
        reader = try StoreView.open(path: store.path)
    }

    func contents() throws -> Contents { try Contents(reader, layout: Layout(model)) }

    func version() throws -> Version { try StoreView(reader).header().version }

    func hasDenied() throws -> Bool {
        try design.feeds.indices.contains { try store.standing(of: "f\($0)").denied > 0 }
    }

    /// The lists that a refresh of the feed asks for.
    func lists(of feed: Int) throws -> [Int] {
        guard let entity = design.feeds[feed].parent else { return [0] }
        var lists: [Int] = []
        try store.survey(design.setup.feeds[feed], model: model) { survey in
            try survey.forEachParent(reading: []) { parent, _ in
                lists.append(model.key(of: entity, values: .init(encoded: parent.key)).id)
            }
        }
        return lists
    }

    @discardableResult
    func refresh(_ refresh: Refresh, lists: [Int]? = nil, now: Int64 = 1) throws -> MergeResult {
        let basis = try store.basis(for: "f\(refresh.feed)")
        let spool = Spool(directory: "/tmp")
        for list in try lists ?? self.lists(of: refresh.feed) {
            let id = design.feeds[refresh.feed].parent.map { model.values(of: Key(entity: $0, id: list)).encoded } ?? []
            let records = refresh.records.filter { $0.list == list }
            let tag = refresh.isConditional ? Array("\(records.map(\.description).sorted())".utf8) : []
            let isUnchanged = try refresh.isConditional && validators(of: id, feed: refresh.feed) == tag
            spool.beginPage()
            for record in records where !isUnchanged { try record.write(to: spool, model: model) }
            spool.endPart(
                Part(
                    id: id, coverage: refresh.isComplete && !isUnchanged ? .complete : .partial,
                    checkpoint: Checkpoint(validators: tag)))
        }
        let cancellation = Cancellation()
        if refresh.fails { cancellation.cancel() }
        return try store.merge(spool, basis: basis, now: now, cancellation: cancellation)
    }

    private func validators(of part: [UInt8], feed: Int) throws -> [UInt8]? {
        try store.survey(design.setup.feeds[feed], model: model) { try $0.part(part).map($0.checkpoint)?.validators }
    }

    /// Nil if it is denied.
    @discardableResult
    func delete(_ entity: Int, ids: Set<Int>) throws -> [String: Counts]? {
        let rowids = try reader.keys(of: entity, in: model).filter { ids.contains($0.value.id) }.keys.sorted()
        do {
            return try store.delete(from: model.entities[entity].name, now: 1) { _, _ in rowids }
        } catch let failure as Failure where failure.code == .denied {
            return nil
        }
    }

    /// Gives whether the feeds are fetched anew.
    func migrate(to design: Design) throws -> Bool {
        self.design = design
        return try store.adopt(design.setup).steps.contains { $0.hasPrefix("fetch") }
    }

    /// The rows that followers hear of, each with whether they are told that it is there.
    func changes(since version: Version) throws -> [Key: Bool] {
        let page = try StoreView(reader).changes(since: version, entities: nil, limit: 1000, layout: Layout(model))
        let keys = try model.entities.indices.map { try reader.keys(of: $0, in: model) }
        var heard: [Key: Bool] = [:]
        for change in try #require(page).changes {
            switch change.operation {
            case .upsert(let rowid): heard[try #require(keys[change.entity][rowid])] = true
            case .delete(let key, _): heard[model.key(of: change.entity, values: key)] = false
            }
        }
        return heard
    }

    /// The tables that still hold something about rows.
    func bookkeeping() throws -> [String] {
        let tables = try reader.cached("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB '_links:*'")
        var names = ["_nodes", "_digests", "_waiting", "_listings"]
        while try tables.nextRow() { names.append(tables.bytes(0).string) }
        return try names.filter { try reader.integer("SELECT count(*) FROM \"\($0)\"") != 0 }
    }
}
