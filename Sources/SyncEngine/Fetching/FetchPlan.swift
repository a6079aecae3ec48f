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
    /// One pass for each. A plain feed has the single nil.
    let parents: [Parent?]
    private let checkpoints: [[UInt8]: Checkpoint]
    private let columns: [Column]
    /// What the request takes from the parent, by index into its `values` and then its `related`.
    private let requestedColumns: [(source: Placeholder.Source, index: Int, attribute: Attribute)]
    private let linkBases: [HTTPURL]
    /// The parent's columns that the map can read.
    private let mappedColumns: [Int]

    init(feed: Feed, model: Model, basis: FetchBasis, force: Bool, now: Int64) {
        (self.feed, self.model, self.now) = (feed, model, now)
        checkpoints = force ? [:] : basis.checkpoints
        columns = feed.forEach.map { model.columns(of: $0.entity) } ?? []
        linkBases = feed.forEach?.parentURLs.compactMap(HTTPURL.init) ?? []
        var offered: [(name: String, attribute: Attribute)] = columns.map { ($0.name, $0.attribute) }
        offered += feed.policy.parentLookups.map { ($0.name, $0.column.attribute) }
        let sources = Set(feed.request.placeholders.map(\.source))
        requestedColumns = offered.enumerated().compactMap { index, column in
            sources.contains(.parent(column.name)) ? (.parent(column.name), index, column.attribute) : nil
        }
        guard let forEach = feed.forEach else {
            (parents, mappedColumns) = ([nil], [])
            return
        }
        parents = basis.parents.filter { parent in
            forEach.conditions.allSatisfy { $0.holds(for: parent.values[$0.column]) }
        }
        let paths = feed.mapping.paths.filter { if case .parent = $0.root { true } else { false } }
        mappedColumns = columns.enumerated().compactMap { index, column in
            let names = [column.name, model.entities[forEach.entity].name(of: column.field)].map { Array($0.utf8) }
            let isRead = paths.contains { path in
                if case .member(let name) = path.steps.first { names.contains(name) } else { true }
            }
            return isRead ? index : nil
        }
    }

    func checkpoint(of parent: Parent?) -> Checkpoint { checkpoints[parent?.key ?? []] ?? Checkpoint() }

    /// The request for a list's first page, before paging and the cursor have their say.
    func firstRequest(for parent: Parent?) -> PageRequest {
        var bindings = Bindings(now: now, zone: feed.request.zone)
        let values = parent.map { $0.values + $0.related } ?? []
        for (source, index, attribute) in requestedColumns where index < values.count {
            bindings.values[source] = .column(values[index], attribute)
        }
        return PageRequest(feed.request, bindings: bindings, linkBases: linkBases)
    }

    /// Such as `repo syncd`, for messages.
    func label(of parent: Parent?) -> String? {
        guard let parent, let entity = feed.forEach.map({ model.entities[$0.entity] }) else { return nil }
        let key = zip(columns, parent.values).filter { entity.key.contains($0.0.field) }.map { column, value in
            (value.spelling(as: column.attribute.type) ?? []).withSlice { $0.excerpt() }
        }
        return "\(entity.name) \(key.joined(separator: ", "))"
    }

    /// An unchanged answer maps to the same records only for the same request and the same values of `$parent`.
    func subject(of request: String, parent: Parent?) -> String {
        let values = mappedColumns.compactMap { parent?.values[$0] }
        var bytes = ByteBuffer()
        for value in values { bytes.appendValue(value) }
        return String(Digest.of(request, seed: Digest.of(bytes.slice)), radix: 16)
    }
}

extension Mapping {
    fileprivate var paths: [Path] {
        let sources = maps.flatMap { $0.attributes + $0.relationships }.compactMap { $0?.source }
        let tested: [Path] = loads.flatMap(\.conditions).map(\.path) + (deleted?.conditions.map(\.path) ?? [])
        return tested + sources.compactMap { if case .path(let path) = $0 { path } else { nil } }
    }
}
