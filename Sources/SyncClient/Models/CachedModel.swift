/// A row of one entity. `syncd schema --format swift` writes the types that conform.
public protocol CachedModel: RelatedValue where RelatedModel == Self {
    static var schema: Schema<Self> { get }
}

/// What the daemon calls a model's entity and each of its properties. Only generated code makes one.
public struct Schema<Model> {
    public struct Property {
        let keyPath: PartialKeyPath<Model>
        let member: Member

        public static func column<Value>(_ keyPath: KeyPath<Model, Value>, _ name: String, isKey: Bool = false) -> Self
        {
            let column = Column(name: name, isOptional: Value.self is any OptionalValue.Type, isKey: isKey)
            return Self(keyPath: keyPath, member: .column(column))
        }

        public static func relationship<Value: RelatedValue>(
            _ keyPath: KeyPath<Model, Value>, _ name: String, isDerived: Bool = false
        ) -> Self {
            let kind: Relationship.Kind =
                Value.self is [Value.RelatedModel].Type
                ? .many : Value.self is Value.RelatedModel?.Type ? .optional : .required
            let relationship = Relationship(
                name: name, kind: kind, isDerived: isDerived, target: Value.RelatedModel.self)
            return Self(keyPath: keyPath, member: .relationship(relationship))
        }

        /// A column of a to-one, by which rows can be sorted.
        public static func column(_ keyPath: PartialKeyPath<Model>, _ name: String, of relationship: String) -> Self {
            Self(keyPath: keyPath, member: .relatedColumn(name, relationship: relationship))
        }
    }

    let entity: String
    let properties: [Property]

    public init(entity: String, _ properties: [Property]) {
        self.entity = entity
        self.properties = properties
    }
}

enum Member {
    case column(Column)
    case relationship(Relationship)
    case relatedColumn(String, relationship: String)
}

struct Column: Hashable, Sendable {
    let name: String
    let isOptional: Bool
    let isKey: Bool
}

struct Relationship: Equatable, Sendable {
    enum Kind { case required, optional, many }

    let name: String
    let kind: Kind
    let isDerived: Bool
    let target: any CachedModel.Type

    static func == (left: Self, right: Self) -> Bool { left.name == right.name && left.target == right.target }
}

extension CachedModel {
    static var entity: String { schema.entity }

    static var columns: [Column] {
        schema.properties.compactMap { if case .column(let column) = $0.member { column } else { nil } }
    }

    static func member(at keyPath: AnyKeyPath) -> Member? { schema.properties.first { $0.keyPath == keyPath }?.member }

    static var relationships: [Relationship] {
        schema.properties.compactMap { if case .relationship(let found) = $0.member { found } else { nil } }
    }

    /// This one, and all that relationships lead to from it.
    static var reachableModels: [any CachedModel.Type] {
        var found: [any CachedModel.Type] = [Self.self]
        var index = 0
        while index < found.count {
            for target in found[index].relationships.map(\.target) where !found.contains(where: { $0 == target }) {
                found.append(target)
            }
            index += 1
        }
        return found
    }

    static func relationship(at keyPath: AnyKeyPath) throws(CacheError) -> Relationship {
        if case .relationship(let relationship) = member(at: keyPath) { return relationship }
        throw .untranslatable(expression: "\(keyPath)", reason: "it is not one relationship of \(entity)")
    }

    var key: [(column: Column, value: Constant)] {
        Self.schema.properties.compactMap { property in
            guard case .column(let column) = property.member, column.isKey else { return nil }
            return (column, Constant(self[keyPath: property.keyPath]))
        }
    }
}
