import SyncdModel

/// A `RecordMap`, made ready for the per-record loop.
final class RecordPlan {
    enum KeyPart {
        case attribute(AttributePlan)
        case link(LinkPlan)
        /// The map leaves it to the enclosing record. The name is for the message if there is none.
        case unmapped(String)
    }

    let entity: Int
    let key: [KeyPart]
    /// Those outside the key.
    let attributes: [AttributePlan]
    /// The same for the per-record loop, where counting references would take a fifth of the time.
    let uncountedAttributes: [Unmanaged<AttributePlan>]
    /// In the order of their numbers, and with those in the key even if they are not mapped.
    let links: [(number: Int, keyPosition: Int?, plan: LinkPlan?)]
    /// A record is left out if this attribute's stored text is less than the cutoff.
    let expiry: (attribute: AttributePlan, cutoff: [UInt8])?
    /// Whether a record is an array, as with the path `[0]`.
    let readsElements: Bool
    let keyHasIndex: Bool

    init(_ map: RecordMap, model: Model, now: Int64, selectors: inout SelectorSet) {
        let entity = model.entities[map.entity]
        let attributes = map.attributes.enumerated().map { index, field in
            field.map { AttributePlan($0, attribute: index, of: entity, selectors: &selectors) }
        }
        let links = map.relationships.enumerated().map { index, field in
            field.map { LinkPlan($0, relationship: index, of: entity, model: model, selectors: &selectors) }
        }
        for case let plan? in attributes {
            selectors.note(plan.selector, fills: .attribute(plan.number), of: entity, index: map.entity)
        }
        for case (let index, let plan?) in links.enumerated() {
            selectors.note(plan.selector, fills: .relationship(index), of: entity, index: map.entity)
        }
        self.entity = map.entity
        key = entity.key.map { field in
            switch field {
            case .attribute(let index): attributes[index].map(KeyPart.attribute) ?? .unmapped(entity.name(of: field))
            case .relationship(let index): links[index].map(KeyPart.link) ?? .unmapped(entity.name(of: field))
            }
        }
        self.attributes = attributes.compactMap(\.self).filter { !entity.key.contains(.attribute($0.number)) }
        uncountedAttributes = self.attributes.map(Unmanaged.passUnretained)
        self.links = links.indices.compactMap { index in
            let keyPosition = entity.key.firstIndex(of: .relationship(index))
            guard keyPosition != nil || links[index] != nil else { return nil }
            return (entity.attributes.count + index, keyPosition, links[index])
        }
        expiry = entity.expiry.flatMap { expiry in
            attributes[expiry.attribute].map { ($0, Array(expiry.cutoff(at: now, in: entity).utf8)) }
        }
        readsElements = (map.attributes + map.relationships).contains { field in
            guard case .path(let path)? = field?.source, path.root == .current else { return false }
            if case .element? = path.steps.first { return true }
            return path.steps.first == .everyElement
        }
        keyHasIndex = map.hasIndex(in: entity.key)
    }
}

final class AttributePlan {
    let number: Int
    let name: String
    let isRequired: Bool
    let isJSON: Bool
    let selector: Selector
    let converter: ValueConverter
    let splitter: Splitter?

    init(_ field: FieldMap, attribute index: Int, of entity: Entity, selectors: inout SelectorSet) {
        let attribute = entity.attributes[index]
        number = index
        name = attribute.name
        isRequired = attribute.isRequired
        isJSON = attribute.type == .json
        selector = selectors.add(field.source, watchedAs: "\(entity.name).\(name)", isExplicit: field.isExplicit)
        if isJSON { selector.expectation = .whole }
        converter = ValueConverter(attribute, reading: field.reading)
        splitter = field.split.map { Splitter(separator: $0, reading: field.reading) }
    }
}
