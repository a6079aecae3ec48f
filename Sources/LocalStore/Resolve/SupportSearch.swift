/// Looks for a chain from an item up to a root. Counting supporters would not do, as rows that are nested in each other
/// must go together. The search stops at the first chain, so a row that many share costs no more than any other.
///
/// It is good for as long as the roots and supporters stay the same, but for those that it has found unsupported.
struct SupportSearch<Item: Hashable> {
    private let isRoot: (Item) throws -> Bool
    private let supporters: (Item) throws -> Region.Stream<Item>
    private var supported: Set<Item> = []

    init(isRoot: @escaping (Item) throws -> Bool, supporters: @escaping (Item) throws -> Region.Stream<Item>) {
        self.isRoot = isRoot
        self.supporters = supporters
    }

    /// Empty if there is a chain. Otherwise the item and all that is above it.
    mutating func unsupported(from start: Item) throws -> [Item] {
        if try isRoot(start) || supported.contains(start) { return [] }
        var path = [(item: start, next: try supporters(start))]
        var visited = Worklist<Item>()
        while let last = path.last {
            guard let item = try last.next() else {
                path.removeLast()
                continue
            }
            if try isRoot(item) || supported.contains(item) {
                for step in path { supported.insert(step.item) }
                return []
            }
            guard item != start, !visited.contains(item) else { continue }
            visited.add(item)
            path.append((item, try supporters(item)))
        }
        return [start] + visited.items
    }
}
