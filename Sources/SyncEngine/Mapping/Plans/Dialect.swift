import SyncdModel

/// How a feed's paths meet a document that was not written as JSON.
struct Dialect: Equatable {
    /// For a name that a path starts with, the member that the records have in its place.
    var spellings: [String: String] = [:]
    /// Whether the document is a `LooseTree`.
    var isLoose = false

    func respelling(_ source: FieldMap.Source) -> FieldMap.Source {
        guard case .path(var path) = source, path.root == .current, let name = path.firstName,
            let spelling = spellings[name]
        else { return source }
        path.steps[0] = .member(Array(spelling.utf8))
        return .path(path)
    }
}

extension Path {
    static func prefixedNames(among steps: [Step]) -> Set<String> {
        Set(steps.compactMap { Path(steps: [$0]).firstName }.filter { $0.contains(":") })
    }

    var firstName: String? {
        if case .member(let name)? = steps.first { String(decoding: name, as: UTF8.self) } else { nil }
    }
}

extension FeedPlan {
    /// The members that are read in a listed record itself.
    var wantedColumns: WantedColumns {
        func name(_ selector: Selector) -> [String] {
            selector.path.flatMap { $0.root == .current ? $0.firstName : nil }.map { [$0] } ?? []
        }
        var seen = Set<ObjectIdentifier>()
        func names(in plan: RecordPlan, keyOnly: Bool) -> [String] {
            guard seen.insert(ObjectIdentifier(plan)).inserted else { return [] }
            var (attributes, links) = keyOnly ? ([], []) : (plan.attributes, plan.links.compactMap(\.plan))
            for part in plan.key {
                if case .link(let link) = part, keyOnly { links.append(link) }
                guard case .attribute(let attribute) = part else { continue }
                if !keyOnly || attribute.converter.attribute.defaultValue == .null { attributes.append(attribute) }
            }
            // Under the path `.`, a nested record is read in the same one.
            let nested = links.filter { $0.selector.path == Path() }.compactMap(\.nested)
            return (attributes.map(\.selector) + links.map(\.selector)).flatMap(name)
                + nested.flatMap { names(in: plans[$0], keyOnly: keyOnly) }
        }
        var wanted = WantedColumns()
        wanted.key = names(in: lists[0].plan, keyOnly: true)
        seen = []
        let tested = (lists.flatMap(\.filters) + deletedFilters).map(\.selector) + [deleted, cursor].compactMap(\.self)
        wanted.all = lists.flatMap { names(in: $0.plan, keyOnly: false) } + tested.flatMap(name)
        return wanted
    }

    /// The names such as `dc:creator` in any of the paths.
    var prefixedNames: Set<String> {
        Path.prefixedNames(among: lists.flatMap(\.records.steps) + selectors.memberNames.map(Path.Step.member))
    }
}
