import SyncEngine
import SyncdJSONStream

/// What the sampled records hold at one path.
struct Series {
    typealias Cell = (row: Int, value: JSONLiteral)

    /// Members whose content is the record's own, and whose name is left out of its fields' names.
    static let wrappers: Set = ["properties", "attributes", "node", "_source", "fields"]
    private static let idNames = ["id", "uuid", "guid"]

    var path = Path()
    /// The names of the members that lead to it.
    var names: [String] = []
    /// Without the nulls.
    var cells: [Cell] = []
    var isXML = false

    var values: [JSONLiteral] { cells.map(\.value) }

    var isObjects: Bool { !cells.isEmpty && cells.allSatisfy { $0.value.members != nil } }
    var isArrays: Bool { !cells.isEmpty && cells.allSatisfy { $0.value.elements != nil } }

    /// One series for each name in its objects, in the order of first appearance.
    var members: [Series] {
        var all: [Series] = []
        var places: [[UInt8]: Int] = [:]
        for cell in cells {
            for member in cell.value.members ?? [] {
                let name = Array(member.name.utf8)
                let place = places[name] ?? all.count
                if place == all.count {
                    places[name] = place
                    // In XML, a field that meets an element reads its text.
                    let isOwnText = isXML && member.name == "#text" && !path.steps.isEmpty
                    let inner = Series(
                        path: Path(steps: path.steps + [.member(name)]), names: names + [member.name], isXML: isXML)
                    all.append(isOwnText ? Series(path: path, names: names, isXML: true) : inner)
                }
                if member.value != .null { all[place].cells.append((cell.row, member.value)) }
            }
        }
        return all
    }

    func member(_ name: String) -> Series { step(.member(Array(name.utf8)), named: name) { $0[name] } }

    func element(_ index: Int, named name: String) -> Series {
        step(.element(index), named: name) { $0.elements?.dropFirst(index).first }
    }

    /// The elements of its arrays, each with the row of its array. Other values stand for themselves.
    var spread: Series {
        let cells = cells.flatMap { cell in (cell.value.elements ?? [cell.value]).map { (cell.row, $0) } }
        return Series(names: names, cells: cells.filter { $0.1 != .null })
    }

    var memberNames: Set<String> { Set(cells.lazy.flatMap { $0.value.members ?? [] }.map(\.name)) }

    /// The member that all its objects have as their id.
    var idMember: String? {
        guard isObjects, let first = cells.first?.value.members else { return nil }
        let wanted = Self.idNames + [(names.last ?? "").singular.folded + "id"]
        // `id` itself comes before `_id` and `@id`.
        let candidates = ["id"] + wanted.flatMap { name in first.map(\.name).filter { $0.folded == name } }
        return candidates.first { name in cells.allSatisfy { $0.value[name]?.keyText != nil } && !member(name).isCounter
        }
    }

    /// A serializer numbers the objects of each response anew, so its `$id` says nothing of which record this is.
    var isCounter: Bool { names.last == "$id" && values.allSatisfy { $0.wholeNumber != nil } }

    /// The member that holds all that its objects say, as in `{kind, data}`.
    var wrapper: String? {
        guard isObjects, memberNames.count <= 4, idMember == nil, case let members = members,
            let inner = members.first(where: \.isObjects), inner.cells.count == cells.count, let name = inner.names.last
        else { return nil }
        let others = members.filter { $0.names != inner.names }
        guard others.allSatisfy({ $0.values.allSatisfy { $0.scalarText != nil } }), ![name].lookLikeData,
            inner.values.allSatisfy({ $0["coordinates"] == nil }), !Array(inner.memberNames).lookLikeData
        else { return nil }
        let isLabelled = others.allSatisfy { ["kind", "type", "typename", "object"].contains($0.names.last?.folded) }
        return isLabelled || ["data", "item", "record", "payload", "resource"].contains(name.folded) ? name : nil
    }

    /// Whether objects with the same id say the same, either anywhere or within each row.
    func agrees(on id: String, withinRows: Bool = false) -> Bool {
        var seen: [String: [String: String]] = [:]
        for cell in cells {
            let identity = (withinRows ? "\(cell.row) " : "") + (cell.value[id]?.keyText ?? "")
            for member in cell.value.members ?? [] {
                guard let text = member.value.scalarText else { continue }
                let earlier = seen[identity, default: [:]].updateValue(text, forKey: member.name)
                if let earlier, earlier != text { return false }
            }
        }
        return true
    }

    /// From 0 to 1: how many of their member names two series share.
    func likeness(to other: Series) -> Double {
        let (mine, theirs) = (memberNames, other.memberNames)
        return Double(mine.intersection(theirs).count) / Double(max(mine.union(theirs).count, 1))
    }

    private func step(_ step: Path.Step, named name: String, _ value: (JSONLiteral) -> JSONLiteral?) -> Series {
        let found = cells.compactMap { cell in value(cell.value).flatMap { $0 == .null ? nil : (cell.row, $0) } }
        return Series(path: Path(steps: path.steps + [step]), names: names + [name], cells: found)
    }
}

extension Series {
    init(_ records: [JSONLiteral], named name: String? = nil) {
        self.init(names: name.map { [$0] } ?? [], cells: records.enumerated().filter { $1 != .null }.map { ($0, $1) })
    }
}

extension JSONLiteral {
    var elements: [JSONLiteral]? { if case .array(let elements) = self { elements } else { nil } }
    var isString: Bool { if case .string = self { true } else { false } }
    var isNumber: Bool { if case .number = self { true } else { false } }
    var wholeNumber: Int? { scalarText.flatMap { Int($0) } }

    /// Nil for what could not be a key.
    var keyText: String? { (isString || isNumber) && self != .string("") ? scalarText : nil }
}

extension [String] {
    /// Whether these member names look like values, such as dates, versions or codes, and not like fields.
    var lookLikeData: Bool {
        let odd = count { name in
            let isCode = (2...6).contains(name.utf8.count) && name.allSatisfy(\.isUppercase)
            return isCode || name.first?.isNumber == true || name.count(where: \.isNumber) > 3
        }
        return odd > 0 && odd * 10 >= count * 8
    }
}
