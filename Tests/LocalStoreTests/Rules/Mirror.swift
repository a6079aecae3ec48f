import SyncEngine
import SyncdBytes
import SyncdConfiguration
import SyncdLocalStore
import SyncdModel
import SyncdSQLite
import SyncdTestSupport

/// A real store that is fed documents, with no fetching.
final class Mirror {
    /// One list of a refresh: a plain feed's, or one parent's.
    struct Pass {
        var pages: [String]
        var coverage = Part.Coverage.complete
    }

    let directory: TemporaryDirectory
    let store: Store
    private(set) var configuration: Configuration
    /// In microseconds.
    var now: Int64 = 1_750_000_000_000_000

    init(_ yaml: String, copying file: String? = nil) throws {
        directory = try TemporaryDirectory()
        configuration = try Configuration.parse(Array(yaml.utf8), path: directory.path + "/syncd.yaml")
        if let file { try directory.copy(file, to: "cache.db") }
        store = try Store(path: configuration.storePath)
        try store.adopt(configuration.setup)
    }

    @discardableResult
    func configure(_ yaml: String, allowLoss: Bool = false) throws -> Migration {
        let next = try Configuration.parse(Array(yaml.utf8), path: configuration.path)
        let migration = try store.adopt(next.setup, allowLoss: allowLoss)
        configuration = next
        return migration
    }

    /// In the documents, `'` stands for `"`.
    @discardableResult
    func refresh(_ feed: String, _ pages: String..., coverage: Part.Coverage = .complete) throws -> MergeResult {
        try refresh(feed) { _ in Pass(pages: pages, coverage: coverage) }
    }

    @discardableResult
    func refresh(_ name: String, passes: (Parent?) -> Pass) throws -> MergeResult {
        guard let feed = configuration.feeds.first(where: { $0.name == name }) else {
            throw Failure(.store, "no feed \(name)")
        }
        let basis = try store.basis(for: name)
        let spool = Spool(directory: directory.path)
        let mapper = PageMapper(feed: feed, model: configuration.model, now: now, wanted: [], cancellation: nil)
        for parent in try parents(of: feed) {
            let pass = passes(parent)
            for text in pass.pages {
                var page = Page(body: ArraySource(text.utf8.map { $0 == 39 ? 34 : $0 }))
                page.parent = parent
                spool.beginPage()
                _ = try mapper.map(page, into: spool)
            }
            spool.endPart(Part(id: parent?.key ?? [], coverage: pass.coverage, checkpoint: Checkpoint(validators: [1])))
        }
        return try store.merge(spool, basis: basis, now: now)
    }

    /// The validators of each of the feed's parts.
    func validators(of name: String) throws -> [[UInt8]] {
        try configuration.feeds.filter { $0.name == name }.flatMap { feed in
            let ids = try parents(of: feed).map { $0?.key ?? [] }
            return try store.survey(feed.policy, model: configuration.model) { survey in
                try ids.compactMap(survey.part).map { try survey.checkpoint(of: $0).validators }
            }
        }
    }

    /// A plain feed has the single nil.
    private func parents(of feed: Feed) throws -> [Parent?] {
        guard let entity = feed.forEach?.entity else { return [nil] }
        var parents: [Parent?] = []
        let columns = Set(configuration.model.columns(of: entity).indices)
        try store.survey(feed.policy, model: configuration.model) { survey in
            try survey.forEachParent(reading: columns) { parent, _ in parents.append(parent) }
        }
        return parents
    }

    @discardableResult
    func delete(_ entity: String, where condition: String) throws -> [String: Counts] {
        try store.delete(from: entity, now: now) { connection, _ in
            let rows = try connection.prepare("SELECT rowid FROM \(entity) WHERE \(condition)")
            var ids: [Int64] = []
            while try rows.nextRow() { ids.append(rows.integer(0)) }
            return ids
        }
    }

    func view() throws -> StoreView { StoreView(try StoreView.open(path: store.path)) }

    /// The rows, sorted, as in "1:a 2:-", where `-` is null.
    func rows(_ sql: String) throws -> String {
        let connection = try StoreView.open(path: store.path)
        let statement = try connection.prepare(sql.contains(" ") ? sql : "SELECT * FROM \(sql)")
        var rows: [String] = []
        while try statement.nextRow() {
            rows.append(
                (0..<statement.columnCount).map { statement.isNull($0) ? "-" : statement.bytes($0).string }.joined(
                    separator: ":"))
        }
        withExtendedLifetime(connection) {}
        return rows.sorted().joined(separator: " ")
    }

    func why(_ entity: Int, _ key: Value) throws -> String {
        try view().explain(entity: entity, key: [key], layout: Layout(configuration.model)).joined(separator: "\n")
    }
}

func failure(of body: () throws -> Void) -> Failure? {
    do { try body() } catch { return error as? Failure }
    return nil
}
