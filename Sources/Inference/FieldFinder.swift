import SyncEngine
import SyncdJSONStream

/// A value of a record that will be an attribute or a relationship.
struct FoundField {
    enum Role {
        case attribute(TypeGuess)
        /// Objects with ids that mean the same wherever they occur.
        case shared
        /// Lists of objects whose ids count only within their list.
        case owned
    }

    var series: Series
    var role: Role
    /// The names that it would like, best first.
    var wishes: [String]

    var type: TypeGuess? { if case .attribute(let type) = role { type } else { nil } }
}

/// Cuts records into fields: it opens nested objects, and stops at those that are entities.
struct FieldFinder {
    private static let depthLimit = 3
    /// A nested object with more members than this stays whole.
    private static let memberLimit = 40
    static let fieldLimit = 500

    /// Whether nested objects with ids may become entities.
    let findsEntities: Bool
    /// For records that are arrays.
    var columnNames: [String] = []
    /// The members whose content is the record's own.
    var wrappers = Series.wrappers

    func fields(of records: Series) -> [FoundField] {
        if records.isArrays { return columns(of: records) }
        guard records.isObjects else { return [attribute(records, wishes: ["value"])] }
        guard records.values.allSatisfy(\.isFeature) else { return records.members.flatMap { fields(at: $0) } }
        return records.members.flatMap { member in
            member.names == ["type"] ? [] : member.names == ["geometry"] ? geometry(member) : fields(at: member)
        }
    }

    private func fields(at series: Series) -> [FoundField] {
        let isWrapper = series.names.count == 1 && wrappers.contains(series.names[0])
        let own = series.names.count > 1 && wrappers.contains(series.names[0]) ? 1 : 0
        let wishes = [series.names.dropFirst(own), series.names[...]].map {
            $0.map { String($0.withSignSpelled.trimmingPrefix("@")) }.joined(separator: "_")
        }
        if isWrapper, series.isObjects, !series.memberNames.isEmpty { return series.members.flatMap { fields(at: $0) } }
        if series.isObjects, series.values.allSatisfy(\.isPoint) { return point(series, prefix: wishes[0] + "_") }
        // Atom's markup has no fixed shape.
        if series.values.contains(where: { $0["@type"] == .string("xhtml") }) {
            return [attribute(series, wishes: wishes)]
        }
        let objects = series.spread
        if findsEntities, series.isObjects || series.isArrays, let id = objects.idMember {
            if objects.agrees(on: id) { return [FoundField(series: series, role: .shared, wishes: wishes)] }
            if series.isArrays, objects.agrees(on: id, withinRows: true) {
                return [FoundField(series: series, role: .owned, wishes: wishes)]
            }
        }
        guard series.isObjects, series.names.count - own < Self.depthLimit, case let members = series.members,
            Self.areFields(members, of: series)
        else { return [attribute(series, wishes: wishes)] }
        return members.flatMap { fields(at: $0) }
    }

    /// The members of a dictionary are data, and columns for today's would miss tomorrow's.
    private static func areFields(_ members: [Series], of objects: Series) -> Bool {
        guard (1...memberLimit).contains(members.count), objects.isXML || !members.compactMap(\.names.last).lookLikeData
        else {
            return false
        }
        let used = objects.values.reduce(0) { $0 + ($1.members?.count ?? 0) }
        let isSparse = members.count > 6 && used * 3 < members.count * objects.cells.count
        let isUniform = members.count > 6 && members.allSatisfy { $0.isObjects && $0.likeness(to: members[0]) == 1 }
        return !isSparse && !isUniform
    }

    private func geometry(_ series: Series) -> [FoundField] {
        series.isObjects && series.values.allSatisfy(\.isPoint)
            ? point(series, prefix: "") : [attribute(series, wishes: ["geometry"])]
    }

    private func point(_ series: Series, prefix: String) -> [FoundField] {
        ["longitude", "latitude", "altitude"].enumerated().compactMap { index, name in
            let axis = series.member("coordinates").element(index, named: name)
            let field = FoundField(
                series: axis, role: .attribute(TypeGuess(.real)), wishes: [prefix + name, "point_" + name])
            return axis.cells.isEmpty ? nil : field
        }
    }

    private func columns(of records: Series) -> [FoundField] {
        let width = records.values.compactMap(\.elements?.count).max() ?? 0
        guard (1...Self.fieldLimit).contains(width) else { return [attribute(records, wishes: ["value"])] }
        return (0..<width).map { index in
            let name = columnNames.count == width ? columnNames[index] : "column_\(index)"
            return attribute(records.element(index, named: name), wishes: [name])
        }
    }

    private func attribute(_ series: Series, wishes: [String]) -> FoundField {
        var field = FoundField(
            series: series, role: .attribute(TypeGuess(series.values, name: wishes[0])), wishes: wishes)
        // So that an element that comes only once is a list too.
        if series.isXML, series.isArrays { field.series.path.steps.append(.everyElement) }
        return field
    }
}

extension JSONLiteral {
    fileprivate var isFeature: Bool { self["type"] == .string("Feature") && self["geometry"] != nil }

    fileprivate var isPoint: Bool {
        self["type"] == .string("Point") && self["coordinates"]?.elements?.first?.isNumber == true
            && self["coordinates"]?.elements?.allSatisfy { $0.isNumber || $0 == .null } == true
    }
}
