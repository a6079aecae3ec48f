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

    mutating func pop() -> Item? {
        guard let item = items.popLast() else { return nil }
        members.remove(item)
        return item
    }

    mutating func drain() -> [Item] {
        defer { self = Worklist() }
        return items
    }
}

/// Of `suspects` and what hangs on them, those that nothing outside that region supports.
/// Counting supporters would not do: rows that are nested in each other must go together.
func unsupported<Item: Hashable>(
    among suspects: [Item], isAtRisk: (Item) throws -> Bool, dependents: (Item) throws -> [Item],
    supporters: (Item) throws -> [Item], supports: (Item) throws -> Bool
) throws -> [Item] {
    var visited: Set<Item> = []
    var region = Worklist<Item>()
    var stack = suspects
    while let item = stack.popLast() {
        guard visited.insert(item).inserted, try isAtRisk(item) else { continue }
        region.add(item)
        stack += try dependents(item)
    }
    stack = try region.items.filter { item in
        try supporters(item).contains { try !region.contains($0) && supports($0) }
    }
    var supported = Set(stack)
    while let item = stack.popLast() {
        for next in try dependents(item) where region.contains(next) && supported.insert(next).inserted {
            stack.append(next)
        }
    }
    return region.items.filter { !supported.contains($0) }
}
