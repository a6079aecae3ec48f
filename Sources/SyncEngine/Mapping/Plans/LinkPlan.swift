import SyncdModel

/// How one relationship of a record is read.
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
    let targetName: String
    let targetKeyCount: Int
    /// Applies `trim` and `nulls` to a scalar.
    let words: ValueConverter
    /// An empty string is null, unless it names text or a map reads it.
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
        selector.expectation = isToMany && name != nil ? .list : .whole
        splitter = field.split.map { Splitter(separator: $0, reading: field.reading) }
        nested = field.nested
        scalarPosition = columns.count == 1 ? open.first : nil
        let named = field.by.map { target.attributes[$0] } ?? (columns.count == 1 ? columns[0].attribute : nil)
        reference = named.map { ValueConverter($0, reading: field.reading) }
        by = field.by
        targetName = target.name
        targetKeyCount = model.keyColumns(of: relationship.target).count
        words = ValueConverter(Attribute(name: relationship.name, type: .text), reading: field.reading)
        skipsEmpty = !field.hasOwnMap && named?.type != .text
        nestsObjects = field.creates ?? true
        nestsScalars = field.creates ?? (field.hasOwnMap && field.by == nil)
        hasOwnMap = field.hasOwnMap
        isBounded = relationship.minimum != nil || relationship.maximum != nil
    }
}
