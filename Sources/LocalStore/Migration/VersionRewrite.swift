import SyncdModel
import SyncdSQLite

/// Carries one entity's versions from its former columns to its new ones.
final class VersionRewrite {
    private let connection: Connection
    private let old: EntityShape
    private let new: EntityShape
    private let names: Layout.History
    private let former: [Column]
    /// Each with its place among the former ones.
    private let columns: [(column: Column, source: Int?)]
    private let dropped: [Int]
    /// The values of ended versions that cannot be kept, by former column, with an example of why.
    /// What the current versions lose is told of their rows.
    private var lost: [Int: (count: Int, reason: String?)] = [:]

    init(_ connection: Connection, _ new: EntityShape, from old: EntityShape, match: ModelMatch) {
        let former = match.old.layout.versionColumns(old.index)
        let columns = match.columnSources(of: new).map { (column: $0, source: $1.flatMap(former.firstIndex)) }
        self.connection = connection
        self.old = old
        self.new = new
        self.former = former
        self.columns = columns
        names = match.new.layout.history(new.index)
        dropped = former.indices.filter { place in !columns.contains { $0.source == place } }
    }

    /// Gives what was lost, in words.
    func run(reading formerTable: String) throws -> [String] {
        let select = try connection.prepare(
            """
            SELECT _version, _node, _from, _version IN (SELECT _version FROM \(names.ends)),
            \(former.map { quoted($0.name) }.joined(separator: ",")) FROM \(formerTable)
            """)
        let insert = try connection.prepare(
            """
            INSERT INTO \(names.versions) (_version, _node, _from,
            \(columns.map { quoted($0.column.name) }.joined(separator: ",")))
            VALUES (\(placeholders(columns.count + 3)))
            """)
        var unfit = 0
        while try select.nextRow() {
            let stored = former.indices.map { Value(select.value($0 + 4)) }
            guard let values = convert(stored, hasEnded: select.int(3) == 1) else {
                unfit += 1
                continue
            }
            for place in 0..<3 { insert.bind(place + 1, select.value(place)) }
            for (place, value) in values.enumerated() { insert.bind(place + 4, stored: value) }
            do { try insert.run() } catch { throw explain(error) }
        }
        unfit += try dropOverlaps()
        let losses = lost.sorted { $0.key < $1.key }.map { place, loss in
            "\(counted(loss.count, "value")) of \(old.name).\(former[place].name) from its history"
                + (loss.reason.map { " (\($0))" } ?? "")
        }
        guard unfit > 0 else { return losses }
        try connection.execute(
            "DELETE FROM \(names.ends) WHERE _version NOT IN (SELECT _version FROM \(names.versions))")
        return losses + ["\(counted(unfit, "version")) from the history of \(old.name) (the key does not convert)"]
    }

    /// Nil if the key does not convert.
    private func convert(_ stored: [Value], hasEnded: Bool) -> [Value]? {
        var values: [Value] = []
        for (column, source) in columns {
            let isKey = new.definition.key.contains(column.field)
            let value = source.map { carry(stored[$0], from: $0, to: column, isCounted: hasEnded && !isKey) }
            if isKey, value == .null { return nil }
            values.append(value ?? (column.field.isAttribute ? column.attribute.defaultValue : .null))
        }
        for place in dropped where hasEnded && stored[place] != .null { lost[place, default: (0, nil)].count += 1 }
        return values
    }

    private func carry(_ value: Value, from place: Int, to column: Column, isCounted: Bool) -> Value {
        do {
            return try column.attribute.carry(value, from: former[place].attribute)
        } catch {
            if isCounted { lost[place, default: (0, error.message)].count += 1 }
            return .null
        }
    }

    private func explain(_ error: SQLiteError) -> any Error {
        guard error.isStatementsFault else { return error }
        return Failure(
            .badValue, "a derived attribute of \(new.name) fails for a version in its history: \(error.message)",
            hint: "Make the expression take every value, as in `iif(json_valid(a), a ->> 'b', NULL)`.")
    }

    /// Keys that differed, as "07" and "7", can become one. Of two versions that would hold at once, the one that ended
    /// first goes. Gives how many went.
    private func dropOverlaps() throws -> Int {
        guard zip(new.columns[..<new.keyCount], old.columns).contains(where: { !$0.attribute.accepts($1.attribute) })
        else { return 0 }
        // The letter sorts after every timestamp.
        try connection.execute(
            """
            DELETE FROM \(names.versions) WHERE _version IN (SELECT _version FROM (
                SELECT h._version, x._to, min(h._from) OVER (
                    PARTITION BY \(names.keyColumns.map { "h.\($0)" }.joined(separator: ","))
                    ORDER BY coalesce(x._to, 'z'), h._version ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS next
                FROM \(names.versions) AS h LEFT JOIN \(names.ends) AS x ON x._version = h._version) WHERE next < _to)
            """)
        return connection.changes
    }
}

extension Field {
    fileprivate var isAttribute: Bool { if case .attribute = self { true } else { false } }
}
