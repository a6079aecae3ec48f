import SyncEngine
import SyncdJSONStream

/// Where a document keeps some records, and in which form.
struct RecordList {
    enum Form { case array, single, dictionary, dictionaryOfArrays, columns }

    var steps: [Path.Step] = []
    var form: Form
    /// Of the member that holds it.
    var name: String?
    /// The member that its format makes the key.
    var id: String?

    var path: Path { Path(steps: steps + (form == .dictionary || form == .dictionaryOfArrays ? [.everyMember] : [])) }

    /// The records, each with its key if they are in a dictionary. Nil if this document lacks the list.
    func records(in document: JSONLiteral) -> [(key: String?, value: JSONLiteral)]? {
        guard let value = document.value(at: steps) else { return nil }
        switch form {
        case .array: return value.elements?.map { (nil, $0) }
        case .single: return [(nil, value)]
        case .dictionary: return value.members?.map { ($0.name, $0.value) }
        case .dictionaryOfArrays:
            return value.members?.flatMap { member in (member.value.elements ?? []).map { (member.name, $0) } }
        case .columns:
            let columns = (value.members ?? []).map { ($0.name, $0.value.elements ?? []) }
            return (0..<(columns.map(\.1.count).min() ?? 0)).map { row in
                (nil, .object(columns.map { .init(name: $0, value: $1[row]) }))
            }
        }
    }
}

/// Finds the lists of records in a document.
struct ListFinder {
    private struct Candidate {
        var list: RecordList
        var count: Int
        var isScalars: Bool
        var isUsual: Bool { list.name.map { ListFinder.usualNames.contains($0.folded) } ?? false }
    }

    /// Names that say "the records are here" and nothing about them.
    static let usualNames: Set = [
        "data", "results", "result", "items", "records", "rows", "entries", "value", "values", "content", "hits",
        "docs",
        "list", "objects", "elements", "edges", "nodes", "response", "payload", "d", "hydramember", "resources",
    ]
    /// Members that describe the response.
    private static let asideNames: Set = [
        "errors", "error", "warnings", "links", "meta", "metadata", "pagination", "paging", "bbox", "crs", "context",
    ]
    private static let depthLimit = 8
    private static let listLimit = 8
    /// A document with an id of its own is one record, unless it holds a list of this many.
    private static let longList = 20

    private var candidates: [Candidate] = []
    /// The scalars outside any list.
    private var looseValues = 0
    private var hasEmptyList = false
    /// The names of its elements are never data.
    private let isXML: Bool

    private init(isXML: Bool) { self.isXML = isXML }

    /// The items of RSS or the entries of Atom, with the name of their key.
    static func newsItems(in document: JSONLiteral) -> RecordList? {
        let ways = [
            (["rss", "channel", "item"], "guid"), (["feed", "entry"], "id"), (["RDF", "item"], "@rdf:about"),
        ]
        return ways.lazy.compactMap { names, id in
            let steps = names.map { Path.Step.member(Array($0.utf8)) }
            let isThere = document.value(at: names[0] == "rss" ? steps.dropLast() : steps) != nil
            return isThere ? RecordList(steps: steps, form: .array, name: names.last, id: id) : nil
        }.first
    }

    /// The lists of objects outside the `loaded` places, with their lengths.
    static func otherLists(in value: JSONLiteral, at steps: [Path.Step] = [], beside loaded: [[Path.Step]])
        -> [(path: Path, count: Int)]
    {
        guard !loaded.contains(steps), steps.count <= depthLimit * 2 else { return [] }
        if let elements = value.elements, !loaded.contains(where: { $0.starts(with: steps) }) {
            return elements.contains { $0.members != nil } ? [(Path(steps: steps), elements.count)] : []
        }
        let inElements = (value.elements ?? []).enumerated().map { (Path.Step.element($0), $1) }
        let inMembers = (value.members ?? []).map { (Path.Step.member(Array($0.name.utf8)), $0.value) }
        return (inElements + inMembers).flatMap { otherLists(in: $1, at: steps + [$0], beside: loaded) }
    }

    /// The main list and then the others, longest first. Empty if the document holds no records.
    static func lists(in document: JSONLiteral, isXML: Bool) -> [RecordList] {
        if isXML, let items = newsItems(in: document) { return [items] }
        var finder = ListFinder(isXML: isXML)
        finder.visit(document, at: RecordList(form: .array))
        let ranked = finder.candidates.sorted { $0.count > $1.count }
        let (structured, scalars) = (ranked.filter { !$0.isScalars }, ranked.filter(\.isScalars))
        let single = singleRecord(in: document)
        let hasID = single.flatMap { document.value(at: $0.steps) }.map { Series([$0]).idMember != nil } == true
        if let main = structured.first(where: \.isUsual) ?? structured.first {
            if let single, hasID, !isXML, !main.isUsual, main.count < longList { return [single] }
            return [main.list] + structured.map(\.list).filter { $0.steps != main.list.steps }.prefix(listLimit - 1)
        }
        if !hasID, let main = scalars.first(where: { $0.isUsual || $0.count >= finder.looseValues }) {
            return [main.list]
        }
        return finder.hasEmptyList && !hasID ? [] : single.map { [$0] } ?? []
    }

    /// The document, or what its envelope wraps.
    private static func singleRecord(in document: JSONLiteral) -> RecordList? {
        guard var members = document.members, !members.isEmpty else { return nil }
        var list = RecordList(form: .single)
        while list.steps.count < depthLimit, Series([.object(members)]).idMember == nil,
            let inner = members.first(where: {
                $0.value.members?.isEmpty == false && (members.count == 1 || usualNames.contains($0.name.folded))
            })
        {
            list.steps.append(.member(Array(inner.name.utf8)))
            (list.name, members) = (inner.name, inner.value.members ?? [])
        }
        return list
    }

    private mutating func visit(_ value: JSONLiteral, at place: RecordList) {
        if let elements = value.elements { return visit(elements.filter { $0 != .null }, at: place) }
        guard let members = value.members else {
            looseValues += 1
            return
        }
        if !isXML, let form = Self.form(of: members, isRoot: place.steps.isEmpty) {
            let list = RecordList(steps: place.steps, form: form, name: place.name)
            let records = RecordList(form: form).records(in: value) ?? []
            let isScalars = records.allSatisfy { $0.value.scalarText != nil || $0.value == .null }
            return candidates.append(Candidate(list: list, count: records.count, isScalars: isScalars))
        }
        guard place.steps.count < Self.depthLimit else { return }
        for member in members where !Self.asideNames.contains(member.name.folded) {
            let steps = place.steps + [.member(Array(member.name.utf8))]
            visit(member.value, at: RecordList(steps: steps, form: .array, name: member.name))
        }
    }

    private mutating func visit(_ elements: [JSONLiteral], at place: RecordList) {
        // `[{"page": 1}, [records]]` is an envelope.
        if elements.count == 2, elements[0].members != nil, elements[1].elements?.first?.members != nil {
            return visit(elements[1], at: RecordList(steps: place.steps + [.element(1)], form: .array))
        }
        guard !elements.isEmpty else {
            let isList = place.name.map { Self.usualNames.contains($0.folded) || $0.singular != $0 } ?? true
            hasEmptyList = hasEmptyList || isList
            return
        }
        let isScalars = elements.allSatisfy { $0.scalarText != nil }
        candidates.append(Candidate(list: place, count: elements.count, isScalars: isScalars))
    }

    /// Nil for an object whose members are fields.
    private static func form(of members: [JSONLiteral.Member], isRoot: Bool) -> RecordList.Form? {
        let (values, names) = (Series(members.map(\.value)), members.map(\.name))
        let isKeyedByData = names.lookLikeData
        guard members.count > 1 || isKeyedByData else { return nil }
        if members.count == 1, names[0].first?.isNumber == false {
            // `{"PVPC": […]}` names its list, however much that looks like a code.
            let inner = [members[0].value] + (members[0].value.members ?? []).map(\.value)
            if values.isArrays || inner.contains(where: { $0.elements?.first?.members != nil }) { return nil }
        }
        if values.isArrays {
            let lengths = Set(members.map { $0.value.elements?.count })
            let items = values.spread
            if members.count > 1, lengths.count == 1, lengths != [0],
                values.values.count(where: { $0.elements?.contains { $0.scalarText != nil } == true }) * 2
                    > members.count
            {
                return .columns
            }
            let isGrouped = items.isObjects && (isKeyedByData || members.count > 3) && areAlike(items)
            return isGrouped || (isKeyedByData && !items.cells.isEmpty) ? .dictionaryOfArrays : nil
        }
        guard values.cells.count == members.count else { return nil }
        if values.isObjects {
            let isEnvelope = names.contains { asideNames.contains($0.folded) } && members.count < longList
            return isKeyedByData || (areAlike(values) && !isEnvelope) ? .dictionary : nil
        }
        let isUniform = values.values.allSatisfy(\.isString) || values.values.allSatisfy(\.isNumber)
        let isTable = members.count >= 100 || (isKeyedByData && members.count >= (isRoot ? 3 : 2))
        return isUniform && isTable ? .dictionary : nil
    }

    /// Whether the objects mostly have the members that are common among them.
    private static func areAlike(_ objects: Series) -> Bool {
        let common = objects.members.filter { $0.cells.count * 2 > objects.cells.count }
        let all = objects.values.reduce(0) { $0 + ($1.members?.count { $0.value != .null } ?? 0) }
        return !common.isEmpty && common.reduce(0) { $0 + $1.cells.count } * 5 >= all * 3
    }
}
