import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// All the selectors of one feed, and which of them deserve a warning if they never match.
struct SelectorSet {
    /// What a path is read in.
    enum Place: String { case record, page }

    private struct Watched {
        let selector: Selector
        let field: String
        let place: Place
        let isExplicit: Bool
    }

    private var symbols = Symbols()
    private var all: [Selector] = []
    private var watched: [Watched] = []
    /// A field has one selector for each map of its entity.
    private var fields: [Finding.Place: (name: String, selectors: [Selector])] = [:]
    private let dialect: Dialect

    init(dialect: Dialect) { self.dialect = dialect }

    var memberNames: [[UInt8]] { symbols.names }

    mutating func add(
        _ source: FieldMap.Source, watchedAs field: String? = nil, in place: Place = .record, isExplicit: Bool = true
    ) -> Selector {
        let selector = Selector(dialect.respelling(source), symbols: &symbols)
        all.append(selector)
        if let field { watched.append(Watched(selector: selector, field: field, place: place, isExplicit: isExplicit)) }
        return selector
    }

    /// Says that the selector fills a field of the entity with this index.
    mutating func note(_ selector: Selector, fills field: Field, of entity: Entity, index: Int) {
        let name = "\(entity.name).\(entity.name(of: field))"
        fields[Finding.Place(entity: index, field: field), default: (name, [])].selectors.append(selector)
    }

    func countMisses(_ counts: Bool) {
        guard all.first?.countsMisses != counts else { return }
        for selector in all { selector.countsMisses = counts }
    }

    var drift: [Finding] {
        // With the members on the way to them.
        let read = Set(
            all.filter(\.hasMatched).compactMap(\.path).flatMap { path in
                path.steps.indices.map { Path(root: path.root, steps: Array(path.steps[...$0])) }
            })
        return fields.compactMap { place, field in
            guard !field.selectors.contains(where: \.hasMatched) else {
                return Finding(subject: field.name, warning: nil)
            }
            guard let selector = field.selectors.first(where: { $0.misses > 0 }), let path = selector.path else {
                return nil
            }
            let nearest = selector.nearest.flatMap { read.contains($0) ? nil : [$0] }
            let hint = Self.hint(naming: nearest ?? selector.neighbours.filter { !read.contains($0) })
            var finding = Finding(
                subject: field.name,
                warning: "no record has `\(path.shown)` any more, which has emptied \(field.name)\(hint)")
            finding.emptying = place
            return finding
        }
    }

    /// Ends the adding, and gives the names that the scanner must keep.
    mutating func finish() -> NameTable {
        if dialect.isLoose, case let tree = LooseTree(symbols: &symbols) {
            for selector in all { selector.loose = tree }
        }
        let names = symbols.table
        for selector in all { selector.prepare(names: names) }
        return names
    }

    /// A field that reads the member of its own name may be another feed's to fill. So it gets a warning only when
    /// the records have a member that looks as if it was meant, and that no other field reads.
    var usage: PathUsage {
        let read = Set(all.filter(\.hasMatched).compactMap(\.path))
        var usage = PathUsage()
        usage.fields = watched.map { each in
            let nearest = each.selector.nearest.flatMap { each.isExplicit || !read.contains($0) ? $0 : nil }
            guard each.selector.misses > 0, each.isExplicit || nearest != nil, let path = each.selector.path else {
                return PathUsage.Field(hasMatched: each.selector.hasMatched)
            }
            var hint = nearest.map { ". The nearest member is `\($0.shown)`" } ?? Self.hint(each.selector, read: read)
            if !each.isExplicit, each.place == .record {
                hint += ". Map the field to that, or to null if this feed does not fill it"
            }
            return PathUsage.Field(
                hasMatched: each.selector.hasMatched,
                warning: "no \(each.place) has `\(path.shown)`, which \(each.field) reads\(hint)")
        }
        return usage
    }

    /// With no similar name to offer, the members that nothing reads are the likeliest.
    private static func hint(_ selector: Selector, read: Set<Path>) -> String {
        let unread = selector.neighbours.filter { !read.contains($0) }
        return hint(naming: unread.isEmpty ? selector.neighbours : unread)
    }

    private static func hint(naming members: [Path]) -> String {
        guard !members.isEmpty else { return "" }
        let shown = members.prefix(5).map { "`\($0.shown)`" }.joined(separator: ", ")
        return
            ". The nearest \(members.count == 1 ? "member is" : "members are") \(shown)\(members.count > 5 ? ", …" : "")"
    }
}
