import SyncdSQLite

/// One feed's statement that `source` is related to `target`. It outlives the target, so references wait (rule 14).
struct Link: Equatable {
    struct Flags: OptionSet {
        let rawValue: Int
        /// The target came as a nested record.
        static let nested = Flags(rawValue: 1)
        /// It does not show. This follows from the other flags and the claim, and is stored for readers.
        static let hidden = Flags(rawValue: 2)
        /// A later record replaced the list. The nested record is still sent, but it is no link.
        static let superseded = Flags(rawValue: 4)
        /// An unsent row's way back to a parent that no longer encloses it.
        static let ended = Flags(rawValue: 8)
    }

    let source: Int
    var target: Int
    let feed: Int
    var flags: Flags
    /// In an `ordered` list, else 0.
    var position = 0
    /// The stamp at which it was first made, where statements can compete for a to-one.
    var since: Int?
    /// For a reference `by` a unique value, the node that stands for that value. It is the target until a row has it.
    var alias: Int?

    var isNested: Bool { flags.contains(.nested) }
    var isHidden: Bool { flags.contains(.hidden) }
}

/// The statements made by one side of a relationship.
final class LinkTable {
    private let end: End
    private let connection: Connection
    private let selectFrom: LazyStatement
    private let selectTo: LazyStatement
    private let selectByAlias: LazyStatement
    private let selectShown: LazyStatement
    private let replace: LazyStatement
    private let deleteOne: LazyStatement
    private let deleteFrom: LazyStatement
    private let columns: [String]

    init(_ connection: Connection, end: End) {
        let links = end.links
        let (table, source, target) = (links.table, links.parent, links.child)
        let columns = [source, target, "origin", "flags", "position", "since", "alias"]
        let select = "SELECT \(columns.joined(separator: ",")) FROM \(table) WHERE origin & 1 = \(links.side) AND"
        self.end = end
        self.connection = connection
        self.columns = columns
        selectFrom = LazyStatement(connection, "\(select) \(source) = ?")
        selectTo = LazyStatement(connection, "\(select) \(target) = ?")
        selectByAlias = LazyStatement(connection, "\(select) alias = ?")
        selectShown = LazyStatement(
            connection, "SELECT 1 FROM \(table) AS l WHERE \(source) = ? AND \(target) = ? AND \(links.isShown("l"))")
        replace = LazyStatement(
            connection, "INSERT OR REPLACE INTO \(table) (\(columns.joined(separator: ","))) VALUES (?,?,?,?,?,?,?)")
        deleteFrom = LazyStatement(
            connection, "DELETE FROM \(table) WHERE \(source) = ? AND origin & 1 = \(links.side)")
        deleteOne = LazyStatement(
            connection, "DELETE FROM \(table) WHERE \(source) = ? AND \(target) = ? AND origin = ?")
    }

    var isEmpty: Bool { get throws { try !connection.cached("SELECT 1 FROM \(end.links.table)").hasRow() } }

    /// Whether this side makes any statement. It may read the whole table.
    func isStated() throws -> Bool {
        try connection.cached("SELECT 1 FROM \(end.links.table) WHERE origin & 1 = \(end.links.side)").hasRow()
    }

    func from(_ source: Int) throws -> [Link] { try selectFrom().with(source).map(Self.link) }

    func to(_ target: Int, limit: Int = .max) throws -> [Link] {
        let rows = try selectTo().with(target)
        defer { rows.reset() }
        var links: [Link] = []
        while links.count < limit, try rows.nextRow() { links.append(Self.link(rows)) }
        return links
    }

    func through(alias: Int) throws -> [Link] { try selectByAlias().with(alias).map(Self.link) }

    func leads(to target: Int) throws -> Bool { try selectTo().with(target).hasRow() }

    /// The row that the references through an alias point at, if they do.
    func target(ofAlias alias: Int) throws -> Int? {
        let sql = """
            SELECT \(end.links.child) FROM \(end.links.table) \
            WHERE alias = ?1 AND +\(end.links.child) <> ?1 AND origin & 1 = \(end.links.side)
            """
        return try connection.cached(sql).with(alias).first { $0.int(0) }
    }

    /// Whether either side has a statement for this pair that is not hidden.
    func shows(_ source: Int, _ target: Int) throws -> Bool { try selectShown().with(source, target).hasRow() }

    func write(_ link: Link) throws {
        let origin = link.feed << 1 | end.links.side
        try replace().with(link.source, link.target, origin, link.flags.rawValue, link.position, link.since, link.alias)
            .run()
        guard end.isMirrored else { return }
        try replace().with(link.target, link.source, origin | 1, link.flags.rawValue, 0, nil, nil).run()
    }

    func delete(_ link: Link) throws {
        try deleteOne().with(link.source, link.target, link.feed << 1 | end.links.side).run()
        if end.isMirrored { try deleteOne().with(link.target, link.source, link.feed << 1 | 1).run() }
    }

    /// Not for a relationship that is its own inverse, which has each statement stored both ways.
    func deleteAll(from source: Int) throws { try deleteFrom().with(source).run() }

    /// A target that a list repeats keeps its first place, and is nested if any mention is.
    func makeInserter() -> BatchInserter {
        BatchInserter(
            connection, table: end.links.table, columns: columns,
            suffix: "ON CONFLICT DO UPDATE SET flags = flags | (excluded.flags & \(Link.Flags.nested.rawValue))")
    }

    func add(_ link: Link, to batch: BatchInserter) throws {
        let origin = link.feed << 1 | end.links.side
        try add(link, origin: origin, to: batch)
        guard end.isMirrored else { return }
        let mirror = Link(source: link.target, target: link.source, feed: link.feed, flags: link.flags)
        try add(mirror, origin: origin | 1, to: batch)
    }

    private func add(_ link: Link, origin: Int, to batch: BatchInserter) throws {
        batch.append(link.source)
        batch.append(link.target)
        batch.append(origin)
        batch.append(link.flags.rawValue)
        batch.append(link.position)
        batch.append(optional: link.since)
        batch.append(optional: link.alias)
        try batch.endRow()
    }

    private static func link(_ row: Statement) -> Link {
        Link(
            source: row.int(0), target: row.int(1), feed: row.int(2) >> 1, flags: Link.Flags(rawValue: row.int(3)),
            position: row.int(4), since: row.optionalInt(5), alias: row.optionalInt(6))
    }
}
