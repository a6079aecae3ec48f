import SyncdModel
import SyncdPosix

enum HistoryKey: String, Vocabulary { case `for`, ignore }

extension Stamp: Vocabulary {}

extension Catalog {
    private static let forever = "forever"

    /// Reads `keep_history`, and takes the names that it needs.
    mutating func readHistory(of entity: Int, tables: inout Namespace) {
        guard let node = sources[entity].section?[.keepHistory] else { return }
        var history = KeptHistory()
        if node.isMapping, let section = Section<HistoryKey>(node, "a mapping such as `{for: 90d, ignore: [views]}`") {
            history.microseconds = section[.for].flatMap(Self.microseconds)
            history.ignored = (section[.ignore]?.items ?? []).compactMap { ignored($0, in: entity) }.withoutRepeats()
        } else {
            history.microseconds = Self.microseconds(node)
        }
        model.entities[entity].history = history

        tables.claim(model.entities[entity].historyName, for: "the table of versions", at: node)
        for column in model.columns(of: entity)
        where [KeptHistory.validFrom, KeptHistory.validTo].contains(column.name.lowercased()) {
            node.reportKey(
                "the table of versions needs the name of the column \(cited(column.name)). Rename the column")
        }
    }

    /// The `stamp` of an attribute that has been read but for that.
    static func stamp(in section: Section<AttributeKey>, of attribute: Attribute) -> Stamp? {
        section.forbid([.default, .derived], "does not go with `stamp`")
        if attribute.isRequired { section.forbid([.required], "does not go with `stamp`") }
        if attribute.type != .timestamp { section.forbid([.stamp], "is for `type: timestamp`") }
        return section[.stamp]?.choice(of: Stamp.self)
    }

    /// Nil for ever.
    private static func microseconds(_ node: Node) -> Int64? {
        if node.scalar == forever { return nil }
        guard node.scalar?.first?.isNumber == true else {
            return node.parsed(as: "`\(forever)` or a duration such as 90d") { _ in nil }
        }
        return node.duration()?.microseconds
    }

    private func ignored(_ node: Node, in entity: Int) -> Int? {
        guard let field = field(named: node, in: entity) else { return nil }
        let definition = model.entities[entity]
        guard case .attribute(let index) = field, definition.attributes[index].derived == nil else {
            return node.expected("stored attributes, and \(describe(field, in: entity))")
        }
        guard definition.key.contains(field) else { return index }
        return node.refuse("\(cited(definition.name(of: field))) is part of the key, so it cannot be ignored")
    }
}
