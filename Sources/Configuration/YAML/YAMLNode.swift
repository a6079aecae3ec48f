/// A YAML value with its aliases and merges resolved. An alias shares the node that it names.
final class YAMLNode {
    static let depthLimit = 100
    /// The most that a file may weigh with every alias written out.
    static let weightLimit = 500_000

    enum Content {
        /// YAML gives no types: a scalar is read as what its key expects. One that is not plain is always text.
        case scalar(String, isPlain: Bool)
        case list([YAMLNode])
        case mapping([Entry])
        /// An error has been reported for it.
        case invalid
    }

    struct Entry {
        let key: String
        let place: Place
        let value: YAMLNode
    }

    let content: Content
    let place: Place
    /// One for each value in it, and one more for each 32 bytes of text.
    let weight: Int
    let depth: Int

    init(_ content: Content, at place: Place) {
        self.content = content
        self.place = place
        switch content {
        case .invalid: (weight, depth) = (1, 0)
        case .scalar(let text, _): (weight, depth) = (1 + text.utf8.count / 32, 0)
        case .list(let items):
            weight = items.reduce(1) { $0 + $1.weight }
            depth = items.reduce(0) { max($0, $1.depth) } + 1
        case .mapping(let entries):
            weight = entries.reduce(1) { $0 + $1.key.utf8.count / 32 + $1.value.weight }
            depth = entries.reduce(0) { max($0, $1.value.depth) } + 1
        }
    }

    /// By the core schema of YAML 1.2.
    var isNull: Bool {
        guard case .scalar(let text, isPlain: true) = content else { return false }
        return ["", "~", "null", "Null", "NULL"].contains(text)
    }
}
