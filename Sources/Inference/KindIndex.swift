import SyncdJSONStream

/// Finds one kind of object at all the places where it is nested, so that they make one entity.
struct KindIndex {
    private struct Kind {
        let name: String
        let id: String
        let objects: Set<String>
        let entity: EntityDraft
    }

    /// The objects that stand under each member name, by the name of the member around that one.
    private var places: [String: [String: [JSONLiteral]]] = [:]
    private var kinds: [Kind] = []

    init(_ documents: [JSONLiteral]) {
        for document in documents { add(document, under: "", in: "") }
    }

    private mutating func add(_ value: JSONLiteral, under name: String, in outer: String) {
        for element in value.elements ?? [] { add(element, under: name, in: outer) }
        guard let members = value.members else { return }
        places[name, default: [:]][outer, default: []].append(value)
        for member in members { add(member.value, under: member.name, in: name) }
    }

    /// These objects, and those elsewhere with the same member name, key and fields. It gives them only once, so a
    /// kind that holds itself does not gather itself again.
    mutating func gather(_ objects: Series, id: String) -> [JSONLiteral] {
        var all = objects
        for (_, values) in (places.removeValue(forKey: objects.names.last ?? "") ?? [:]).sorted(by: { $0.key < $1.key })
        {
            let theirs = Series(values, named: objects.names.last)
            let both = Series(cells: all.cells + theirs.cells)
            if theirs.idMember == id, theirs.likeness(to: objects) >= 0.8, both.agrees(on: id) {
                all.cells = both.cells
            }
        }
        var seen = Set<String>()
        return all.values.filter { seen.insert($0.description).inserted }
    }

    mutating func note(_ entity: EntityDraft, named name: String, id: String, madeOf objects: [JSONLiteral]) {
        kinds.append(Kind(name: name, id: id, objects: Set(objects.map(\.description)), entity: entity))
    }

    /// The entity that was made with these objects in view.
    func entity(for objects: Series, id: String) -> EntityDraft? {
        kinds.first { kind in
            kind.name == objects.names.last && kind.id == id
                && objects.values.allSatisfy { kind.objects.contains($0.description) }
        }?.entity
    }
}
