import SyncdJSONStream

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
        let members = unread.isEmpty ? selector.neighbours : unread
        guard !members.isEmpty else { return "" }
        let shown = members.prefix(5).map { "`\($0.shown)`" }.joined(separator: ", ")
        return
            ". The nearest \(members.count == 1 ? "member is" : "members are") \(shown)\(members.count > 5 ? ", …" : "")"
    }
}
