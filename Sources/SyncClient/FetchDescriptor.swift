import FoundationEssentials

/// Which rows to fetch, in what order, and with which relationships.
public struct FetchDescriptor<Model: CachedModel>: Sendable {
    /// Runs in the daemon. Nil takes every row.
    public var predicate: Predicate<Model>?
    /// Ties, and all rows when this is empty, come in key order.
    public var sortBy: [Sort<Model>]
    /// The relationships to load in the same request, and so from the same state of the cache.
    public var prefetching: [Prefetch<Model>]
    /// The most rows to give.
    public var fetchLimit: Int?
    /// How many rows to skip.
    public var fetchOffset: Int?
    /// Gives the rows, and those that are prefetched, as they were then. Each of their entities needs `keep_history`.
    public var at: Date?

    public init(predicate: Predicate<Model>? = nil, sortBy: [Sort<Model>] = [], prefetching: [Prefetch<Model>] = []) {
        self.predicate = predicate
        self.sortBy = sortBy
        self.prefetching = prefetching
    }

    func page() throws(CacheError) -> (limit: Int?, offset: Int?) {
        for case (let name, let value?) in [("fetchLimit", fetchLimit), ("fetchOffset", fetchOffset)] where value < 0 {
            throw .untranslatable(expression: "\(name) = \(value)", reason: "it is negative")
        }
        return (fetchLimit, fetchOffset)
    }
}

/// An order by an attribute of the row (`\.year`) or of one of its to-ones (`\.studio?.name`).
/// Nil is less than any value, and text and enums go by their bytes.
public struct Sort<Model: CachedModel>: Sendable {
    let keyPath: any PartialKeyPath<Model> & Sendable
    let order: SortOrder

    public init<Value>(_ keyPath: any KeyPath<Model, Value> & Sendable, order: SortOrder = .forward) {
        self.keyPath = keyPath
        self.order = order
    }
}

/// A relationship to load, and those to load for its rows in turn: `Prefetch(\.films, [Prefetch(\.studio)])`.
public struct Prefetch<Model: CachedModel>: Sendable {
    let tree: PrefetchTree

    public init<Value: RelatedValue>(
        _ keyPath: any KeyPath<Model, Value> & Sendable, _ nested: [Prefetch<Value.RelatedModel>] = []
    ) {
        tree = PrefetchTree(keyPath: keyPath, nested: nested.map(\.tree))
    }
}

struct PrefetchTree: Sendable {
    let keyPath: any AnyKeyPath & Sendable
    let nested: [PrefetchTree]
}
