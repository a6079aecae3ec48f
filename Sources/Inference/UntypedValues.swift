import SyncdJSONStream

/// CSV and XML have only text. This gives their samples the shapes and types that JSON would have shown, going by
/// all the values at each place.
enum UntypedValues {
    /// Text in RSS and Atom, even where today's are all digits.
    private static let newsTexts: Set = ["guid", "id", "title", "description", "summary", "content"]

    static func typed(_ records: [JSONLiteral]) -> [JSONLiteral] {
        guard records.first?.elements != nil else { return regular(records, isNews: false) }
        let width = records.compactMap(\.elements?.count).max() ?? 0
        guard width <= FieldFinder.fieldLimit else { return records }
        let columns = (0..<width).map { column in scalars(records.map { $0.elements?.dropFirst(column).first ?? .null })
        }
        return records.indices.map { row in .array(columns.map { $0[row] }) }
    }

    static func regular(xml document: JSONLiteral) -> JSONLiteral {
        regular([document], isNews: ListFinder.newsItems(in: document) != nil)[0]
    }

    /// The values of one place. If one is a list or an object, all become that.
    private static func regular(_ values: [JSONLiteral], name: String = "", isNews: Bool) -> [JSONLiteral] {
        let mayRepeat = isNews && ["item", "entry", "category"].contains(name)
        guard mayRepeat || values.contains(where: { $0.elements != nil || $0["@rel"] == .string("next") }) else {
            return elements(values, name: name, isNews: isNews)
        }
        let lists = values.map { $0.elements ?? [$0] }
        var rest = elements(lists.flatMap(\.self), name: name, isNews: isNews)[...]
        return lists.map { list in
            defer { rest = rest.dropFirst(list.count) }
            return .array(Array(rest.prefix(list.count)))
        }
    }

    private static func elements(_ values: [JSONLiteral], name: String, isNews: Bool) -> [JSONLiteral] {
        guard values.contains(where: { $0.members != nil }) else {
            return isNews && newsTexts.contains(name) ? values : scalars(values)
        }
        var objects = values.map { $0.members ?? ($0 == .string("") ? [] : [.init(name: "#text", value: $0)]) }
        var places: [String: [(object: Int, member: Int)]] = [:]
        for (object, members) in objects.enumerated() {
            for (index, member) in members.enumerated() { places[member.name, default: []].append((object, index)) }
        }
        for (member, places) in places {
            let found = places.map { objects[$0.object][$0.member].value }
            let made =
                member == "#text"
                ? elements(found, name: name, isNews: isNews) : regular(found, name: member, isNews: isNews)
            for (place, value) in zip(places, made) { objects[place.object][place.member].value = value }
        }
        return objects.map(JSONLiteral.object)
    }

    /// JSON's own numbers are the plain ones: `007` and `+44` are not among them.
    private static func scalars(_ values: [JSONLiteral]) -> [JSONLiteral] {
        let texts = values.compactMap(\.keyText)
        guard !texts.isEmpty else { return values.map { _ in .string("") } }
        if texts.allSatisfy({ $0.last?.isNumber == true && (try? JSONLiteral(parsing: $0)) == .number($0) }) {
            return values.map { $0.keyText.map(JSONLiteral.number) ?? .null }
        }
        guard texts.allSatisfy({ ["true", "false"].contains($0.lowercased()) }) else { return values }
        return values.map { $0.keyText.map { .boolean($0.lowercased() == "true") } ?? .null }
    }
}
