import LocalStore
import Model
import SyncEngine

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
        var budget = MapBuilder.fieldLimit
        for entry in entries {
            if entry.keyNode.line("a feed with a name") != nil,
                entry.key.hasPrefix("-") || entry.key.utf8.count > Namespace.lengthLimit
            {
                entry.reportKey("a feed's name cannot start with `-` or be longer than \(Namespace.lengthLimit) bytes")
            }
            guard let section = Section<FeedKey>(entry, "a mapping with `url` and `entity`"),
                let feed = FeedReader(section: section, catalog: catalog, directory: directory).feed(budget: &budget)
            else { continue }
            set.feeds.append(feed)
            set.forEachNodes.append(section[.forEach])
        }
        // A feed that could not be read may be the one that fills a parent.
        if set.feeds.count == entries.count, set.feeds.contains(where: { $0.forEach != nil }), set.checkCycles() {
            set.findParents(reporting: node.log.count == 0)
        }
        guard node.log.count == 0 else { return [] }
        let fingerprints = Fingerprints(of: catalog.model)
        return set.feeds.map { feed in
            var feed = feed
            feed.policy.fingerprint = fingerprints.of(feed)
            return feed
        }
    }

    /// A feed may list its own parent entity, to add details. A longer circle would have no feed that can run first.
    private func checkCycles() -> Bool {
        var children: [Int: [Int]] = [:]
        var isSound = true
        for (feed, node) in zip(feeds, forEachNodes) {
            guard let parent = feed.forEach?.entity else { continue }
            let listed = feed.mapping.loads.map { feed.mapping.maps[$0.map].entity }.filter { $0 != parent }
            children[parent, default: []] += listed
            guard let cycle = cycle(from: parent, following: { children[$0] ?? [] }) else { continue }
            node?.report(
                "the feeds with `for_each` wait for each other in a circle "
                    + "(\(cycle.map { model.entities[$0].name }.joined(separator: " → ")))")
            children[parent]?.removeLast(listed.count)
            isSound = false
        }
        return isSound
    }

    /// Fills `parentURLs`, and finds the feeds that could never have a parent.
    private mutating func findParents(reporting: Bool) {
        var senders: [Int: [Int]] = [:]
        for (index, feed) in feeds.enumerated() {
            for entity in feed.mapping.sentEntities { senders[entity, default: []].append(index) }
        }
        func parents(of index: Int) -> [Int] {
            feeds[index].forEach.flatMap { senders[$0.entity] }?.filter { $0 != index } ?? []
        }

        for index in feeds.indices {
            guard let entity = feeds[index].forEach?.entity else { continue }
            // A feed whose URL is only a link has the origins of its own parents.
            let sources = reachable(from: parents(of: index)) {
                feeds[$0].request.location.isLink ? parents(of: $0) : []
            }
            let urls: [String] = sources.keys.sorted().compactMap {
                let location = feeds[$0].request.location
                return if case .http(let url) = location, !location.isLink { url } else { nil }
            }
            feeds[index].forEach?.parentURLs = urls.withoutRepeats()
            let ancestors = reachable(from: [index], following: parents)
            if reporting, !ancestors.keys.contains(where: { feeds[$0].forEach == nil }) {
                forEachNodes[index]?.report(
                    "no other feed fills `\(model.entities[entity].name)` first, so this one would have nothing to request"
                )
            }
        }
    }
}

extension Mapping {
    /// The entities that it can store records of, and not only link to.
    fileprivate var sentEntities: Set<Int> {
        let sending = reachable(from: loads.map(\.map)) { map in
            maps[map].relationships.compactMap { $0?.creates == false ? nil : $0?.nested }
        }
        return Set(sending.keys.map { maps[$0].entity })
    }
}
