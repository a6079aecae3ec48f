extension JSONLiteral {
    /// An object, without the members that are nil.
    package static func members(_ pairs: KeyValuePairs<String, JSONLiteral?>) -> JSONLiteral {
        .object(pairs.compactMap { name, value in value.map { Member(name: name, value: $0) } })
    }

    package static func names(_ names: some Sequence<String>) -> JSONLiteral { .array(names.map { .string($0) }) }

    package static func integer(_ number: Int) -> JSONLiteral { .number("\(number)") }

    package static func text(_ text: String?) -> JSONLiteral { text.map(string) ?? .null }

    /// Nil unless it is an object.
    package var members: [Member]? { if case .object(let members) = self { members } else { nil } }
}
