import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix

/// Reads where a feed's parts come from, and how they are fetched.
struct PartsReader {
    static let concurrencyLimit = 64

    /// What the request and the map can read of a part. Nil without `for_each`.
    private(set) var parent: ParentRow?
    private let section: Section<FeedKey>
    private let catalog: Catalog
    private var forEach: ForEach?
    private var values: [ListedValue]?
    private var watched: FeedPolicy.Watched?
    private var recurses = false

    init(section: Section<FeedKey>, catalog: Catalog) {
        (self.section, self.catalog) = (section, catalog)
        guard let node = section[.forEach] else { return }
        if !node.isMapping {
            forEach = catalog.entity(named: node).map(ForEach.init)
        } else if let options = Section<ForEachKey>(node, "an entity") {
            if let list = options[.values] {
                options.forbid([.entity], "does not go beside `values`")
                options.forbid([.where, .refetch, .fullEvery, .recurse], "needs `entity` in the place of `values`")
                values = Self.values(list)
            } else {
                read(options)
            }
        }
        parent = ParentRow(entity: forEach?.entity, catalog: catalog, listedNames: values?.first?.members.map(\.name))
    }

    /// The feed has its request and its mapping by now.
    func read(into feed: inout Feed, templates: TemplateReader) {
        (feed.forEach, feed.values) = (forEach, values)
        feed.windows = section[.windows].flatMap { windows($0, zone: feed.request.zone) }
        (feed.policy.parentEntity, feed.policy.watched, feed.policy.recurses) = (forEach?.entity, watched, recurses)
        feed.policy.isSplit = values != nil || feed.windows != nil
        feed.keepsFailedParts = section[.onError]?.choice(of: ErrorRule.self) == .keep
        feed.concurrency = section[.concurrency]?.integer(in: 1...Self.concurrencyLimit)
        feed.resume = section[.resume]?.duration()
        if case .file = feed.request.location {
            section.forbid([.resume, .concurrency], "is for requests, and a file makes none")
        }
        let uses = templates.uses.filter { [.from, .to, .next].contains($0.source) }
        if let node = section[.windows], uses.isEmpty, section[.url]?.scalar != nil {
            node.reportKey("with `windows`, the request needs `{$from}`, `{$to}` or `{$next}` to tell them apart")
        }
        guard section[.windows] == nil else { return }
        for use in uses { use.node.report("`{$from}`, `{$to}` and `{$next}` need `windows`") }
        if feed.mapping.readsWindow {
            (section[.map] ?? section[.load] ?? section.node).report("`$from`, `$to` and `$next` need `windows`")
        }
    }

    private mutating func read(_ options: Section<ForEachKey>) {
        let conditions = options[.where]?.conditions() ?? []
        recurses = options[.recurse]?.boolean() ?? false
        guard var forEach = options.require(.entity, "NAME").flatMap(catalog.entity).map(ForEach.init) else { return }
        let row = ParentRow(entity: forEach.entity, catalog: catalog)
        forEach.conditions = conditions.compactMap { condition in
            guard let column = row.column(named: condition.subject.key, at: condition.subject) else { return nil }
            let values = condition.values.compactMap { $0.value(for: row.columns[column].attribute) }
            if condition.contained != nil, [.integer, .real, .boolean].contains(row.columns[column].attribute.type) {
                condition.subject.report("`contains` is for text, and \(cited(condition.subject.key)) is none")
            }
            return ForEach.Condition(
                column: column, values: values, isNegated: condition.isNegated, contained: condition.contained)
        }
        var rule: RefetchRule? = .always
        if let node = options[.refetch], node.isList {
            if node.items.isEmpty { node.report("`refetch` needs at least one column, or else `never`") }
            let columns = node.items.compactMap { item in
                item.line("a column").flatMap { row.column(named: $0, at: item) }
            }
            (rule, watched) = (nil, .columns(columns.map { row.columns[$0].name }))
        } else if let node = options[.refetch] {
            rule = node.parsed(as: "`always`, `changed`, `never` or a list of columns", RefetchRule.init)
            if rule == .changed { watched = .row }
        }
        if section[.windows] != nil {
            options.forbid(
                [.refetch, .fullEvery], "does not go with `windows`, which has its own `lookback` and `full_every`")
        } else if rule == .always {
            options.forbid([.fullEvery], "needs a `refetch` other than `always`")
        }
        forEach.refetchesAlways = rule == .always
        forEach.fullEvery = options[.fullEvery].map(Self.interval) ?? (rule == .never ? nil : .seconds(7 * 86400))
        self.forEach = forEach
    }

    private static func values(_ list: Node) -> [ListedValue]? {
        guard list.isList, !list.items.isEmpty else { return list.expected("a list with at least one value") }
        var values: [ListedValue] = []
        var names: Set<[UInt8]> = []
        for item in list.items {
            let value = ListedValue(item.literal)
            if value.members.isEmpty || value.members.contains(where: { [.null, .string("")].contains($0.value) }) {
                item.report("a value cannot be null or empty")
            } else if let first = values.first, first.members.map(\.name) != value.members.map(\.name) {
                item.report("all of `values` must be plain, or mappings with the same keys")
            } else if !names.insert(Array(value.name.utf8)).inserted {
                item.report("`values` has this one twice")
            } else {
                values.append(value)
            }
        }
        return values
    }

    private func windows(_ node: Node, zone: Zone?) -> Windows? {
        guard let options = Section<WindowsKey>(node, "a mapping with `from` and `step`") else { return nil }
        let from = options.require(.from, "2024-01-01").flatMap { Self.bound($0, zone: zone, isEnd: false) }
        let step = options.require(.step, "month").flatMap(Self.step)
        let to: Windows.Bound? = options[.to].map { Self.bound($0, zone: zone, isEnd: true) } ?? .fromNow(.zero)
        let lookback = options[.lookback]?.duration(allowingZero: true)
        guard let from, let to, let step else { return nil }
        var windows = Windows(from: from, step: step)
        (windows.to, windows.lookback, windows.calendar) = (to, lookback ?? .zero, LocalCalendar(zone))
        windows.fullEvery = options[.fullEvery].map(Self.interval) ?? windows.fullEvery
        guard let count = windows.count(now: WallClock.now) else {
            return (options[.to] ?? options[.from])?.refuse(
                "the windows run backwards: `from` is later than \(options[.to] == nil ? "now" : "`to`")")
        }
        guard count <= Windows.partLimit / max(values?.count ?? 1, 1) else {
            return options[.step]?.refuse(
                "this makes \(count) windows, and a feed may have at most \(Windows.partLimit) parts. Take a longer `step`"
            )
        }
        return windows
    }

    private static func step(_ node: Node) -> Windows.Step? {
        if node.scalar == "month" { return .month }
        guard node.scalar?.utf8.first?.isASCIIDigit == true else {
            return node.expected("`month`, or a duration such as 6h or 30d")
        }
        return node.duration().map(Windows.Step.duration)
    }

    private static func bound(_ node: Node, zone: Zone?, isEnd: Bool) -> Windows.Bound? {
        if node.scalar == "now" { return .fromNow(.zero) }
        if let text = node.scalar, let sign = text.first, sign == "-" || sign == "+" {
            let span = node.standing(for: String(text.dropFirst()), in: node.key).duration(allowingZero: true)
            return span.map { .fromNow(sign == "-" ? .zero - $0 : $0) }
        }
        return node.parsed(as: "a date, a time, or an offset from now such as -90d") { text in
            if let day = Timestamp.parse(text), text == Timestamp.formatDate(day) {
                let calendar = LocalCalendar(zone)
                return .fixed(
                    isEnd ? calendar.moment(ofLocal: day + LocalCalendar.day) - 1 : calendar.moment(ofLocal: day))
            }
            var reading = ValueReading()
            reading.zone = zone
            return Timestamp.parse(text, reading: reading).map(Windows.Bound.fixed)
        }
    }

    /// Nil for `never`.
    private static func interval(_ node: Node) -> Duration? { node.scalar == "never" ? nil : node.duration() }
}
