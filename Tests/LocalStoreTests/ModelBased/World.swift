import LocalStore
import Model
import TestSupport

/// A random model, a server's data that changes at random, and feeds that each publish a part of it.
struct World {
    struct Feed {
        enum Style { case omitted, reference, nested }

        let entity: Int
        /// By entity, then by relationship or attribute.
        let styles: [[Style]]
        let gives: [[Bool]]
        /// Whether deeply nested records come as stubs. If not, nesting has no cycles.
        let hasStubs: Bool
    }

    private struct Edge: Equatable {
        let entity: Int
        let index: Int
        let source: Int
        let target: Int
    }

    private static let ids = 0..<4

    private(set) var model = Model(entities: [])
    private(set) var feeds: [Feed] = []
    /// Whether the invariant applies: nothing is denied, and what is nested goes with its parent.
    let isTame: Bool
    var dice: SeededGenerator
    private var values: [Key: [Value]] = [:]
    /// Each link from both sides, in the order of the lists.
    private var edges: [Edge] = []

    init(seed: UInt64) {
        dice = SeededGenerator(seed: seed)
        isTame = seed % 2 == 0
        for index in 0..<Int.random(in: 1...3, using: &dice) {
            var attributes = (0..<3).map { Attribute(name: $0 == 0 ? "id" : "a\($0)", type: .integer) }
            if chance(0.3) { attributes[1].defaultValue = .integer(9) }
            attributes[2].isRequired = chance(0.2)
            model.entities.append(Entity(name: "e\(index)", key: [.attribute(0)], attributes: attributes))
        }
        for _ in 0..<Int.random(in: 1...3, using: &dice) { addRelationship() }
        for _ in 0..<Int.random(in: 1...3, using: &dice) { addFeed() }
        for _ in 0..<30 { mutate() }
    }

    var summary: String {
        let relationships = model.entities.flatMap { entity in
            entity.relationships.map {
                "\(entity.name).\($0.name) → \($0.isToMany ? "many" : "one") e\($0.target), inverse \($0.inverse.map { "r\($0)" } ?? "none"), "
                    + "\($0.deleteRule)\($0.isRequired ? ", required" : "")\($0.isOrdered ? ", ordered" : "")\($0.deletesOrphans ? ", orphans" : "")"
            }
        }
        return (relationships + model.entities.filter(\.attributes[2].isRequired).map { "\($0.name).a2 required" })
            .joined(separator: "\n")
    }

    mutating func chance(_ probability: Double) -> Bool { Double.random(in: 0..<1, using: &dice) < probability }

    /// Adds, removes or edits a row, or makes, moves or breaks a link.
    mutating func mutate() {
        let key = Key(
            entity: Int.random(in: model.entities.indices, using: &dice), id: Int.random(in: Self.ids, using: &dice))
        let relationships = model.entities[key.entity].relationships
        if chance(0.15) {
            values[key] = nil
        } else if values[key] == nil || relationships.isEmpty || chance(0.25) {
            values[key] = [
                .null, chance(0.2) ? .null : .integer(.random(in: 0...2, using: &dice)),
                .integer(.random(in: 0...1, using: &dice)),
            ]
        } else {
            let index = Int.random(in: relationships.indices, using: &dice)
            let edge = Edge(
                entity: key.entity, index: index, source: key.id, target: Int.random(in: Self.ids, using: &dice))
            if edges.contains(edge), chance(0.7) { unlink(edge) } else { link(edge) }
        }
    }

    func records(of feed: Feed) -> [Record] {
        Self.ids.compactMap { record(Key(entity: feed.entity, id: $0), feed: feed, depth: 0) }
    }

    private func record(_ key: Key, feed: Feed, depth: Int) -> Record? {
        guard let values = values[key] else { return nil }
        let entity = model.entities[key.entity]
        let isStub = feed.hasStubs && depth == 2
        var record = Record(key: key)
        for index in 1...2 where feed.gives[key.entity][index] && (!isStub || entity.attributes[index].isRequired) {
            record.attributes[index] = values[index]
        }
        for (index, style) in feed.styles[key.entity].enumerated() where style != .omitted {
            let relationship = entity.relationships[index]
            guard !isStub || relationship.isRequired else { continue }
            var targets = edges.filter { ($0.entity, $0.index, $0.source) == (key.entity, index, key.id) }.map(\.target)
            // A required link is never null, so it names a row that no feed will send.
            if targets.isEmpty, relationship.isRequired { targets = [100 + key.id] }
            record.links[index] = targets.map { id in
                let child =
                    style == .nested && !isStub
                    ? self.record(Key(entity: relationship.target, id: id), feed: feed, depth: depth + 1) : nil
                return child.map(Record.Target.nested) ?? .reference(id)
            }
        }
        return record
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
        unlink(edge)
        let both = [edge, reverse(edge)].compactMap(\.self)
        for side in both where !model.entities[side.entity].relationships[side.index].isToMany {
            for rival in edges where (rival.entity, rival.index, rival.source) == (side.entity, side.index, side.source)
            { unlink(rival) }
        }
        for side in both where !edges.contains(side) {
            edges.insert(side, at: Int.random(in: 0...edges.count, using: &dice))
        }
    }

    private mutating func addRelationship() {
        let (from, to) = (
            Int.random(in: model.entities.indices, using: &dice), Int.random(in: model.entities.indices, using: &dice)
        )
        let index = addEnd(from: from, to: to)
        if from == to, chance(0.3) {
            model.entities[from].relationships[index].inverse = index
        } else if chance(0.8) {
            let back = addEnd(from: to, to: from)
            model.entities[from].relationships[index].inverse = back
            model.entities[to].relationships[back].inverse = index
            let rule = model.entities[from].relationships[index].deleteRule
            if !model.entities[to].relationships[back].isToMany, rule == .cascade || rule == .deny, chance(0.4) {
                model.entities[to].relationships[back].isRequired = true
            }
        }
    }

    private mutating func addEnd(from: Int, to: Int) -> Int {
        let rules: [DeleteRule] =
            isTame ? [.nullify, .cascade] : [.nullify, .nullify, .cascade, .cascade, .deny, .noAction]
        let index = model.entities[from].relationships.count
        var end = Relationship(
            name: "r\(index)", target: to, isToMany: chance(0.55),
            deleteRule: rules.randomElement(using: &dice) ?? .nullify)
        end.isOrdered = end.isToMany && chance(0.4)
        end.deletesOrphans = chance(0.3)
        model.entities[from].relationships.append(end)
        return index
    }

    private mutating func addFeed() {
        let hasStubs = chance(0.5)
        var styles: [[Feed.Style]] = []
        var gives: [[Bool]] = []
        for (index, entity) in model.entities.enumerated() {
            gives.append([false, chance(0.7), chance(0.8)])
            styles.append(
                entity.relationships.map { end in
                    let mayNest =
                        (hasStubs || end.target > index)
                        && (!isTame || end.deleteRule == .cascade || end.deletesOrphans)
                    return chance(0.25) ? .omitted : mayNest && chance(0.7) ? .nested : .reference
                })
        }
        feeds.append(
            Feed(
                entity: Int.random(in: model.entities.indices, using: &dice), styles: styles, gives: gives,
                hasStubs: hasStubs))
    }
}
