/// Things to look at, each waiting at most once. The order depends only on the order of the additions.
struct Worklist<Item: Hashable> {
    private(set) var items: [Item] = []
    private var members: Set<Item> = []

    var isEmpty: Bool { items.isEmpty }

    func contains(_ item: Item) -> Bool { members.contains(item) }

    mutating func add(_ item: Item) {
        if members.insert(item).inserted { items.append(item) }
    }

    mutating func add(contentsOf more: some Sequence<Item>) {
        for item in more { add(item) }
    }

    mutating func drain() -> [Item] {
        defer { self = Worklist() }
        return items
    }
}
