import SyncEngine
import SyncdJSONStream

/// One kind of record that the feed will list.
struct LoadDraft {
    let entity: EntityDraft
    let records: Path
    var conditions: [YAMLText.Entry] = []
    var isColumns = false
    var doubt: String?

    var entries: [YAMLText.Entry] {
        var entries: [YAMLText.Entry] = [
            .init("entity", entity.name), .init("records", records.description, comment: doubt.map(EntityDraft.unsure)),
        ]
        if isColumns { entries.append(.init("columns", .word("true"))) }
        if !conditions.isEmpty { entries.append(.init("where", .flow(conditions))) }
        if !entity.map.isEmpty {
            let comment = "A field that is not named here reads the member of its own name."
            entries.append(.init("map", .block(entity.map), comment: comment))
        }
        return entries
    }
}

extension LoadDraft {
    /// `isMain` is for the list without which a document is an error.
    init(_ list: RecordList, in documents: [JSONLiteral], name: String, isMain: Bool, modeler: inout Modeler) {
        var found = documents.flatMap { list.records(in: $0) ?? [] }
        if found.contains(where: { $0.value == .null }) {
            found.removeAll { $0.value == .null }
            conditions.append(.init(".", .flow([.init("not", .word("null"))])))
        }
        var input = Modeler.Input(records: [], name: name)
        if let id = list.id, found.allSatisfy({ ($0.value[id]?["#text"] ?? $0.value[id])?.keyText != nil }) {
            input.id = id
        }
        if modeler.format != .csv, Series(found.map(\.value)).isArrays {
            input.columnNames = Self.columnNames(beside: list, in: documents[0], width: found[0].value.elements?.count)
            if input.columnNames.isEmpty, let header = Self.header(of: found.map(\.value)) {
                input.columnNames = header
                found.removeAll { $0.value == .array(header.map(JSONLiteral.string)) }
                conditions.append(.init("[0]", .flow([.init("not", header[0])])))
                doubt = "the first row is taken for the names of the columns."
            }
        }
        if list.form == .single { doubt = "the document is taken for one record." }
        (input.records, input.dictionaryKeys) = (found.map(\.value), found.compactMap(\.key))
        entity = modeler.entity(from: input)
        isColumns = list.form == .columns
        // A wildcard lets a lesser list be absent one day, but would take a record that is an array for a list.
        let mayBeAbsent = !isMain && list.form == .array && input.records.allSatisfy { $0.elements == nil }
        records = mayBeAbsent ? Path(steps: list.steps + [.everyElement]) : list.path
    }

    /// From a member beside the rows that has a name for each column.
    private static func columnNames(beside list: RecordList, in document: JSONLiteral, width: Int?) -> [String] {
        let siblings = document.value(at: list.steps.dropLast())?.members ?? []
        let usual = ["columns", "columnnames", "cols", "fields", "header", "headers"]
        let lists = siblings.filter { usual.contains($0.name.folded) }.compactMap(\.value.elements)
        let names = lists.map { $0.compactMap { ($0["name"] ?? $0["id"] ?? $0["label"] ?? $0).keyText } }
        return names.first { $0.count == width } ?? []
    }

    /// A first row of distinct words, above a column of numbers.
    private static func header(of rows: [JSONLiteral]) -> [String]? {
        let first = rows[0].elements ?? []
        let names = first.filter(\.isString).compactMap(\.keyText).filter { Double($0) == nil }
        let body = Series(rows.filter { $0 != rows[0] })
        guard Set(names).count == first.count, !names.isEmpty else { return nil }
        let hasNumbers = names.indices.prefix(FieldFinder.fieldLimit).contains { index in
            let column = body.element(index, named: "").values
            return !column.isEmpty && column.allSatisfy { $0.scalarText.flatMap(Double.init) != nil }
        }
        return hasNumbers && !body.element(0, named: "").values.contains(first[0]) ? names : nil
    }
}
