import SyncdJSONStream

/// An item of `values` in a `for_each`.
package struct ListedValue: Sendable, Equatable {
    /// What the request and the map call an item that is not a mapping.
    package static let soleName = "value"

    /// In the order of their names.
    package let members: [JSONLiteral.Member]

    package init(_ literal: JSONLiteral) {
        if case .object(let members) = literal {
            self.members = members.sorted { $0.name < $1.name }
        } else {
            members = [.init(name: Self.soleName, value: literal)]
        }
    }

    /// What `$parent` stands for.
    var object: JSONLiteral { .object(members) }

    /// Tells it from the others, in the store and in messages.
    package var name: String {
        guard members.count == 1, members[0].name == Self.soleName else { return object.description }
        return members[0].value.scalarText ?? members[0].value.description
    }
}
