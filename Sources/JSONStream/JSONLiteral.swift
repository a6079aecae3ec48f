/// A small JSON document as a tree, such as a request's body, a constant, or a value to match.
package indirect enum JSONLiteral: Sendable, Equatable {
    package struct Member: Sendable, Equatable {
        package var name: String
        package var value: JSONLiteral

        package init(name: String, value: JSONLiteral) {
            self.name = name
            self.value = value
        }
    }

    case null
    case boolean(Bool)
    /// As written, and valid as a JSON number.
    case number(String)
    case string(String)
    case array([JSONLiteral])
    case object([Member])
}
