import Bytes
import JSONStream
import Model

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
        self.entity = map.entity
        key = entity.key.map { field in
            switch field {
            case .attribute(let index): attributes[index].map(KeyPart.attribute) ?? .unmapped(entity.name(of: field))
            case .relationship(let index): links[index].map(KeyPart.link) ?? .unmapped(entity.name(of: field))
            }
        }
        self.attributes = attributes.compactMap(\.self).filter { !entity.key.contains(.attribute($0.number)) }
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
        keyHasIndex = entity.key.contains { field in
            guard case .attribute(let index) = field else { return false }
            return map.attributes[index]?.source == .path(Path(root: .index))
        }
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
        converter = ValueConverter(attribute, reading: field.reading)
        splitter = field.split.map { Splitter(separator: $0, reading: field.reading) }
    }
}

final class LinkPlan {
    let relationship: Relationship
    let isToMany: Bool
    let selector: Selector
    let splitter: Splitter?
    /// The index of the plan for nested records.
    let nested: Int?
    /// The position in the target's key of the way back, which the enclosing record supplies (rule 11).
    let wayBack: Int?
    /// The position in the target's key that a scalar stands for. Nil if more than one value is needed.
    let scalarPosition: Int?
    /// Converts a scalar for that position, or for the attribute that `by` names.
    let reference: ValueConverter?
    let by: Int?
    /// Applies `trim` and `nulls` to a scalar.
    let words: ValueConverter
    /// An empty string is null, unless it names text.
    let skipsEmpty: Bool
    let nestsObjects: Bool
    let nestsScalars: Bool
    let hasOwnMap: Bool
    let isBounded: Bool

    init(_ field: FieldMap, relationship index: Int, of entity: Entity, model: Model, selectors: inout SelectorSet) {
        let relationship = entity.relationships[index]
        let target = model.entities[relationship.target]
        let wayBack = relationship.inverse.flatMap { target.key.firstIndex(of: .relationship($0)) }
        let open = target.key.indices.filter { $0 != wayBack }
        let columns = open.flatMap { model.columns(of: target.key[$0], in: relationship.target) }
        self.relationship = relationship
        self.wayBack = wayBack
        isToMany = relationship.isToMany
        // The other side may state the link, so only a path that is written out is expected to match.
        let name = field.isExplicit || relationship.inverse == nil ? "\(entity.name).\(relationship.name)" : nil
        selector = selectors.add(field.source, watchedAs: name, isExplicit: field.isExplicit)
        splitter = field.split.map { Splitter(separator: $0, reading: field.reading) }
        nested = field.nested
        scalarPosition = columns.count == 1 ? open.first : nil
        let named = field.by.map { target.attributes[$0] } ?? (columns.count == 1 ? columns[0].attribute : nil)
        reference = named.map { ValueConverter($0, reading: field.reading) }
        by = field.by
        words = ValueConverter(Attribute(name: relationship.name, type: .text), reading: field.reading)
        skipsEmpty = named.map { $0.type != .text } ?? false
        nestsObjects = field.creates ?? true
        nestsScalars = field.creates ?? (field.hasOwnMap && field.by == nil)
        hasOwnMap = field.hasOwnMap
        isBounded = relationship.minimum != nil || relationship.maximum != nil
    }
}

/// Cuts a string into the parts that are neither empty nor null.
final class Splitter {
    private let separator: [UInt8]
    private let words: ValueConverter

    init(separator: String, reading: ValueReading) {
        self.separator = Array(separator.utf8)
        words = ValueConverter(Attribute(name: "", type: .text), reading: reading)
    }

    func forEachPart(of text: ByteSlice, _ body: (ByteSlice) throws -> Void) rethrows {
        var (start, end) = (0, 0)
        while start < text.count {
            if end < text.count, text[end] != separator.first || !text.has(separator, at: end) {
                end += 1
                continue
            }
            if case .text(let part)? = try? words.convert(Scalar(.string, text.part(start..<end))), !part.isEmpty {
                try body(part)
            }
            start = end + separator.count
            end = start
        }
    }
}
