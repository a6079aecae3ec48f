import SyncEngine
import SyncdJSONStream
import SyncdModel

/// Models JSON:API documents: an entity for each type of resource, and references for their relationships.
struct ResourceModeler {
    private struct Kind {
        let type: String
        let resources: Series
        let entity: EntityDraft
    }

    /// A relationship as the resources of one kind state it.
    private struct Reference {
        let source: Int
        let name: String
        let linkage: Series
        /// Nil if the document has no entity for it, or it leads to several.
        let target: Int?
    }

    private static let kindLimit = 50

    private let data: Series
    private let included: Series
    private var kinds: [Kind] = []

    init?(_ documents: [JSONLiteral]) {
        let all = Series(documents)
        (data, included) = (all.member("data").spread, all.member("included").spread)
        let resources = data.values + included.values
        guard !data.cells.isEmpty, resources.allSatisfy({ $0["type"]?.isString == true && $0["id"]?.keyText != nil }),
            resources.contains(where: { $0["attributes"]?.members != nil || $0["relationships"]?.members != nil }),
            Set(resources.map { $0["type"]?.scalarText }).count <= Self.kindLimit
        else { return nil }
    }

    mutating func loads(with modeler: inout Modeler) -> [LoadDraft] {
        let resources = data.values + included.values
        for type in Self.types(of: Series(resources)) {
            let own = resources.filter { $0["type"] == .string(type) }
            let input = Modeler.Input(records: own, name: type, id: "id", omitted: ["type", "relationships"])
            kinds.append(Kind(type: type, resources: Series(own), entity: modeler.entity(from: input)))
        }
        addRelationships(tables: &modeler.tables)
        // `included` may be absent, which only a wildcard allows.
        let places = [
            (Path(member: "data"), data), (Path(steps: Path(member: "included").steps + [.everyElement]), included),
        ]
        return places.flatMap { path, series in
            let types = Self.types(of: series)
            return kinds.filter { types.contains($0.type) }.map { kind in
                LoadDraft(entity: kind.entity, records: path, conditions: [.init("type", kind.type)])
            }
        }
    }

    private func addRelationships(tables: inout NamePool) {
        var rest = kinds.indices.flatMap(references)[...]
        while let reference = rest.popFirst() {
            let entity = kinds[reference.source].entity
            guard let target = reference.target.map({ kinds[$0].entity }) else {
                addPlain(reference, to: entity)
                continue
            }
            let name = addSource(of: reference, to: target, tables: &tables)
            let inverse: String
            if let index = rest.firstIndex(where: { mirrors($0, reference) && mirrors(reference, $0) }) {
                let other = rest.remove(at: index)
                inverse = addSource(of: other, to: entity, tables: &tables)
                target.addRelationship(inverse, to: entity, isToMany: other.linkage.isArrays)
            } else {
                let wishes = ["\(name.singular)_of"]
                inverse = target.claimRelationship(wishes, to: entity, isToMany: true, tables: &tables)
                target.addInverse(inverse, to: entity, isToMany: true)
            }
            entity.addRelationship(
                name, to: target, isToMany: reference.linkage.isArrays,
                [.init("inverse", inverse), .init("delete", "nullify")])
        }
    }

    private func references(of source: Int) -> [Reference] {
        kinds[source].resources.member("relationships").members.prefix(Self.kindLimit).compactMap { relationship in
            let linkage = relationship.member("data")
            let types = Self.types(of: linkage.spread)
            let isSound = (linkage.isObjects || linkage.isArrays) && types.count == 1
            let target = isSound ? kinds.firstIndex { $0.type == types[0] } : nil
            let reference = Reference(source: source, name: relationship.names[1], linkage: linkage, target: target)
            return linkage.cells.isEmpty ? nil : reference
        }
    }

    private func addSource(of reference: Reference, to target: EntityDraft, tables: inout NamePool) -> String {
        let (entity, isToMany) = (kinds[reference.source].entity, reference.linkage.isArrays)
        let name = entity.claimRelationship([reference.name], to: target, isToMany: isToMany, tables: &tables)
        let steps = reference.linkage.path.steps + (isToMany ? [.everyElement] : []) + Path(member: "id").steps
        entity.addSource(of: name, path: Path(steps: steps))
        return name
    }

    /// Keeps what the resource says, where there is no row to link to.
    private func addPlain(_ reference: Reference, to entity: EntityDraft) {
        if reference.linkage.isObjects, Self.types(of: reference.linkage).count == 1 {
            let name = entity.names.claim([reference.name + "_id"])
            entity.addAttribute(name, TypeGuess(.text), at: reference.linkage.member("id").path)
        } else {
            entity.addAttribute(entity.names.claim([reference.name]), TypeGuess(.json), at: reference.linkage.path)
        }
    }

    /// Whether `back` states every link of `forth` whose far end says anything about it, and there is such a link.
    private func mirrors(_ back: Reference, _ forth: Reference) -> Bool {
        guard back.target == forth.source, forth.target == back.source else { return false }
        let (stated, speakers) = (links(of: back), Set(back.linkage.cells.map { id(ofRow: $0.row, in: back) }))
        let expected = links(of: forth).filter { speakers.contains($0[1]) }
        return !expected.isEmpty && expected.allSatisfy { stated.contains([$0[1], $0[0]]) }
    }

    private func links(of reference: Reference) -> Set<[String?]> {
        Set(reference.linkage.spread.cells.map { [id(ofRow: $0.row, in: reference), $0.value["id"]?.keyText] })
    }

    private func id(ofRow row: Int, in reference: Reference) -> String? {
        kinds[reference.source].resources.cells[row].value["id"]?.keyText
    }

    private static func types(of resources: Series) -> [String] {
        resources.member("type").values.compactMap(\.scalarText).withoutRepeats()
    }
}
