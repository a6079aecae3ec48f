import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// Finds the placeholders in the text of one request, and holds them to what its feed can fill.
final class TemplateReader {
    enum Place { case url, path, query, header, body }

    /// A placeholder that depends on keys which are read after the request.
    struct Use {
        let source: Placeholder.Source
        let node: Node
        let isInURL: Bool
    }

    private static let words: [String: Placeholder.Source] = [
        "now": .now, "cursor": .cursor, "page": .page, "from": .from, "to": .to, "next": .next,
    ]

    let parent: ParentRow?
    /// Nil for an entry that has an error.
    let secrets: [String: Secret?]
    private(set) var uses: [Use] = []
    private(set) var lookups: [ParentLookup] = []
    /// Whether the parent is named anywhere, be it wrongly.
    private(set) var namesParent = false

    init(parent: ParentRow?, secrets: [String: Secret?]) { (self.parent, self.secrets) = (parent, secrets) }

    func uses(_ source: Placeholder.Source) -> Bool { uses.contains { $0.source == source } }

    func content(_ text: String, at node: Node, in place: Place) -> Setting.Content {
        let template = template(text, at: node, in: place)
        return template.placeholders.isEmpty ? .plain(text) : .template(template)
    }

    func body(_ node: Node) -> JSONTemplate {
        let template: JSONTemplate
        if node.isList {
            template = .array(node.items.map(body))
        } else if node.isMapping, let entries = node.entries("") {
            if entries.count == 1, let only = entries.first, ["env", "credential"].contains(only.key),
                only.scalar != nil
            {
                node.warn(
                    "in a `body`, `{\(only.key): …}` is only JSON. Name it under `secrets`, and write `{$secret.NAME}`")
            }
            template = .object(entries.map { .init(name: $0.key, value: body($0)) })
        } else if case .string(let text) = node.literal {
            template = .string(self.template(text, at: node, in: .body))
        } else {
            return .literal(node.literal)
        }
        return template.placeholders.isEmpty ? .literal(template.written) : template
    }

    func template(_ text: String, at node: Node, in place: Place) -> Template {
        let bytes = Array(text.utf8)
        var pieces: [Template.Piece] = []
        var (done, open) = (0, Int?.none)
        for (index, byte) in bytes.enumerated() {
            if byte == UInt8(ascii: "{") { open = index }
            guard byte == UInt8(ascii: "}"), let start = open else { continue }
            open = nil
            guard let braces = Braces(bytes[start + 1..<index]),
                let found = placeholder(braces, isWhole: index - start + 1 == bytes.count, at: node, in: place)
            else { continue }
            pieces += [.text(String(decoding: bytes[done..<start], as: UTF8.self)), .placeholder(found)]
            done = index + 1
        }
        return Template(pieces: pieces + [.text(String(decoding: bytes[done...], as: UTF8.self))])
    }

    /// Nil for braces that are text. One with an error is still given, so that it causes no second one.
    private func placeholder(_ braces: Braces, isWhole: Bool, at node: Node, in place: Place) -> Placeholder? {
        let isInURL = place == .url || place == .path
        guard isInURL || !braces.keepsSlashes else { return nil }
        let source: Placeholder.Source
        var isTime = true
        if let word = braces.word {
            if word == "parent" {
                (source, isTime) = (.parent(braces.name), column(braces.name, at: node))
            } else if word == "secret" {
                (source, isTime) = (.secret(secret(braces.name, at: node)), false)
            } else if let known = Self.words[word] {
                if !braces.name.isEmpty { node.report("`$\(word)` has no members. Write `{$\(word)}`") }
                (source, isTime) = (known, known != .page)
                uses.append(Use(source: known, node: node, isInURL: isInURL))
            } else {
                let names = Self.words.keys.sorted() + ["parent", "secret"]
                if braces.hasPlausibleFormat, let nearest = nearestName(to: word, among: names) {
                    node.warn("\(cited(braces.written)) is sent as it is written. Did you mean `$\(nearest)`?")
                }
                return nil
            }
        } else {
            guard isShortForm(braces, isWhole: isWhole, at: node, in: place) else { return nil }
            (source, isTime) = (.parent(braces.name), column(braces.name, at: node))
        }
        var placeholder = Placeholder(source, written: braces.written)
        placeholder.keepsSlashes = braces.keepsSlashes
        guard isTime || (braces.offset == nil && braces.format == nil) else {
            node.report("\(cited(braces.written)) is not a time, so it takes no offset or format")
            return placeholder
        }
        if let offset = braces.offset {
            let span = node.standing(for: String(offset.dropFirst()), in: braces.written).duration(allowingZero: true)
            placeholder.offset = (span?.microseconds ?? 0) * (offset.hasPrefix("-") ? -1 : 1)
        }
        placeholder.format = braces.format.flatMap { node.standing(for: $0, in: braces.written).timeWriter() }
        return placeholder
    }

    /// `{name}`. Outside `url` it must be all of the value, since GraphQL and the like write it too.
    private func isShortForm(_ braces: Braces, isWhole: Bool, at node: Node, in place: Place) -> Bool {
        guard let parent else {
            guard place == .url, braces.format == nil, !braces.keepsSlashes else { return false }
            node.report("a `{field}` in a URL needs `for_each`. A secret is `{$secret.NAME}`; a literal brace is `%7B`")
            return false
        }
        if braces.format == nil, place == .url || place == .path { return true }
        guard parent.names.contains(braces.name) else { return false }
        if isWhole, braces.format == nil { return true }
        if braces.format == nil ? place != .body : braces.hasPlausibleFormat {
            let long = "{$parent." + braces.written.dropFirst(braces.keepsSlashes ? 2 : 1)
            node.warn(
                "\(cited(braces.written)) is sent as it is written. For the parent's column, write \(cited(long))")
        }
        return false
    }

    /// Checks the name, and gives whether it may be that of a time.
    private func column(_ name: String, at node: Node) -> Bool {
        namesParent = true
        guard let parent else {
            node.report("`{$parent.…}` needs `for_each`, and a login cannot use it")
            return true
        }
        let attribute: Attribute?
        if name.contains("."), !parent.isListed {
            let lookup = parent.lookup(name, at: node)
            if let lookup, !lookups.contains(lookup) { lookups.append(lookup) }
            attribute = lookup?.column.attribute
        } else {
            attribute = parent.column(named: name, at: node).map { parent.columns[$0].attribute }
        }
        return attribute.map { $0.type == .timestamp || $0.type == .date } ?? true
    }

    private func secret(_ name: String, at node: Node) -> Secret {
        if secrets[name] == nil {
            node.report("`secrets` has no entry \(cited(name)). \(advice(for: name, among: secrets.keys.sorted()))")
        }
        return secrets[name].flatMap(\.self) ?? .environment(name)
    }
}

extension Node {
    /// A part of this value, to be read as a value of its own with the same place. `whole` names it in messages.
    func standing(for text: String, in whole: String) -> Node {
        Node(yaml: YAMLNode(.scalar(text, isPlain: false), at: yaml.place), key: whole, keyPlace: keyPlace, log: log)
    }
}
