import SyncEngine
import SyncdLocalStore
import SyncdModel

/// Reads one feed.
struct FeedReader {
    let section: Section<FeedKey>
    let catalog: Catalog
    let directory: Directory

    /// Nil where an error leaves no feed to speak of.
    func feed(stock: MapBuilder.Stock) -> Feed? {
        let parts = PartsReader(section: section, catalog: catalog)
        let parent = parts.parent
        let reader = RequestReader(
            { FeedKey(rawValue: $0.rawValue).flatMap { section[$0] } }, parent: parent, directory: directory)
        let request = request(with: reader)
        var builder = MapBuilder(catalog: catalog, parent: parent, stock: stock)
        let mapping = mapping(with: &builder)
        let reach = mapping.reach(in: catalog.model, limit: MapBuilder.fieldLimit)
        if reach.fields > MapBuilder.fieldLimit, section.node.log.count == 0 {
            section.node.reportKey(
                "this feed's maps have more than \(MapBuilder.fieldLimit) fields, with those left out")
        }

        var policy = policy()
        policy.entities = reach.entities
        policy.parentLookups = reader.templates.lookups
        var feed = Feed(policy: policy, request: request, mapping: mapping)
        parts.read(into: &feed, templates: reader.templates)
        feed.every = section[.every]?.duration() ?? feed.every
        PagingReader(section: section, catalog: catalog, templates: reader.templates).read(into: &feed)
        feed.responses = section[.responses].map { responses($0, for: request) } ?? []
        warnOfIdleSettings(in: feed)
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
        var mapping = builder.finish(loads: loads)
        readFormat(into: &mapping)
        mapping.error = section[.error]?.pathTest()
        mapping.deleted = section[.deleted]?.pathTest(from: .record)
        mapping.nullIsEmpty = section[.nullIsEmpty]?.boolean() ?? false
        mapping.absentIsEmpty = section[.absentIsEmpty]?.boolean() ?? false
        return mapping
    }

    private func load(entity node: Node?, options: (LoadKey) -> Node?, with builder: inout MapBuilder) -> Load? {
        let records = options(.records)?.path() ?? Path()
        let isColumns = options(.columns)?.boolean() ?? false
        let conditions = options(.where)?.pathConditions(from: .record) ?? []
        guard let node, let entity = catalog.entity(named: node) else { return nil }
        var load = Load(map: builder.add(options(.map), of: entity, at: node), records: records)
        load.conditions = conditions
        load.isColumns = isColumns
        return load
    }
}
