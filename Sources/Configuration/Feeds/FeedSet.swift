import SyncEngine
import SyncdLocalStore
import SyncdModel

/// Reads all feeds, and then checks how those with `for_each` depend on the others.
struct FeedSet {
    static let limit = 1000

    private let model: Model
    private var feeds: [Feed] = []
    /// For each feed, where its `for_each` is written.
    private var forEachNodes: [Node?] = []

    static func read(_ node: Node, catalog: Catalog, directory: Directory) -> [Feed] {
        guard let entries = node.entries("a mapping from names to feeds") else { return [] }
        guard entries.count <= limit else { return node.refuse("there may be at most \(limit) feeds") ?? [] }
        var set = FeedSet(model: catalog.model)
        let stock = MapBuilder.Stock()
        for entry in entries {
            if entry.keyNode.line("a feed with a name") != nil,
                entry.key.hasPrefix("-") || entry.key.utf8.count > Namespace.lengthLimit
            {
                entry.reportKey("a feed's name cannot start with `-` or be longer than \(Namespace.lengthLimit) bytes")
            }
            let directory = entry.keyPlace.file?.directory ?? directory
            guard let section = Section<FeedKey>(entry, "a mapping with `url` and `entity`"),
                let feed = FeedReader(section: section, catalog: catalog, directory: directory).feed(stock: stock)
            else { continue }
            set.feeds.append(feed)
            set.forEachNodes.append(section[.forEach])
        }
        set.checkCycles()
        // After an error, the feed that fills a parent may be one that could not be read.
        if node.log.count == 0, set.feeds.contains(where: { $0.forEach != nil }) {
            // A feed stores no record of an entity that it only links to.
            let sent = set.feeds.map { $0.mapping.reach(in: catalog.model) { $0.creates != false }.entities }
            set.checkParents(sent: sent)
            set.fillParentURLs(sent: sent)
        }
        guard node.log.count == 0 else { return [] }
        let fingerprints = Fingerprints(of: catalog.model)
        return set.feeds.map { feed in
            var feed = feed
            feed.policy.fingerprint = fingerprints.of(feed)
            feed.policy.versionMaps = fingerprints.versionMaps(of: feed)
            feed.policy.hasKeysByValue = feed.mapping.maps.contains { map in
                catalog.model.entities[map.entity].key.contains {
                    if case .relationship(let index) = $0 { map.relationships[index]?.by != nil } else { false }
                }
            }
            return feed
        }
    }

    /// A feed may list its own parent entity, to add details. A longer circle would have no feed that can run first.
    private func checkCycles() {
        var children: [Int: [Int]] = [:]
        for (feed, node) in zip(feeds, forEachNodes) {
            guard let parent = feed.forEach?.entity else { continue }
            let listed = feed.mapping.loads.map { feed.mapping.maps[$0.map].entity }.filter { $0 != parent }
            children[parent, default: []] += listed
            guard let cycle = cycle(from: parent, following: { children[$0] ?? [] }) else { continue }
            node?.report(
                "the feeds with `for_each` wait for each other in a circle "
                    + "(\(cycle.map { model.entities[$0].name }.joined(separator: " → ")))")
            children[parent]?.removeLast(listed.count)
        }
    }

    /// Finds the feeds that could never have a parent. `sent` is what each feed can send.
    private func checkParents(sent: [Set<Int>]) {
        var children: [Int?: Set<Int>] = [:]
        for (feed, entities) in zip(feeds, sent) { children[feed.forEach?.entity, default: []].formUnion(entities) }
        let filled = reachable(from: Array(children[nil] ?? [])) { Array(children[$0] ?? []) }
        for (feed, node) in zip(feeds, forEachNodes) {
            guard let parent = feed.forEach?.entity, filled[parent] == nil else { continue }
            node?.report("no other feed fills `\(model.entities[parent].name)` first, so there would be no requests")
        }
    }

    /// A feed whose URL starts with a link takes the origins of the feeds that fill its parent, through other such feeds.
    private mutating func fillParentURLs(sent: [Set<Int>]) {
        var linkedFrom: [Int: Set<Int>] = [:]
        var direct: [(url: String, entities: Set<Int>)] = []
        var links: [Int: [Int]] = [:]
        for (index, feed) in feeds.enumerated() {
            if feed.request.location.template.leading != nil, let parent = feed.forEach?.entity {
                links[parent, default: []].append(index)
                for entity in sent[index] { linkedFrom[entity, default: []].insert(parent) }
            } else if case .http(let url) = feed.request.location {
                direct.append((url.description, sent[index]))
            }
        }
        for (parent, indexes) in links {
            let sources = Set(reachable(from: [parent]) { Array(linkedFrom[$0] ?? []) }.keys)
            let urls = direct.filter { !$0.entities.isDisjoint(with: sources) }.map(\.url).withoutRepeats()
            for index in indexes { feeds[index].forEach?.parentURLs = urls }
        }
    }
}
