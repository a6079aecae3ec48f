struct Refresh {
    let feed: Int
    var records: [Record]
    var isComplete = true
    var fails = false
    /// Whether a list that the store has validators for comes as a 304.
    var isConditional = false
}

enum Step: CustomStringConvertible {
    case refresh(Refresh)
    case delete(entity: Int, ids: Set<Int>)
    case migrate(Design)

    var description: String {
        switch self {
        case .refresh(let refresh):
            let verb = refresh.fails ? "fails with" : refresh.isComplete ? "lists" : "adds"
            let records = refresh.records.map { ($0.list == 0 ? "" : "\($0.list):") + $0.description }
            return "f\(refresh.feed) \(verb)\(refresh.isConditional ? " or 304" : "") \(records.joined(separator: " "))"
        case .delete(let entity, let ids): return "delete e\(entity) \(ids.sorted())"
        case .migrate(let design): return "migrate to\n\(design)"
        }
    }
}

/// What happens to one store.
struct History: CustomStringConvertible {
    let design: Design
    private(set) var steps: [Step] = []
    /// The server as the steps leave it.
    private(set) var world: World

    /// It ends with every feed up to date, so that they agree.
    init(_ theme: Design.Theme, seed: UInt64) {
        world = World(theme, seed: seed)
        design = world.design
        var worlds: [World] = []
        for _ in 0..<12 {
            for _ in 0..<world.dice.pick(0..<6) { world.mutate() }
            worlds.append(world)
            let lags = theme.hasVersions && world.dice.chance(0.4)
            addRefresh(from: lags ? worlds[world.dice.pick(worlds.indices)] : world)
            if world.dice.chance(0.1) {
                let ids = Set((0..<2).map { _ in world.dice.pick(World.ids) })
                steps.append(.delete(entity: world.dice.pick(design.model.entities.indices), ids: ids))
            }
            if world.dice.chance(0.1) {
                world.design.evolve(dice: &world.dice)
                steps.append(.migrate(world.design))
            }
        }
        steps += design.feeds.indices.map { .refresh(Refresh(feed: $0, records: world.records(of: $0))) }
    }

    var description: String { ([design.description] + steps.map(\.description)).joined(separator: "\n") }

    /// Leaves out each step and each record without which it still `fails`.
    mutating func shorten(while fails: (History) throws -> Bool) throws {
        func attempt(_ change: (inout [Step]) -> Void) throws {
            var shorter = self
            change(&shorter.steps)
            if try fails(shorter) { self = shorter }
        }
        for index in steps.indices.reversed() {
            // Later records may need the model that it brings.
            if case .migrate = steps[index], index < steps.count - 1 { continue }
            try attempt { $0.remove(at: index) }
        }
        for index in steps.indices {
            guard case .refresh(let whole) = steps[index] else { continue }
            for place in whole.records.indices.reversed() {
                guard case .refresh(var refresh) = steps[index] else { continue }
                refresh.records.remove(at: place)
                try attempt { $0[index] = .refresh(refresh) }
            }
        }
    }

    private mutating func addRefresh(from source: World) {
        let feed = world.dice.pick(design.feeds.indices)
        var refresh = Refresh(feed: feed, records: source.records(of: feed), fails: world.dice.chance(0.1))
        refresh.records.shuffle(using: &world.dice)
        // Where a stub and a full record meet, the store cannot tell which of them an absent page had.
        if !design.feeds[feed].hasStubs, world.dice.chance(0.4) {
            refresh.isComplete = world.dice.chance(0.4)
            if !refresh.isComplete { refresh.records = Array(refresh.records.prefix(2)) }
            for index in refresh.records.indices where world.dice.chance(0.3) {
                refresh.records[index].kind = world.dice.chance(0.5) ? .rejected : .tombstone
            }
        } else {
            refresh.isConditional = !design.feeds[feed].hasStubs || design.feeds[feed].parent == nil
        }
        steps.append(.refresh(refresh))
    }
}
