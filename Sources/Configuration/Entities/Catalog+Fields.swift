import SyncdModel

extension Catalog {
    static let fieldLimit = 1000

    mutating func readEntity(_ node: Node, renames: inout Renames) {
        var entity = Entity(name: node.key, key: [], attributes: [])
        var source = Source(node: node, section: Section(node, "a mapping with `key` and `attributes`"))
        entity.originalNames = renames.originalNames(source.section?[.originalName], of: node.key)
        source.isComplete = source.section?.strays.contains { $0.isMapping } == false && !node.log.isTreeIncomplete

        func fields(_ key: EntityKey, _ what: String) -> [Node] {
            guard let node = source.section?[key] else { return [] }
            let entries = node.entries(what)
            if let entries, entries.count <= Self.fieldLimit { return entries }
            if entries != nil { node.reportKey("an entity may have at most \(Self.fieldLimit) \(key.rawValue)") }
            source.isComplete = false
            return []
        }
        source.attributes = fields(.attributes, "a mapping from names to types, as in `{id: integer, name: text}`")
        source.relationships = fields(
            .relationships, "a mapping from names to relationships, as in `{owner: {to: user}}`")

        var names = Namespace()
        var fieldRenames = Renames(among: source.attributes + source.relationships)
        for (index, node) in source.attributes.enumerated() {
            names.declare(node, as: "the attribute")
            let attribute = Self.attribute(node, renames: &fieldRenames)
            entity.attributes.append(attribute ?? Attribute(name: node.key, type: .text))
            source.fields[node.key] = .attribute(index)
            if attribute == nil { source.doubtful.insert(.attribute(index)) }
        }
        for (index, node) in source.relationships.enumerated() {
            names.declare(node, as: "the relationship")
            let section = Section<RelationshipKey>(
                node, "a mapping such as `{to: ENTITY}` or `{to: ENTITY, many: true}`")
            let read = section.flatMap(relationship)
            var relationship = read ?? Relationship(name: node.key, target: sources.count, isToMany: true)
            relationship.originalNames = fieldRenames.originalNames(section?[.originalName], of: node.key)
            entity.relationships.append(relationship)
            source.relationshipSections.append(section)
            let namesake = source.fields.updateValue(.relationship(index), forKey: node.key)
            if read == nil || namesake != nil { source.doubtful.insert(.relationship(index)) }
        }
        model.entities.append(entity)
        sources.append(source)
    }

    private static func attribute(_ node: Node, renames: inout Renames) -> Attribute? {
        guard node.isMapping else {
            guard let type = node.choice(of: AttributeType.self) else { return nil }
            guard type != .enumeration else {
                return node.refuse("an enum needs its values: `{type: enum, values: [a, b]}`")
            }
            return Attribute(name: node.key, type: type)
        }
        guard let section = Section<AttributeKey>(node, "a type") else { return nil }
        let type = section.require(.type, "text")?.choice(of: AttributeType.self)
        var attribute = Attribute(
            name: node.key, type: type ?? .text, isRequired: section[.required]?.boolean() ?? false)
        attribute.originalNames = renames.originalNames(section[.originalName], of: node.key)
        guard let type else { return nil }
        if type == .enumeration {
            guard let values = section.require(.values, "[a, b]").flatMap(enumValues) else { return nil }
            attribute.values = values
        } else {
            section.forbid([.values], "is for `type: enum`")
        }
        if section[.stamp] != nil {
            guard let stamp = stamp(in: section, of: attribute) else { return nil }
            attribute.stamp = stamp
        } else if let derived = section[.derived] {
            section.forbid(attribute.isRequired ? [.required, .default] : [.default], "does not go with `derived`")
            guard let expression = derived.text("an SQL expression"), section.strays.isEmpty else { return nil }
            attribute.derived = expression
        } else if let given = section[.default] {
            attribute.defaultValue = given.value(for: attribute) ?? .null
        }
        return attribute
    }

    private static func enumValues(_ node: Node) -> [String]? {
        guard node.isList, !node.items.isEmpty else {
            return node.expected("a list of at least one value, as in `[a, b]`")
        }
        var spellings: [String: String] = [:]
        let values: [String] = node.items.compactMap { item in
            guard let value = item.line() else { return nil }
            guard value.first != " ", value.last != " " else {
                return item.refuse("an enum value cannot start or end with a space")
            }
            guard let other = spellings.updateValue(value, forKey: value.lowercased()) else { return value }
            return item.refuse(
                "\(cited(value)) repeats \(cited(other)): enum values are matched without regard to case")
        }
        return values.count == node.items.count ? values : nil
    }

    /// A derived one has an empty path and no true target until `resolveDerivedRelationships`.
    private func relationship(_ section: Section<RelationshipKey>) -> Relationship? {
        guard section[.derived] == nil else {
            section.forbid(
                RelationshipKey.allCases.filter { $0 != .derived && $0 != .originalName },
                "does not go with `derived`, which takes all from the relationships that it follows")
            var relationship = Relationship(name: section.node.key, target: sources.count, isToMany: false)
            relationship.derivedPath = []
            return relationship
        }
        let target = section.require(.to, "ENTITY").flatMap(entity)
        let isToMany = section[.many].map { $0.boolean() } ?? false
        let rule = section[.delete].map { $0.choice(of: DeleteRule.self) } ?? .nullify
        var relationship = Relationship(
            name: section.node.key, target: target ?? 0, isToMany: isToMany ?? true, deleteRule: rule ?? .nullify)
        relationship.isRequired = section[.required]?.boolean() ?? false
        relationship.isOrdered = section[.ordered]?.boolean() ?? false
        relationship.deletesOrphans = section[.orphans]?.choice(of: OrphanRule.self) == .delete
        relationship.minimum = section[.min]?.integer(in: 0...Int(Int32.max))
        relationship.maximum = section[.max]?.integer(in: 1...Int(Int32.max))
        if isToMany == false {
            section.forbid(
                relationship.isOrdered ? [.ordered, .min, .max] : [.min, .max], "is for a list: add `many: true`")
        } else if let minimum = relationship.minimum, let maximum = relationship.maximum, minimum > maximum {
            section[.min]?.report("`min` is greater than `max`")
        }
        return target == nil || isToMany == nil || rule == nil ? nil : relationship
    }
}
