import SyncdLocalStore
import SyncdModel
import SyncdTestSupport

extension SeededGenerator {
    mutating func chance(_ probability: Double) -> Bool { Double.random(in: 0..<1, using: &self) < probability }

    mutating func pick(_ range: Range<Int>) -> Int { Int.random(in: range, using: &self) }
}

/// A random model, and feeds that each publish a part of it.
struct Design: CustomStringConvertible {
    enum Theme: CaseIterable {
        /// Records nest each other in cycles, and come as stubs.
        case graph
        /// `unique` values move between rows, and clash.
        case unique
        /// Rows have a `version`, and feeds fall behind.
        case version
        /// Both of those.
        case mixed

        var hasClashes: Bool { self == .unique || self == .mixed }
        var hasVersions: Bool { self == .version || self == .mixed }
    }

    struct Feed {
        enum Style { case omitted, reference, by, nested }

        let entity: Int
        /// The entity of its `for_each`.
        let parent: Int?
        let recurses: Bool
        /// Whether deeply nested records come as stubs. If not, nesting has no cycles.
        let hasStubs: Bool
        let onReject: FeedPolicy.OnReject
        /// By entity: the attributes that it gives, and how it gives each relationship.
        let gives: [[Int]]
        var styles: [[Style]]
    }

    let theme: Theme
    /// Whether the invariant applies: nothing is denied, and what is nested goes with its parent.
    let isTame: Bool
    /// Whether new rows go in with the indexes dropped, the key's included.
    let loadsInBulk: Bool
    private(set) var model = Model(entities: [])
    private(set) var feeds: [Feed] = []

    init(_ theme: Theme, dice: inout SeededGenerator) {
        self.theme = theme
        isTame = dice.chance(0.5)
        loadsInBulk = dice.chance(0.05)
        for _ in 0...dice.pick(0..<3) { addEntity(dice: &dice) }
        for _ in 0...dice.pick(0..<3) { addRelationship(mayRequire: true, dice: &dice) }
        for _ in 0...dice.pick(0..<3) { addFeed(parent: nil, dice: &dice) }
        if dice.chance(0.35) { addFeed(parent: feeds[0].entity, dice: &dice) }
        addStyles(dice: &dice)
        // A copy of the dice, so that keeping history changes nothing else about a seed.
        var coin = dice
        guard coin.chance(0.15) else { return }
        for index in model.entities.indices { model.entities[index].history = KeptHistory() }
    }

    var setup: Store.Setup {
        let policies = feeds.enumerated().map { index, feed in
            var policy = FeedPolicy(name: "f\(index)")
            (policy.entities, policy.parentEntity) = (Set(model.entities.indices), feed.parent)
            (policy.onReject, policy.recurses) = (feed.onReject, feed.recurses)
            return policy
        }
        var setup = Store.Setup(model: model, feeds: policies)
        setup.alwaysLoadsInBulk = loadsInBulk
        return setup
    }

    var description: String {
        let entities = model.entities.enumerated().flatMap { index, entity in
            let needs = entity.attributes[Slot.maybeRequired].isRequired ? ", a2 required" : ""
            return ["e\(index) \(entity.name): key \(entity.key.map(entity.name))\(needs)"]
                + entity.relationships.map { end in
                    let options = ["required": end.isRequired, "ordered": end.isOrdered, "orphans": end.deletesOrphans]
                    return "  \(end.name) → \(end.isToMany ? "many" : "one") e\(end.target), "
                        + "inverse \(end.inverse.map { "r\($0)" } ?? "none"), \(end.deleteRule) "
                        + options.filter(\.value).keys.sorted().joined(separator: " ")
                }
        }
        let feeds = feeds.enumerated().map { index, feed in
            let parent = feed.parent.map { ", for_each e\($0)" } ?? ""
            return "f\(index): \(feed.onReject)\(parent)\(feed.recurses ? ", recurse" : "")"
        }
        return (entities + [feeds.joined(separator: "; ")]).joined(separator: "\n")
    }

    /// Adds or renames something, which loses nothing and leaves every index as it is.
    mutating func evolve(dice: inout SeededGenerator) {
        let index = dice.pick(model.entities.indices)
        var entity = model.entities[index]
        func rename(_ name: inout String, _ originals: inout [String]) { (name, originals) = ("z" + name, [name]) }
        switch dice.pick(0..<5) {
        case 0:
            addRelationship(mayRequire: false, dice: &dice)
            return addStyles(dice: &dice)
        case 1: entity.attributes.append(Attribute(name: "a\(entity.attributes.count)", type: .integer))
        case 2: rename(&entity.name, &entity.originalNames)
        case 3 where !entity.relationships.isEmpty:
            let place = dice.pick(entity.relationships.indices)
            var end = entity.relationships[place]
            rename(&end.name, &end.originalNames)
            entity.relationships[place] = end
        default:
            let place = dice.pick(entity.attributes.indices)
            var attribute = entity.attributes[place]
            rename(&attribute.name, &attribute.originalNames)
            entity.attributes[place] = attribute
        }
        model.entities[index] = entity
    }

    private mutating func addEntity(dice: inout SeededGenerator) {
        let index = model.entities.count
        let attributes = (0...Slot.secondID).map { Attribute(name: "a\($0)", type: .integer) }
        var entity = Entity(name: "e\(index)", key: [.attribute(Slot.id)], attributes: attributes)
        if dice.chance(0.3) { entity.attributes[Slot.optional].defaultValue = .integer(9) }
        entity.attributes[Slot.maybeRequired].isRequired = dice.chance(0.2)
        if theme.hasClashes || dice.chance(0.4) { entity.unique = [[.attribute(Slot.unique)]] }
        if theme.hasVersions { entity.version = Slot.version }
        model.entities.append(entity)

        func parent(isAlone: Bool = false) -> Field {
            let target = dice.pick(0..<index)
            let own = addEnd(from: index, to: target, isToMany: false, dice: &dice)
            if dice.chance(0.8) {
                let back = addEnd(from: target, to: index, isToMany: !isAlone, dice: &dice)
                model.entities[index].relationships[own].inverse = back
                model.entities[target].relationships[back].inverse = own
            }
            return .relationship(own)
        }
        let key: [Field] =
            switch dice.pick(0..<8) {
            case 0: [.attribute(Slot.id), .attribute(Slot.secondID)]
            case 1...2 where index > 0: [parent(), .attribute(Slot.id)]
            case 3 where index > 0: dice.chance(0.5) ? [parent(), parent()] : [parent(isAlone: true)]
            default: entity.key
            }
        model.entities[index].key = key
    }

    private mutating func addRelationship(mayRequire: Bool, dice: inout SeededGenerator) {
        let (from, to) = (dice.pick(model.entities.indices), dice.pick(model.entities.indices))
        let index = addEnd(from: from, to: to, isToMany: dice.chance(0.55), dice: &dice)
        if from == to, dice.chance(0.3) {
            model.entities[from].relationships[index].inverse = index
        } else if dice.chance(0.8) {
            let back = addEnd(from: to, to: from, isToMany: dice.chance(0.55), dice: &dice)
            model.entities[from].relationships[index].inverse = back
            model.entities[to].relationships[back].inverse = index
            let rule = model.entities[from].relationships[index].deleteRule
            if mayRequire, !model.entities[to].relationships[back].isToMany, rule == .cascade || rule == .deny {
                model.entities[to].relationships[back].isRequired = dice.chance(0.4)
            }
        }
    }

    private mutating func addEnd(from: Int, to: Int, isToMany: Bool, dice: inout SeededGenerator) -> Int {
        let rules: [DeleteRule] = [.nullify, .cascade] + (isTame ? [] : [.nullify, .cascade, .deny, .noAction])
        let index = model.entities[from].relationships.count
        var end = Relationship(
            name: "r\(index)", target: to, isToMany: isToMany, deleteRule: rules[dice.pick(rules.indices)])
        end.isOrdered = isToMany && dice.chance(0.4)
        end.deletesOrphans = dice.chance(0.3)
        model.entities[from].relationships.append(end)
        return index
    }

    private mutating func addFeed(parent: Int?, dice: inout SeededGenerator) {
        let gives = model.entities.map { entity in
            let givesUnique = !entity.unique.isEmpty && (!theme.hasClashes || dice.chance(0.85))
            let choices = [dice.chance(0.7), dice.chance(0.8), givesUnique, theme.hasVersions]
            return zip(Slot.given, choices).filter(\.1).map(\.0)
        }
        feeds.append(
            Feed(
                entity: dice.pick(model.entities.indices), parent: parent, recurses: parent != nil && dice.chance(0.4),
                hasStubs: theme == .graph && dice.chance(0.6),
                onReject: theme.hasClashes && dice.chance(0.3) ? .clear : .skip, gives: gives,
                styles: model.entities.map { _ in [] }))
    }

    /// For the relationships that have none yet.
    private mutating func addStyles(dice: inout SeededGenerator) {
        for feed in feeds.indices {
            for (index, entity) in model.entities.enumerated() {
                for (place, end) in entity.relationships.enumerated().dropFirst(feeds[feed].styles[index].count) {
                    let isKey = entity.key.contains(.relationship(place))
                    let mayNest =
                        (feeds[feed].hasStubs || end.target > index)
                        && (!isTame || end.deleteRule == .cascade || end.deletesOrphans)
                    let style: Feed.Style =
                        if !isKey, dice.chance(0.25) { .omitted } else if mayNest, dice.chance(0.7) {
                            .nested
                        } else if !isKey, !model.entities[end.target].unique.isEmpty, dice.chance(0.6) { .by } else {
                            .reference
                        }
                    feeds[feed].styles[index].append(style)
                }
            }
        }
    }
}
