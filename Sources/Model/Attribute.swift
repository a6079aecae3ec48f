package struct Attribute: Sendable, Equatable, Codable {
    package var name: String
    package var originalNames: [String] = []
    package var type: AttributeType
    package var isRequired: Bool
    /// `.null` when there is none.
    package var defaultValue: Value = .null
    /// The declared spellings of an enum.
    package var values: [String] = []
    /// The SQL expression of a transient attribute.
    package var derived: String?
    package var stamp: Stamp?

    package init(name: String, type: AttributeType, isRequired: Bool = false) {
        self.name = name
        self.type = type
        self.isRequired = isRequired
    }
}

package enum AttributeType: String, Sendable, Codable, CaseIterable, BitwiseCopyable {
    case text, integer, real, boolean, timestamp, date, json
    case enumeration = "enum"
}
