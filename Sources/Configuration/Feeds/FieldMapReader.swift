import SyncEngine
import SyncdModel

/// Reads one entry of a `map`, all but the nested map in it.
struct FieldMapReader {
    let node: Node
    /// Nil if the entry is only a path.
    private let options: Section<FieldMapKey>?
    private let field: Field
    private let entity: Int
    private let catalog: Catalog

    init(_ node: Node, field: Field, entity: Int, catalog: Catalog) {
        self.node = node
        self.field = field
        self.entity = entity
        self.catalog = catalog
        options = node.isMapping ? Section(node, "a path") : nil
    }

    var pathNode: Node { options?[.path] ?? node }
    var nestedMap: Node? { options?[.map] }

    func fieldMap() -> FieldMap {
        let sameName = Path(member: node.key)
        let written = options == nil ? node : options?[.path]
        var map = FieldMap(source: .path(written?.path(from: .record) ?? sameName))
        map.isExplicit = true
        guard let options else { return map }
        let errorsBefore = node.log.count
        map.split = options[.split]?.text().flatMap {
            $0.isEmpty ? options[.split]?.expected("the text to cut at") : $0
        }

        let attribute: Attribute?
        switch field {
        case .attribute(let index):
            attribute = catalog.model.entities[entity].attributes[index]
            options.forbid([.map, .by, .create], "is for relationships, and \(catalog.describe(field, in: entity))")
            if attribute?.type != .json { forbidSplit() }
        case .relationship(let index):
            let relationship = catalog.model.entities[entity].relationships[index]
            if !relationship.isToMany { forbidSplit() }
            map.hasOwnMap = options[.map] != nil
            map.creates = options[.create]?.boolean()
            map.by = options[.by].flatMap { uniqueAttribute($0, of: relationship.target) }
            if map.by != nil, map.creates == true, !map.hasOwnMap {
                options.forbid([.create], "does not go with `by`: a row cannot be created without its key")
            }
            // The options of reading apply to references, so they must suit what a reference names.
            let key = catalog.model.keyColumns(of: relationship.target)
            attribute =
                options[.by] == nil
                ? (key.count == 1 ? key.first?.attribute : nil)
                : map.by.map { catalog.model.entities[relationship.target].attributes[$0] }
        }
        map.reading = reading(options, for: attribute)

        guard let constant = options.written(.value) else { return map }
        options.forbid([.path], "does not go with `value`: a field is read or is constant")
        map.source = .constant(constant.literal)
        if constant.isNull, catalog.model.entities[entity].key.contains(field) {
            constant.reportKey("\(cited(node.key)) is part of the key, so it cannot be null")
        } else if case .attribute = field, let attribute, node.log.count == errorsBefore {
            map.source = .constant(constant.literal(for: attribute))
            _ = constant.value(for: attribute, reading: map.reading)
        }
        return map
    }

    private func forbidSplit() {
        options?.forbid(
            [.split], "makes a list, for a to-many or a json attribute, and \(catalog.describe(field, in: entity))")
    }

    /// Nil also where it names the key, which is what a reference names anyway.
    private func uniqueAttribute(_ node: Node, of target: Int) -> Int? {
        guard let named = catalog.field(named: node, in: target), catalog.sources[target].hasKey else { return nil }
        let value = catalog.model.entities[target]
        if value.key == [named] { return nil }
        guard case .attribute(let index) = named else {
            return node.expected("an attribute, and \(catalog.describe(named, in: target))")
        }
        guard value.unique.contains([named]) else {
            return node.refuse(
                "`by` needs an attribute that is unique by itself. Add `unique: [\(value.name(of: named))]` to `\(value.name)`"
            )
        }
        return index
    }

    private func reading(_ options: Section<FieldMapKey>, for attribute: Attribute?) -> ValueReading {
        if let attribute {
            let reason = "and \(cited(attribute.name)) is of type \(attribute.type.rawValue)"
            if attribute.type != .timestamp, attribute.type != .date {
                options.forbid([.format, .zone], "is for timestamps and dates, \(reason)")
            }
            if attribute.type != .integer, attribute.type != .real {
                options.forbid([.thousands, .decimal], "is for numbers, \(reason)")
            }
        }
        var reading = ValueReading()
        reading.timeFormat = options[.format]?.timeFormats()
        reading.zone = options[.zone]?.zone()
        reading.trims = options[.trim]?.boolean() ?? false
        // Here even a bare `null` can only mean that word.
        let nulls = options.written(.nulls).flatMap { $0.isNull && $0.scalar?.lowercased() != "null" ? nil : $0 }
        reading.nulls = nulls?.items.compactMap { $0.scalar ?? $0.text() } ?? []
        reading.thousands = options[.thousands].flatMap(mark)
        reading.decimal = options[.decimal].flatMap(mark)
        if let thousands = reading.thousands, thousands == reading.decimal ?? "." {
            options[.thousands]?.report(
                "`thousands` must differ from the decimal mark. Set that with `decimal: \",\"` or the like")
        }
        return reading
    }

    private func mark(_ node: Node) -> String? {
        node.parsed(as: "one character that is not part of a number, such as \",\"") { text in
            text.unicodeScalars.count == 1 && !text.utf8.contains { $0.isASCIIDigit || "+-eE".utf8.contains($0) }
                ? text : nil
        }
    }
}
