import SyncdModel
import SyncdTestSupport

/// A server's data, which changes at random, and the records that its feeds make of it.
struct World {
    private struct Edge: Equatable {
        let entity: Int
        let index: Int
        let source: Int
        let target: Int
    }

    static let ids = 0..<4

    var design: Design
    var dice: SeededGenerator
    private var values: [Key: [Int: Value]] = [:]
    /// Those that have moved from where they began.
    private var uniqueValues: [Key: Value] = [:]
    /// Each link from both sides, in the order of the lists.
    private var edges: [Edge] = []
    /// The rows that each parent of a `for_each` lists, besides the one with its own number.
    private var extras: [Int: Set<Int>] = [:]
    private var clock: Int64 = 0

    private var model: Model { design.model }

    init(_ theme: Design.Theme, seed: UInt64) {
        dice = SeededGenerator(seed: seed)
        design = Design(theme, dice: &dice)
        for _ in 0..<30 { mutate() }
    }

    /// Whether no two rows have the same, and every feed gives them.
    var hasSoundUniqueValues: Bool {
        model.entities.indices.filter { !model.entities[$0].unique.isEmpty }.allSatisfy { entity in
            Set(Self.ids.map { uniqueValue(Key(entity: entity, id: $0)) }).count == Self.ids.count
                && design.feeds.allSatisfy { $0.gives[entity].contains(Slot.unique) }
        }
    }

    /// Adds, removes or edits a row, or makes, moves or breaks a link.
    mutating func mutate() {
        let key = Key(entity: dice.pick(model.entities.indices), id: dice.pick(Self.ids))
        let relationships = model.entities[key.entity].relationships
        clock += 1
        if dice.chance(0.1) { extras[key.id, default: []].formSymmetricDifference([dice.pick(Self.ids)]) }
        if design.theme.hasClashes, dice.chance(0.25) { moveUniqueValue(to: key) }
        if dice.chance(0.15) {
            values[key] = nil
        } else if values[key] == nil || relationships.isEmpty || dice.chance(0.25) {
            values[key] = [
                Slot.optional: dice.chance(0.2) ? .null : .integer(Int64(dice.pick(0..<3))),
                Slot.maybeRequired: .integer(Int64(dice.pick(0..<2))), Slot.version: .integer(clock),
            ]
        } else {
            let edge = Edge(
                entity: key.entity, index: dice.pick(relationships.indices), source: key.id,
                target: dice.pick(Self.ids))
            if edges.contains(edge), dice.chance(0.7) { unlink(edge) } else { link(edge) }
        }
    }

    /// For a `for_each`, the lists of every row that could be a parent.
    func records(of index: Int) -> [Record] {
        let feed = design.feeds[index]
        return (feed.parent == nil ? 0..<1 : Self.ids).flatMap { list in
            let ids = feed.parent == nil ? Array(Self.ids) : extras[list, default: []].union([list]).sorted()
            return ids.compactMap { id in
                var record = record(Key(entity: feed.entity, id: id), feed: feed, depth: 0)
                record?.list = list
                return record
            }
        }
    }

    private func record(_ key: Key, feed: Design.Feed, depth: Int) -> Record? {
        guard let values = values[key] else { return nil }
        let entity = model.entities[key.entity]
        let isStub = feed.hasStubs && depth == 2
        var record = Record(key: key)
        for index in feed.gives[key.entity]
        where !isStub || entity.attributes[index].isRequired || index == Slot.unique || index == Slot.version {
            record.attributes[index] = index == Slot.unique ? uniqueValue(key) : values[index]
        }
        for (index, style) in feed.styles[key.entity].enumerated() where style != .omitted {
            let relationship = entity.relationships[index]
            let keyTarget = model.keyTarget(of: key, index)
            guard !isStub || relationship.isRequired || keyTarget != nil else { continue }
            var targets = edges.filter { ($0.entity, $0.index, $0.source) == (key.entity, index, key.id) }.map(\.target)
            if let keyTarget { targets = [keyTarget] }
            // A required link is never null, so it names a row that no feed will send.
            if targets.isEmpty, relationship.isRequired { targets = [100 + key.id] }
            record.links[index] = targets.map { id in
                let other = Key(entity: relationship.target, id: id)
                if style == .by { return .by(id, value: uniqueValue(other)) }
                let child = style == .nested && !isStub ? self.record(other, feed: feed, depth: depth + 1) : nil
                return child.map(Record.Target.nested) ?? .reference(id)
            }
        }
        return record
    }

    private func uniqueValue(_ key: Key) -> Value { uniqueValues[key] ?? .integer(Int64(10 + key.id)) }

    /// A row that has the value mostly takes the other's in exchange.
    private mutating func moveUniqueValue(to key: Key) {
        let value = Value.integer(Int64(dice.pick(10..<16)))
        for other in Self.ids.map({ Key(entity: key.entity, id: $0) })
        where uniqueValue(other) == value && dice.chance(0.85) {
            uniqueValues[other] = uniqueValue(key)
        }
        uniqueValues[key] = value
    }

    private func reverse(_ edge: Edge) -> Edge? {
        let relationship = model.entities[edge.entity].relationships[edge.index]
        return relationship.inverse.map {
            Edge(entity: relationship.target, index: $0, source: edge.target, target: edge.source)
        }
    }

    private mutating func unlink(_ edge: Edge) {
        let both = [edge, reverse(edge)]
        edges.removeAll(where: both.contains)
    }

    private mutating func link(_ edge: Edge) {
        let both = [edge, reverse(edge)].compactMap(\.self)
        for side in both {
            let fixed = model.keyTarget(of: Key(entity: side.entity, id: side.source), side.index)
            if let fixed, fixed != side.target {
                return link(Edge(entity: side.entity, index: side.index, source: side.source, target: fixed))
            }
        }
        unlink(edge)
        for side in both where !model.entities[side.entity].relationships[side.index].isToMany {
            for rival in edges where (rival.entity, rival.index, rival.source) == (side.entity, side.index, side.source)
            { unlink(rival) }
        }
        for side in both where !edges.contains(side) { edges.insert(side, at: dice.pick(0..<edges.count + 1)) }
    }
}
