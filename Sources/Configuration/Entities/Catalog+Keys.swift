import SyncdModel
import SyncdPosix

extension Catalog {
    static let keyColumnLimit = 32
    /// How many keys may lead one to the next.
    static let keyDepthLimit = 16

    /// Gives the model only keys that end in attributes, since `Model.columns` follows them without looking.
    mutating func readKeys() {
        var pending: [Int: [Field]] = [:]
        for entity in sources.indices {
            guard let node = sources[entity].section?.require(.key, "id") else { continue }
            pending[entity] = fieldList(node, in: entity, for: .key)
        }
        func targets(of entity: Int) -> [Int] {
            (pending[entity] ?? []).compactMap {
                if case .relationship(let index) = $0 {
                    model.entities[entity].relationships[index].target
                } else {
                    nil
                }
            }
        }
        func keyNode(of entity: Int) -> Node? { sources[entity].section?[.key] }

        for depth in 0...Self.keyDepthLimit {
            let ready = pending.keys.filter { targets(of: $0).allSatisfy { sources[$0].hasKey } }
            if ready.isEmpty { break }
            for entity in ready {
                guard let key = pending.removeValue(forKey: entity) else { continue }
                if depth == Self.keyDepthLimit {
                    keyNode(of: entity)?.report("this key leads through more than \(Self.keyDepthLimit) entities")
                } else if key.flatMap({ model.columns(of: $0, in: entity) }).count > Self.keyColumnLimit {
                    keyNode(of: entity)?.report("a key may have at most \(Self.keyColumnLimit) columns")
                } else {
                    model.entities[entity].key = key
                    sources[entity].hasKey = true
                }
            }
        }
        for entity in pending.keys.sorted() {
            guard let cycle = cycle(from: entity, following: targets) else { continue }
            keyNode(of: entity)?.report(
                "this key leads back to itself (\(cycle.map { model.entities[$0].name }.joined(separator: " → "))). "
                    + "Use an attribute for one of these keys")
            for member in cycle { pending[member] = nil }
        }
    }

    mutating func readOptions(of entity: Int) {
        guard let section = sources[entity].section else { return }
        func lists(_ key: EntityKey) -> [[Field]] {
            (section[key]?.items ?? []).compactMap { fieldList($0, in: entity, for: key) }.withoutRepeats()
        }
        var value = model.entities[entity]
        value.unique = lists(.unique)
        value.indexes = lists(.indexes)
        value.search = (section[.search]?.items ?? []).compactMap { attribute(named: $0, in: entity, types: [.text]) }
            .withoutRepeats()
        value.version = section[.version].flatMap {
            attribute(named: $0, in: entity, types: [.integer, .real, .timestamp, .date, .text])
        }
        value.expiry = section[.expire].flatMap { expiry($0, of: entity) }
        model.entities[entity] = value
    }

    private func expiry(_ node: Node, of entity: Int) -> Expiry? {
        guard let section = Section<ExpiryKey>(node, "a mapping such as `{attribute: time, after: 30d}`") else {
            return nil
        }
        let attribute = section.require(.attribute, "time").flatMap {
            self.attribute(named: $0, in: entity, types: [.timestamp, .date])
        }
        guard let after = section.require(.after, "30d")?.duration(limitInDays: 365_000), let attribute else {
            return nil
        }
        return Expiry(attribute: attribute, afterMicroseconds: after.microseconds)
    }

    /// The fields of a key, a `unique` item or an index.
    private func fieldList(_ node: Node, in entity: Int, for purpose: EntityKey) -> [Field]? {
        let items = node.items
        guard (1...Self.keyColumnLimit).contains(items.count) else {
            return node.expected("a field, or a list of 1 to \(Self.keyColumnLimit) fields")
        }
        var fields: [Field] = []
        for item in items {
            guard let field = field(named: item, in: entity) else { continue }
            if fields.contains(field) {
                item.report("\(cited(model.entities[entity].name(of: field))) is in this list twice")
            } else if let fault = fault(of: field, in: entity, for: purpose) {
                item.report("\(fault), so it cannot be in `\(purpose.rawValue)`")
            } else {
                fields.append(field)
            }
        }
        return fields.count == items.count ? fields : nil
    }

    private func fault(of field: Field, in entity: Int, for purpose: EntityKey) -> String? {
        let isFit: Bool
        switch field {
        case .relationship(let index):
            let relationship = model.entities[entity].relationships[index]
            isFit = relationship.isStored && !relationship.isToMany
        case .attribute(let index):
            let attribute = model.entities[entity].attributes[index]
            isFit = purpose == .indexes || attribute.isFed && (purpose == .unique || attribute.type != .json)
        }
        return isFit ? nil : describe(field, in: entity)
    }
}
