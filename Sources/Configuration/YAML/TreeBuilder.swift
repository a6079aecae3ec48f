/// Makes the tree of a file's one document, and does what libyaml leaves undone: aliases, `<<`, repeated keys, limits.
struct TreeBuilder {
    private let parser: YAMLParser
    private let log: ErrorLog
    private var anchors: [String: YAMLNode] = [:]
    private var weight = 0

    /// Nil if the file holds no value. Faults that leave the rest readable go to `log`.
    static func tree(of bytes: [UInt8], in file: IncludedFile? = nil, log: ErrorLog) throws(YAMLError) -> YAMLNode? {
        let text = try decodeSource(bytes)
        do {
            return try tree(ofUTF8: text, in: file, log: log)
        } catch  where text.contains(UInt8(ascii: "\t")) {
            return try tree(ofUTF8: replacingIdleTabs(in: text), in: file, log: log)
        }
    }

    private static func tree(ofUTF8 text: [UInt8], in file: IncludedFile?, log: ErrorLog) throws(YAMLError) -> YAMLNode?
    {
        var builder = TreeBuilder(parser: YAMLParser(try joiningSurrogatePairs(in: text), in: file), log: log)
        var root: YAMLNode?
        while try builder.parser.next() != nil {
            guard let node = try builder.nextNode(depth: 0), !node.isNull else { continue }
            guard root == nil else {
                throw YAMLError(place: node.place, message: "a second YAML document starts here. Remove the `---`")
            }
            root = node
        }
        return root
    }

    /// Nil at the end of the enclosing collection.
    private mutating func nextNode(depth: Int) throws(YAMLError) -> YAMLNode? {
        guard let event = try parser.next() else { return nil }
        var content: YAMLNode.Content
        switch event.kind {
        case .collectionEnd, .documentStart: return nil
        case .alias(let name):
            guard let node = anchors[name] else { return undefinedAlias(name, at: event.place) }
            try admit(weight: node.weight, depth: depth + node.depth, at: event.place)
            return node
        case .scalar(let text, .plain) where text.unicodeScalars.first == "\u{a0}":
            throw YAMLError(place: event.place, message: "YAML takes a no-break space for text. Use ordinary spaces")
        case .scalar(let text, let style):
            try admit(weight: 1 + text.utf8.count / 32, depth: depth, at: event.place)
            content = .scalar(text, isPlain: style == .plain && event.tag != "tag:yaml.org,2002:str")
        case .listStart, .mappingStart:
            try admit(weight: 1, depth: depth + 1, at: event.place)
            var items: [YAMLNode] = []
            while let item = try nextNode(depth: depth + 1) { items.append(item) }
            content = if case .listStart = event.kind { .list(items) } else { .mapping(entries(from: items)) }
        }
        if let tag = event.tag, !Self.plainTags.contains(tag) {
            log.report("YAML tags have no meaning here. Put quotes around text that starts with `!`", at: event.place)
            content = .invalid
        }
        let node = YAMLNode(content, at: event.place)
        if let anchor = event.anchor { anchors[anchor] = node }
        return node
    }

    private static let plainTags = ["str", "int", "float", "bool", "null", "map", "seq"].map {
        "tag:yaml.org,2002:" + $0
    }

    private mutating func admit(weight added: Int, depth: Int, at place: Place) throws(YAMLError) {
        weight += added
        if depth > YAMLNode.depthLimit {
            throw YAMLError(place: place, message: "the file nests deeper than \(YAMLNode.depthLimit) levels")
        }
        if weight > YAMLNode.weightLimit {
            throw YAMLError(
                place: place,
                message: "with its aliases written out, the file has more than \(YAMLNode.weightLimit) values")
        }
    }

    /// The name is not quoted, since it may be a password that starts with `*`.
    private func undefinedAlias(_ name: String, at place: Place) -> YAMLNode {
        log.report(
            "this alias names no anchor that ends before it. "
                + (didYouMean(name, among: anchors.keys) ?? "Put quotes around text that starts with `*`"),
            at: place)
        return YAMLNode(.invalid, at: place)
    }

    /// A mapping's own keys win over merged ones, and an earlier merged mapping wins over a later one.
    private func entries(from items: [YAMLNode]) -> [YAMLNode.Entry] {
        var entries: [YAMLNode.Entry] = []
        var places: [[UInt8]: Place] = [:]
        var merge: (position: Int, value: YAMLNode)?
        for index in stride(from: 0, to: items.count - 1, by: 2) {
            let (key, value) = (items[index], items[index + 1])
            guard case .scalar(let name, let isPlain) = key.content else {
                if case .invalid = key.content { continue }
                log.report("a key must be text. Put quotes around one that has brackets or braces", at: key.place)
                continue
            }
            if let first = places[Array(name.utf8)] {
                log.report("the key \(cited(name)) is repeated; it is also on line \(first.line)", at: key.place)
                continue
            }
            places[Array(name.utf8)] = key.place
            if name == "<<", isPlain {
                merge = (entries.count, value)
            } else {
                entries.append(YAMLNode.Entry(key: name, place: key.place, value: value))
            }
        }
        guard let merge else { return entries }
        let merged = mergedEntries(of: merge.value).filter {
            places.updateValue($0.place, forKey: Array($0.key.utf8)) == nil
        }
        entries.insert(contentsOf: merged, at: merge.position)
        return entries
    }

    private func mergedEntries(of node: YAMLNode) -> [YAMLNode.Entry] {
        let sources = if case .list(let items) = node.content { items } else { [node] }
        return sources.flatMap { source -> [YAMLNode.Entry] in
            if case .mapping(let entries) = source.content { return entries }
            // What the mapping was meant to hold is unknown, so whatever it now lacks is no news.
            log.isTreeIncomplete = true
            if case .invalid = source.content { return [] }
            log.report("`<<` takes a mapping or a list of them, as in `<<: *shared`", at: source.place)
            return []
        }
    }
}
