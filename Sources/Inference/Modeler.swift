import SyncEngine
import SyncdJSONStream

/// Turns sampled records into entities, and the objects with ids that are nested in them into related ones.
struct Modeler {
    struct Input {
        var records: [JSONLiteral]
        var name: String
        /// One for each record, if they are in a dictionary.
        var dictionaryKeys: [String] = []
        var columnNames: [String] = []
        /// The member that is known to be the key.
        var id: String?
        /// Members that are not fields.
        var omitted: Set<String> = []
    }

    private static let depthLimit = 3
    private static let relationshipLimit = 50

    private(set) var entities: [EntityDraft] = []
    var tables = NamePool()
    let format: Mapping.Format
    private var kinds: KindIndex
    private var relationshipCount = 0

    init(documents: [JSONLiteral], format: Mapping.Format) { (kinds, self.format) = (KindIndex(documents), format) }

    /// `isOwned` records have ids that count only within their `parent`.
    mutating func entity(
        from input: Input, parent: EntityDraft? = nil, isOwned: Bool = false, depth: Int = 0
    ) -> EntityDraft {
        let name = input.name.singular
        let entity = EntityDraft(name: tables.claim([name] + (parent.map { ["\($0.name)_\(name)"] } ?? [])))
        entities.append(entity)
        let tree = isOwned || !input.dictionaryKeys.isEmpty ? nil : Tree(input.records)
        var records = Series(tree?.records ?? input.records)
        records.isXML = format == .xml
        entity.memberNames = records.memberNames
        var fields = findFields(of: records, input, entity: entity, depth: depth)
        let id = input.id ?? tree?.id
        let known = id.flatMap { id in fields.firstIndex { $0.series.path == Path(member: id) } }
        var key = known.map { KeyGuess(fields: [$0]) } ?? KeyGuess(fields, of: records, entity: name)
        if key.fields.isEmpty {
            key.doubt = "nothing in the sample tells records apart, so their place does, and a move is a change."
            key.fields = [fields.count]
            let place = Series(path: Path(root: .index))
            fields.append(FoundField(series: place, role: .attribute(TypeGuess(.integer)), wishes: ["position"]))
        }
        let names = addAttributes(fields, key: key.fields, to: entity)
        entity.key = key.fields.compactMap { names[$0] }
        (entity.keyColumns, entity.keyDoubt) = (entity.key, key.doubt)
        if isOwned, let parent {
            let back = entity.claimRelationship([parent.name], to: parent, isToMany: false, tables: &tables)
            entity.addInverse(back, to: parent, isToMany: false)
            entity.key.insert(back, at: 0)
            entity.keyColumns += parent.keyColumns.map { "\(back)_\($0)" }
            entity.keyDoubt = "the same id means different things in different lists, so the parent is part of the key."
        }
        addRelationships(fields.filter { $0.type == nil }, to: entity, branches: tree?.branches ?? [], depth: depth)
        return entity
    }

    private mutating func findFields(of records: Series, _ input: Input, entity: EntityDraft, depth: Int)
        -> [FoundField]
    {
        let finder = FieldFinder(
            findsEntities: depth < Self.depthLimit, columnNames: input.columnNames,
            wrappers: Series.wrappers.union([records.wrapper].compactMap(\.self)))
        var fields = finder.fields(of: records).filter { !input.omitted.contains($0.series.names.first ?? "") }
        for index in fields.indices where fields[index].type == nil {
            relationshipCount += 1
            if relationshipCount > Self.relationshipLimit { fields[index].role = .attribute(TypeGuess(.json)) }
        }
        // `user_id` beside `user: {id}` is the column that the relationship brings anyway.
        for field in fields where field.type == nil && field.series.isObjects {
            let ids = field.series.member("id")
            fields.removeAll {
                $0.wishes[0] == field.wishes[0] + "_id" && $0.series.cells.elementsEqual(ids.cells, by: ==)
            }
        }
        if fields.count > FieldFinder.fieldLimit {
            entity.comment = EntityDraft.unsure(
                "the records have \(fields.count) fields, and the later ones are left out.")
            fields = fields.enumerated().filter { $0 < FieldFinder.fieldLimit || $1.series.names == [input.id ?? "id"] }
                .map(\.1)
        }
        guard !input.dictionaryKeys.isEmpty else { return fields }
        var keys = Series(input.dictionaryKeys.map(JSONLiteral.string))
        keys.path = Path(root: .key)
        let guess = TypeGuess(.text)
        return [FoundField(series: keys, role: .attribute(guess), wishes: ["key", "dictionary_key"])] + fields
    }

    /// Gives their names by index. Members whose own name is valid choose first, so that they keep it.
    private func addAttributes(_ fields: [FoundField], key: [Int], to entity: EntityDraft) -> [Int: String] {
        func turn(_ field: FoundField) -> Int {
            guard let name = field.series.names.last, name == field.wishes[0], name == NamePool.valid(name) else {
                return 2
            }
            return field.series.path.steps.count == 1 ? 0 : 1
        }
        let attributes = fields.indices.filter { fields[$0].type != nil }
        var names: [Int: String] = [:]
        for index in attributes.sorted(by: { turn(fields[$0]) < turn(fields[$1]) }) {
            names[index] = entity.names.claim(fields[index].wishes)
        }
        for index in key + attributes.filter({ !key.contains($0) }) {
            guard let name = names[index], let type = fields[index].type else { continue }
            entity.addAttribute(name, type, at: fields[index].series.path)
        }
        return names
    }

    private mutating func addRelationships(
        _ fields: [FoundField], to entity: EntityDraft, branches: Set<String>, depth: Int
    ) {
        var rest = fields[...]
        while let field = rest.popFirst() {
            var objects = field.series.spread
            let id = objects.idMember
            if field.series.names.count == 1, branches.contains(field.series.names[0]) {
                addShared(field, from: entity, to: entity, isOnly: false)
                continue
            }
            let input = Input(records: objects.values, name: field.series.names.last ?? "item", id: id)
            if case .owned = field.role {
                let child = self.entity(from: input, parent: entity, isOwned: true, depth: depth + 1)
                let name = entity.claimRelationship(field.wishes, to: child, isToMany: true, tables: &tables)
                let options: [YAMLText.Entry] = [
                    Self.ordered, .init("inverse", child.key[0]), .init("delete", "cascade"),
                ]
                entity.addRelationship(name, to: child, isToMany: true, options)
                entity.addSource(of: name, path: field.series.path, nested: child.map)
                continue
            }
            // `author` and `assignees` are one entity if they look the same and agree on what each id means.
            var group = [field]
            rest.removeAll { other in
                let theirs = other.series.spread
                let both = Series(cells: objects.cells + theirs.cells)
                guard case .shared = other.role, let id, theirs.idMember == id, !branches.contains(other.wishes[0]),
                    theirs.likeness(to: objects) >= 0.8, both.agrees(on: id),
                    both.memberNames.count > 4 || Self.overlap(objects.member(id), theirs.member(id))
                else { return false }
                group.append(other)
                objects.cells = both.cells
                return true
            }
            let target = sharedEntity(for: objects, input, parent: entity, depth: depth + 1)
            let names = group.map { addShared($0, from: entity, to: target, isOnly: $0.wishes == field.wishes) }
            for (name, each) in zip(names, group) {
                entity.addSource(of: name, path: each.series.path, nested: target.map)
            }
        }
    }

    private mutating func sharedEntity(for objects: Series, _ input: Input, parent: EntityDraft, depth: Int)
        -> EntityDraft
    {
        let id = input.id ?? ""
        if let known = kinds.entity(for: objects, id: id) {
            // Its map has been written, and could not keep a further inverse from reading a member of that name.
            for name in known.memberNames { _ = known.names.reserve(name) }
            return known
        }
        var input = input
        input.records = kinds.gather(objects, id: id)
        let made = entity(from: input, parent: parent, depth: depth)
        kinds.note(made, named: input.name, id: id, madeOf: input.records)
        return made
    }

    /// Either end may have many, and a target goes when no record sends it any more.
    @discardableResult
    private mutating func addShared(_ field: FoundField, from entity: EntityDraft, to target: EntityDraft, isOnly: Bool)
        -> String
    {
        let isToMany = field.series.isArrays
        let name = entity.claimRelationship(field.wishes, to: target, isToMany: isToMany, tables: &tables)
        let wishes = (isOnly ? [entity.name.plural] : []) + [name.singular + "_of"]
        let inverse = target.claimRelationship(wishes, to: entity, isToMany: true, tables: &tables)
        let rules: [YAMLText.Entry] = [
            .init("inverse", inverse), .init("delete", "nullify"), .init("orphans", "delete"),
        ]
        entity.addRelationship(name, to: target, isToMany: isToMany, (isToMany ? [Self.ordered] : []) + rules)
        target.addInverse(inverse, to: entity, isToMany: true)
        // A branch has no map of its own, and so is read like the record around it.
        if target === entity { entity.addSource(of: name, path: field.series.path) }
        return name
    }

    static var ordered: YAMLText.Entry { .init("ordered", .word("true")) }

    private static func overlap(_ left: Series, _ right: Series) -> Bool {
        !Set(left.values.map(\.keyText)).isDisjoint(with: right.values.map(\.keyText))
    }
}
