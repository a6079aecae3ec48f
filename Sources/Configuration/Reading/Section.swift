import SyncdModel

/// A mapping with a fixed set of keys. A key whose value is null counts as left out, so it can undo a merged one.
struct Section<Key: Vocabulary> {
    let node: Node
    private var values: [Key: Node] = [:]
    /// The values of unknown keys that are close to no missing one. They may be meant as anything.
    private(set) var strays: [Node] = []

    /// `what` describes the mapping to someone who wrote another kind of value.
    init?(_ node: Node, _ what: String, ignoring isIgnored: (String) -> Bool = { _ in false }) {
        guard let entries = node.entries(what) else { return nil }
        self.node = node
        var unknown: [Node] = []
        for entry in entries where !isIgnored(entry.key) {
            if let key = Key(rawValue: entry.key) { values[key] = entry } else { unknown.append(entry) }
        }
        for entry in unknown {
            let nearest = node.log.isFull ? nil : nearestName(to: entry.key, among: Key.names).flatMap(Key.init)
            entry.reportKey(Self.complaint(about: entry, nearest: nearest))
            // Reading it as the key that was meant spares the errors that its absence would cause.
            if let nearest, values[nearest] == nil { values[nearest] = entry.muted } else { strays.append(entry) }
        }
    }

    private static func complaint(about entry: Node, nearest: Key?) -> String {
        // A key without a value is often the tail of some other value, and that may be a secret.
        guard entry.scalar != "" || !entry.isNull || (nearest != nil && entry.key.utf8.allSatisfy(\.isNameCharacter))
        else {
            return
                "an unknown key without a value. Put a space after each colon, and quotes around text that has a comma"
        }
        return "unknown key \(cited(entry.key)). \(advice(for: entry.key, among: Key.names))"
    }

    subscript(key: Key) -> Node? { values[key].flatMap { $0.isNull ? nil : $0 } }

    /// Gives a null value too.
    func written(_ key: Key) -> Node? { values[key] }

    func require(_ key: Key, _ example: String, or otherwise: String? = nil) -> Node? {
        if self[key] == nil, !node.log.isTreeIncomplete {
            node.reportKey(
                "\(cited(node.key)) needs `\(key.rawValue)`, as in `\(key.rawValue): \(example)`"
                    + (otherwise.map { ". Or \($0)" } ?? ""))
        }
        return self[key]
    }

    /// Reports each of the keys that is there, as "`key` " and the reason.
    func forbid(_ keys: [Key], _ reason: @autoclosure () -> String) {
        for key in keys { self[key]?.reportKey("`\(key.rawValue)` \(reason())") }
    }
}
