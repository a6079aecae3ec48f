import SyncdBytes
import SyncdHTTPClient
import SyncdHashing
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// What a refresh works out once from its feed, before the first request.
struct FetchPlan: Sendable {
    let feed: Feed
    let model: Model
    let now: Int64
    /// The parent's columns that anything reads.
    let readColumns: Set<Int>
    /// Those whose change makes a part due: what the request and the map read, and the derived ones in `refetch`.
    let signedColumns: [Int]
    let readsIndex: Bool
    /// Stands for the places of the feed's entities in the model.
    let numbering: String
    private let columns: [Column]
    /// What the request takes from the parent, by index into its `values` and then its `related`.
    private let requestedColumns: [(source: Placeholder.Source, index: Int, attribute: Attribute)]
    private let linkBases: [HTTPURL]
    /// The parent's columns that the map can read.
    private let mappedColumns: [Int]
    private let mappedEdges: [TimeWindow.Edge]

    init(feed: Feed, model: Model, now: Int64) {
        (self.feed, self.model, self.now) = (feed, model, now)
        let columns = feed.forEach.map { model.columns(of: $0.entity) } ?? []
        self.columns = columns
        linkBases = feed.forEach?.parentURLs.compactMap(HTTPURL.init) ?? []
        var offered: [(name: String, attribute: Attribute)] = columns.map { ($0.name, $0.attribute) }
        offered += feed.policy.parentLookups.map { ($0.name, $0.column.attribute) }
        let sources = Set(feed.request.placeholders.map(\.source))
        requestedColumns = offered.enumerated().compactMap { index, column in
            sources.contains(.parent(column.name)) ? (.parent(column.name), index, column.attribute) : nil
        }
        let paths = feed.mapping.paths
        let parentPaths = paths.filter { if case .parent = $0.root { true } else { false } }
        mappedColumns = columns.indices.filter { index in
            let field = feed.forEach.map { model.entities[$0.entity].name(of: columns[index].field) } ?? ""
            let names = [columns[index].name, field].map { Array($0.utf8) }
            return parentPaths.contains {
                if case .member(let name) = $0.steps.first { names.contains(name) } else { true }
            }
        }
        mappedEdges = TimeWindow.Edge.allCases.filter { edge in paths.contains { $0.root == .window(edge) } }
        readsIndex = paths.contains { $0.root == .index }
        let places = feed.policy.entities.sorted().map { "\($0) \(model.entities[$0].name)" }
        numbering = String(Digest.of(places.joined(separator: " ")), radix: 16)
        var signed = Set(mappedColumns + requestedColumns.map(\.index).filter { $0 < columns.count })
        if case .columns(let names)? = feed.policy.watched {
            signed.formUnion(
                columns.indices.filter { columns[$0].attribute.derived != nil && names.contains(columns[$0].name) })
        }
        signedColumns = signed.sorted()
        readColumns = signed.union(feed.forEach?.conditions.map(\.column) ?? [])
    }

    /// The request for a list's first page, before paging and the cursor have their say.
    func firstRequest(for part: DuePart, now: Int64) -> PageRequest {
        var bindings = Bindings(now: now, zone: feed.request.zone)
        let values = part.parent.map { $0.values + $0.related } ?? []
        for (source, index, attribute) in requestedColumns where index < values.count {
            bindings.values[source] = .column(values[index], attribute)
        }
        for member in listed(part)?.members ?? [] { bindings.values[.parent(member.name)] = .literal(member.value) }
        if let window = part.window {
            (bindings.values[.from], bindings.values[.to]) = (.moment(window.from), .moment(window.to))
            bindings.values[.next] = .moment(window.next)
        }
        return PageRequest(feed.request, bindings: bindings, linkBases: linkBases)
    }

    func value(of part: DuePart) -> JSONLiteral? { listed(part)?.object }

    /// Such as `repo syncd` or `value ACME, window 2024-01-01`, for messages.
    func label(of part: DuePart) -> String? {
        var words: [String] = []
        if let parent = part.parent, let entity = feed.forEach.map({ model.entities[$0.entity] }) {
            let key = zip(columns, parent.values).filter { entity.key.contains($0.0.field) }.map { column, value in
                (value.spelling(as: column.attribute.type) ?? []).withSlice { $0.excerpt() }
            }
            words.append("\(entity.name) \(key.joined(separator: ", "))")
        }
        if let value = listed(part) { words.append("value \(value.name.withSlice { $0.excerpt() })") }
        if let window = part.window, let calendar = feed.windows?.calendar {
            let isDay = calendar.local(window.from).isMultiple(of: LocalCalendar.day)
            words.append("window \(calendar.text(of: window.from).prefix(isDay ? 10 : 19))")
        }
        return words.isEmpty ? nil : words.joined(separator: ", ")
    }

    /// An unchanged answer maps to the same records only for the same request and the same values of `$parent`.
    func subject(of request: String, part: DuePart) -> String {
        var bytes = ByteBuffer()
        for value in mappedColumns.compactMap({ part.parent?.values[$0] }) { bytes.appendValue(value) }
        if let value = value(of: part) { bytes.appendJSON(value) }
        return String(Digest.of(request, seed: Digest.of(bytes.slice)), radix: 16)
    }

    /// What the map reads of the window, for a subject.
    func windowMark(of part: DuePart) -> String {
        mappedEdges.compactMap { part.window?[$0] }.map { " \($0)" }.joined()
    }

    /// A cursor says nothing of the time that a window has gained since. With `to` at now, that time was yet to come.
    func endMark(of part: DuePart) -> String {
        part.window.flatMap { feed.windows?.to == .fromNow(.zero) ? nil : " \($0.to)" } ?? ""
    }

    private func listed(_ part: DuePart) -> ListedValue? { part.value.flatMap { feed.values?[$0] } }
}

extension Mapping {
    package var readsWindow: Bool { paths.contains { if case .window = $0.root { true } else { false } } }

    fileprivate var paths: [Path] {
        let sources = maps.flatMap { $0.attributes + $0.relationships }.compactMap { $0?.source }
        let tested: [Path] = loads.flatMap(\.conditions).map(\.path) + (deleted?.conditions.map(\.path) ?? [])
        return tested + sources.compactMap { if case .path(let path) = $0 { path } else { nil } }
    }
}
