import SyncdModel

/// Names that SQLite must be able to tell apart, which it does without regard to case.
struct Namespace {
    static let lengthLimit = 128

    /// What holds each name, in words.
    private var owners: [String: (name: String, owner: String, place: Place)] = [:]

    /// Takes a name for `owner`, such as "the attribute", or reports at the node's key why it cannot be had.
    @discardableResult
    mutating func claim(_ name: String, for owner: String, at node: Node) -> Bool {
        let folded = name.lowercased()
        if folded == "rowid" || folded.hasPrefix("sqlite_") {
            node.reportKey("\(owner) \(cited(name)) has a name that SQLite keeps for itself. Choose another")
            return false
        }
        if let other = owners[folded] {
            let reason = other.name == name ? "" : ", since names must differ by more than case"
            let place = other.place.file == node.keyPlace.file ? "" : " at \(node.log.name(other.place))"
            node.reportKey(
                "\(owner) \(cited(name)) collides with \(other.owner) \(cited(other.name))\(place)\(reason). Rename one"
            )
            return false
        }
        owners[folded] = (name, owner, node.keyPlace)
        return true
    }

    /// Claims the key of an entity or a field, and checks its spelling.
    mutating func declare(_ node: Node, as owner: String) {
        if node.keyNode.name() != nil { claim(node.key, for: owner, at: node) }
    }
}

extension Node {
    func name() -> String? {
        guard let text = text("a name") else { return nil }
        guard text.utf8.first?.isASCIILetter == true, text.utf8.allSatisfy(\.isNameCharacter) else {
            return refuse(
                "\(cited(text)) cannot be a name: use the letters A to Z, digits and `_`, and start with a letter. "
                    + "A feed's `map` can read a member of any name")
        }
        return text.utf8.count <= Namespace.lengthLimit
            ? text : refuse("a name may have at most \(Namespace.lengthLimit) characters")
    }
}

/// The `original_name`s among a set of siblings. Each must lead to one of them, or a migration could not choose.
struct Renames {
    private var owners: [String: String]

    init(among siblings: [Node]) { owners = Dictionary(siblings.map { ($0.key, $0.key) }) { first, _ in first } }

    mutating func originalNames(_ node: Node?, of owner: String) -> [String] {
        (node?.items ?? []).compactMap { item in
            guard let name = item.name() else { return nil }
            guard let other = owners[name] else {
                owners[name] = owner
                return name
            }
            if other == owner { return nil }
            return item.refuse(
                other == name
                    ? "\(cited(name)) is still in use, so it cannot be an original name. Rename first, and reuse it later"
                    : "\(cited(name)) is already the original name of \(cited(other))")
        }
    }
}
