import SyncEngine
import SyncdLocalStore
import SyncdModel

/// Reads one feed.
struct FeedReader {
    let section: Section<FeedKey>
    let catalog: Catalog
    let directory: Directory

    /// Nil where an error leaves no feed to speak of. `budget` is what remains of `MapBuilder.fieldLimit`.
    func feed(budget: inout Int) -> Feed? {
        let forEach = section[.forEach].flatMap(forEach)
        let parent = section[.forEach].map { _ in ParentRow(entity: forEach?.entity, catalog: catalog) }
        let request = request(under: parent)
        var builder = MapBuilder(catalog: catalog, parent: parent, budget: budget)
        let mapping = mapping(with: &builder)
        budget = builder.budget

        var policy = policy()
        policy.entities = Set(mapping.maps.map(\.entity))
        policy.parentEntity = forEach?.entity
        var feed = Feed(policy: policy, request: request, mapping: mapping)
        feed.forEach = forEach
        feed.every = section[.every]?.duration() ?? feed.every
        feed.pagination = section[.paginate].flatMap { pagination($0, for: request) } ?? feed.pagination
        feed.incremental = section[.incremental].flatMap { incremental($0, for: feed) }
        return mapping.loads.isEmpty ? nil : feed
    }

    private func policy() -> FeedPolicy {
        var policy = FeedPolicy(name: section.node.key)
        policy.prunes = section[.prune]?.boolean() ?? policy.prunes
        policy.keepsMissing = section[.missing]?.choice(of: MissingRule.self) == .keep
        policy.onReject = section[.onReject]?.choice() ?? policy.onReject
        policy.maxShrink = section[.maxShrink]?.fraction() ?? policy.maxShrink
        if let wait = section[.shrinkWait] {
            policy.shrinkWait = wait.scalar == "never" ? nil : wait.duration(allowingZero: true)
        }
        return policy
    }

    private func mapping(with builder: inout MapBuilder) -> Mapping {
        var loads: [Load] = []
        if let list = section[.load] {
            section.forbid(
                [.entity, .records, .where, .map, .columns], "does not go beside `load`. Move it into an item")
            if list.items.isEmpty { list.report("`load` needs at least one item") }
            for item in list.items {
                guard let item = Section<LoadKey>(item, "a list of mappings, each with an `entity`") else { continue }
                if let load = load(entity: item.require(.entity, "NAME"), options: { item[$0] }, with: &builder) {
                    loads.append(load)
                }
            }
        } else {
            let options: (LoadKey) -> Node? = { FeedKey(rawValue: $0.rawValue).flatMap { section[$0] } }
            if let load = load(entity: section.require(.entity, "NAME"), options: options, with: &builder) {
                loads = [load]
            }
        }
        var mapping = Mapping(loads: loads, maps: builder.finish())
        mapping.format = section[.format]?.choice()
        mapping.encoding = section[.encoding]?.parsed(
            as: "`utf-8` or `latin1` (UTF-16 needs no setting)", Mapping.Encoding.init(named:))
        mapping.error = section[.error]?.path()
        mapping.deleted = section[.deleted]?.path(from: .record)
        mapping.nullIsEmpty = section[.nullIsEmpty]?.boolean() ?? false
        return mapping
    }

    private func load(entity node: Node?, options: (LoadKey) -> Node?, with builder: inout MapBuilder) -> Load? {
        let records = options(.records)?.path() ?? Path()
        let isColumns = options(.columns)?.boolean() ?? false
        let conditions: [Load.Condition] = (options(.where)?.conditions() ?? []).compactMap { condition in
            guard let path = condition.subject.path(from: .record) else { return nil }
            return Load.Condition(
                path: path, values: condition.values.flatMap(\.spellings), isNegated: condition.isNegated)
        }
        guard let node, let entity = catalog.entity(named: node) else { return nil }
        var load = Load(map: builder.add(options(.map), of: entity, at: node), records: records)
        load.conditions = conditions
        load.isColumns = isColumns
        return load
    }

    private func forEach(_ node: Node) -> ForEach? {
        guard node.isMapping else { return catalog.entity(named: node).map(ForEach.init) }
        guard let section = Section<ForEachKey>(node, "an entity") else { return nil }
        let conditions = section[.where]?.conditions() ?? []
        guard var forEach = section.require(.entity, "NAME").flatMap(catalog.entity).map(ForEach.init) else {
            return nil
        }
        let row = ParentRow(entity: forEach.entity, catalog: catalog)
        forEach.conditions = conditions.compactMap { condition in
            guard let column = row.column(named: condition.subject.key, at: condition.subject) else { return nil }
            let values = condition.values.compactMap { $0.value(for: row.columns[column].attribute) }
            return ForEach.Condition(column: column, values: values, isNegated: condition.isNegated)
        }
        return forEach
    }
}

/// The row that a feed with `for_each` makes a request for.
struct ParentRow {
    let columns: [Column]
    /// Nil if an error has left the columns unknown.
    private let entityName: String?
    private let doubtful: Set<Field>

    init(entity: Int?, catalog: Catalog) {
        columns = entity.map { catalog.model.columns(of: $0) } ?? []
        doubtful = entity.map { catalog.sources[$0].doubtful } ?? []
        entityName = entity.flatMap { catalog.knowsColumns(of: $0) ? catalog.model.entities[$0].name : nil }
    }

    func column(named name: String, at node: Node) -> Int? {
        guard let entityName else { return nil }
        if let index = columns.firstIndex(where: { $0.name == name }) {
            return doubtful.contains(columns[index].field) ? nil : index
        }
        return node.refuse(
            "`\(entityName)`, the entity of `for_each`, has no column \(cited(name)). "
                + advice(for: name, among: columns.map(\.name)))
    }
}
