extension JSONLiteral {
    /// Members are sorted by name, so equal values give equal bytes.
    package init(encoding value: some Encodable) throws {
        let encoder = LiteralEncoder()
        try encoder.encode(value)
        self = encoder.literal
    }
}

/// One value, filled in by whichever container its type asks for.
private final class LiteralEncoder: Encoder, SingleValueEncodingContainer {
    private var scalar = JSONLiteral.null
    var members: [String: LiteralEncoder]?
    var elements: [LiteralEncoder]?
    var codingPath: [any CodingKey] { [] }
    var userInfo: [CodingUserInfoKey: Any] { [:] }

    var literal: JSONLiteral {
        if let elements { return .array(elements.map(\.literal)) }
        guard let members else { return scalar }
        return .object(
            members.sorted { $0.key < $1.key }.map { JSONLiteral.Member(name: $0.key, value: $0.value.literal) })
    }

    func container<Key: CodingKey>(keyedBy _: Key.Type) -> KeyedEncodingContainer<Key> {
        members = members ?? [:]
        return KeyedEncodingContainer(Members(owner: self))
    }

    func unkeyedContainer() -> any UnkeyedEncodingContainer {
        elements = elements ?? []
        return Elements(owner: self)
    }

    func singleValueContainer() -> any SingleValueEncodingContainer { self }

    func encodeNil() { scalar = .null }

    func encode<Value: Encodable>(_ value: Value) throws {
        if let whole = value as? JSONLiteral, Value.self == JSONLiteral.self {
            scalar = whole
        } else if let text = value as? String, Value.self == String.self {
            scalar = .string(text)
        } else if let truth = value as? Bool, Value.self == Bool.self {
            scalar = .boolean(truth)
        } else if Value.self is any Numeric.Type {
            scalar = try JSONLiteral(parsing: "\(value)")
        } else {
            try value.encode(to: self)
        }
    }
}

private struct Members<Key: CodingKey>: KeyedEncodingContainerProtocol {
    let owner: LiteralEncoder
    var codingPath: [any CodingKey] { [] }

    func encodeNil(forKey key: Key) { member(key.stringValue).encodeNil() }

    func encode<Value: Encodable>(_ value: Value, forKey key: Key) throws { try member(key.stringValue).encode(value) }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) -> KeyedEncodingContainer<
        Nested
    > {
        member(key.stringValue).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) -> any UnkeyedEncodingContainer {
        member(key.stringValue).unkeyedContainer()
    }

    func superEncoder() -> any Encoder { member("super") }

    func superEncoder(forKey key: Key) -> any Encoder { member(key.stringValue) }

    private func member(_ name: String) -> LiteralEncoder {
        let encoder = LiteralEncoder()
        owner.members?[name] = encoder
        return encoder
    }
}

private struct Elements: UnkeyedEncodingContainer {
    let owner: LiteralEncoder
    var codingPath: [any CodingKey] { [] }
    var count: Int { owner.elements?.count ?? 0 }

    func encodeNil() { next().encodeNil() }

    func encode<Value: Encodable>(_ value: Value) throws { try next().encode(value) }

    func nestedContainer<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
        next().container(keyedBy: type)
    }

    func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { next().unkeyedContainer() }

    func superEncoder() -> any Encoder { next() }

    private func next() -> LiteralEncoder {
        let encoder = LiteralEncoder()
        owner.elements?.append(encoder)
        return encoder
    }
}
