import SyncEngine

/// An entity as it will be written, and the `map` that fills it.
final class EntityDraft {
    let name: String
    var key: [String] = []
    var keyDoubt: String?
    /// The columns of the key, after which a to-one's columns are named.
    var keyColumns: [String] = []
    var comment: String?
    var names = NamePool()
    /// Of its records. A field of such a name reads that member unless the map says otherwise.
    var memberNames: Set<String> = []
    var relationships: [YAMLText.Entry] = []
    var map: [YAMLText.Entry] = []
    private var attributes: [YAMLText.Entry] = []

    init(name: String) { self.name = name }

    var entry: YAMLText.Entry {
        let key = YAMLText.Entry(
            "key", key.count == 1 ? .text(key[0]) : .list(key.map(YAMLText.text)), comment: keyDoubt.map(Self.unsure))
        let parts = [key, .init("attributes", .block(attributes)), .init("relationships", .block(relationships))]
        return YAMLText.Entry(name, .block(relationships.isEmpty ? parts.dropLast() : parts), comment: comment)
    }

    /// How every guess that may be wrong is marked, so that a search finds them all.
    static func unsure(_ doubt: String) -> String { "Unsure: \(doubt)" }

    func addAttribute(_ name: String, _ guess: TypeGuess, at path: Path) {
        attributes.append(.init(name, guess.type.rawValue, comment: guess.doubt.map(Self.unsure)))
        addSource(of: name, path: path, options: guess.format.map { [.init("format", $0)] } ?? [])
    }

    /// Adds to the map, unless the field reads the member of its own name in the usual way.
    func addSource(of name: String, path: Path, options: [YAMLText.Entry] = [], nested: [YAMLText.Entry] = []) {
        let place = path == Path(member: name) ? [] : [YAMLText.Entry("path", path.description)]
        if !nested.isEmpty {
            map.append(.init(name, .block(place + options + [.init("map", .block(nested))])))
        } else if !options.isEmpty {
            map.append(.init(name, .flow(place + options)))
        } else if let place = place.first {
            map.append(.init(name, place.value))
        }
    }

    func addRelationship(_ name: String, to target: EntityDraft, isToMany: Bool, _ options: [YAMLText.Entry] = []) {
        let many = isToMany ? [YAMLText.Entry("many", .word("true"))] : []
        relationships.append(.init(name, .flow([.init("to", target.name)] + many + options)))
    }

    /// Adds the far end of a relationship, which no member states.
    func addInverse(_ name: String, to target: EntityDraft, isToMany: Bool) {
        addRelationship(name, to: target, isToMany: isToMany)
        if memberNames.contains(name) { map.append(.init(name, .word("null"))) }
    }

    /// A to-one brings columns, and a to-many a view among the tables, whose names must be free too.
    func claimRelationship(_ wishes: [String], to target: EntityDraft, isToMany: Bool, tables: inout NamePool) -> String
    {
        guard isToMany else {
            return names.claim(wishes + [wishes[0] + "_ref"]) { name in target.keyColumns.map { "\(name)_\($0)" } }
        }
        while true {
            let chosen = names.claim(wishes)
            if tables.reserve("\(name)_\(chosen)") { return chosen }
        }
    }
}
