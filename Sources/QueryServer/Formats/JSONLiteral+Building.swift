import JSONStream

extension JSONLiteral {
    /// An object without the members that are nil.
    static func members(_ members: KeyValuePairs<String, JSONLiteral?>) -> JSONLiteral {
        .object(members.compactMap { name, value in value.map { Member(name: name, value: $0) } })
    }

    static func names(_ names: some Sequence<String>) -> JSONLiteral { .array(names.map { .string($0) }) }
}
