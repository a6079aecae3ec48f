// Foundation's JSON coders would nearly double the size of the binary, and add megabytes to an idle daemon.

extension JSONLiteral {
    /// Nil if the bytes are not JSON, or not of that shape.
    package static func decode<Value: Decodable>(_: Value.Type, from bytes: [UInt8]) -> Value? {
        try? LiteralDecoder(literal: JSONLiteral(parsing: bytes)).decode(Value.self)
    }
}

/// As a member of another type, it stands for any JSON. Only the coders of this module can read and write it.
extension JSONLiteral: Codable {
    package init(from decoder: any Decoder) throws { self = try decoder.singleValueContainer().decode(Self.self) }

    package func encode(to encoder: any Encoder) throws {
        var container = encoder.singleValueContainer()
        try container.encode(self)
    }
}

private struct WrongShape: Error {}

private struct LiteralDecoder: Decoder, SingleValueDecodingContainer {
    let literal: JSONLiteral
    var codingPath: [any CodingKey] { [] }
    var userInfo: [CodingUserInfoKey: Any] { [:] }

    func container<Key: CodingKey>(keyedBy _: Key.Type) throws -> KeyedDecodingContainer<Key> {
        guard case .object(let members) = literal else { throw WrongShape() }
        return KeyedDecodingContainer(Members(members: members))
    }

    func unkeyedContainer() throws -> any UnkeyedDecodingContainer {
        guard case .array(let elements) = literal else { throw WrongShape() }
        return Elements(elements: elements)
    }

    func singleValueContainer() -> any SingleValueDecodingContainer { self }

    func decodeNil() -> Bool { literal == .null }

    func decode<Value: Decodable>(_: Value.Type) throws -> Value {
        if Value.self == JSONLiteral.self, let whole = literal as? Value { return whole }
        guard let scalar = Value.self as? any LosslessStringConvertible.Type else { return try Value(from: self) }
        guard let value = literal.scalarText.flatMap({ scalar.init($0) as? Value }) else { throw WrongShape() }
        return value
    }
}

private struct Members<Key: CodingKey>: KeyedDecodingContainerProtocol {
    let members: [JSONLiteral.Member]
    var codingPath: [any CodingKey] { [] }
    var allKeys: [Key] { members.compactMap { Key(stringValue: $0.name) } }

    func contains(_ key: Key) -> Bool { members.contains { $0.name == key.stringValue } }

    func decodeNil(forKey key: Key) throws -> Bool { try member(key).decodeNil() }

    func decode<Value: Decodable>(_ type: Value.Type, forKey key: Key) throws -> Value { try member(key).decode(type) }

    func nestedContainer<Nested: CodingKey>(keyedBy type: Nested.Type, forKey key: Key) throws
        -> KeyedDecodingContainer<Nested>
    {
        try member(key).container(keyedBy: type)
    }

    func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
        try member(key).unkeyedContainer()
    }

    func superDecoder() throws -> any Decoder { throw WrongShape() }

    func superDecoder(forKey key: Key) throws -> any Decoder { try member(key) }

    private func member(_ key: Key) throws -> LiteralDecoder {
        let name = key.stringValue
        guard let member = members.last(where: { $0.name == name }) else { throw WrongShape() }
        return LiteralDecoder(literal: member.value)
    }
}

private struct Elements: UnkeyedDecodingContainer {
    let elements: [JSONLiteral]
    var currentIndex = 0
    var codingPath: [any CodingKey] { [] }
    var count: Int? { elements.count }
    var isAtEnd: Bool { currentIndex == elements.count }

    mutating func decodeNil() -> Bool {
        guard !isAtEnd, elements[currentIndex] == .null else { return false }
        currentIndex += 1
        return true
    }

    mutating func decode<Value: Decodable>(_ type: Value.Type) throws -> Value { try next().decode(type) }

    mutating func nestedContainer<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
        try next().container(keyedBy: type)
    }

    mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer { try next().unkeyedContainer() }

    mutating func superDecoder() throws -> any Decoder { try next() }

    private mutating func next() throws -> LiteralDecoder {
        guard !isAtEnd else { throw WrongShape() }
        currentIndex += 1
        return LiteralDecoder(literal: elements[currentIndex - 1])
    }
}
