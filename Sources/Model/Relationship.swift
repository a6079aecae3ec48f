package struct Relationship: Sendable, Equatable, Codable {
    package var name: String
    package var originalNames: [String] = []
    /// The entity that it leads to.
    package var target: Int
    package var isToMany: Bool
    /// The target's relationship that leads back, which may be this one. Nil for a one-way or a transient one.
    package var inverse: Int?
    package var deleteRule: DeleteRule
    package var isRequired = false
    package var isOrdered = false
    package var minimum: Int?
    package var maximum: Int?
    package var deletesOrphans = false
    /// For a transient one, the stored relationships that it follows, each an index into the entity reached so far.
    package var derivedPath: [Int]?

    package init(name: String, target: Int, isToMany: Bool, inverse: Int? = nil, deleteRule: DeleteRule = .nullify) {
        self.name = name
        self.target = target
        self.isToMany = isToMany
        self.inverse = inverse
        self.deleteRule = deleteRule
    }

    package var isStored: Bool { derivedPath == nil }
}

package enum DeleteRule: String, Sendable, Codable, CaseIterable {
    case nullify, cascade, deny
    case noAction = "no_action"
}
