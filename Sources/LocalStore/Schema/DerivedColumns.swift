import SyncdModel
import SyncdSQLite

extension Attribute {
    /// A derived attribute's expression, brought to the stored form of its type so that filters and indexes agree.
    var generatingSQL: String? {
        derived.map { sql in
            switch type {
            case .integer, .real: "CAST((\(sql)) AS \(type.sqlType))"
            case .boolean: "NOT NOT (\(sql))"
            case .date: "date((\(sql)))"
            // SQLite's times have milliseconds, so one that is in the stored form must not pass through them.
            case .timestamp: "iif((\(sql)) GLOB '*T*.??????Z', (\(sql)), strftime('%Y-%m-%dT%H:%M:%f000Z', (\(sql))))"
            default: sql
            }
        }
    }
}

extension EntityShape {
    /// SQLite computes generated columns on each write, and does not say which one failed, or for which row.
    func explain(_ error: SQLiteError, writing rows: [[Value]]) -> any Error {
        let derived = definition.attributes.filter { $0.derived != nil }
        guard error.isStatementsFault, !derived.isEmpty, let row = rows.first(where: { fails($0, generating: derived) })
        else { return error }
        let culprit = derived.first { fails(row, generating: [$0]) }
        let subject = culprit.map { "the derived attribute \(name).\($0.name)" } ?? "a derived attribute of \(name)"
        return Failure(
            .badValue, "\(subject) fails for the row \(Array(row.prefix(keyCount)).described): \(error.message)",
            hint: "Make the expression take every value, as in `iif(json_valid(a), a ->> 'b', NULL)`.")
    }

    private func fails(_ row: [Value], generating chosen: [Attribute]) -> Bool {
        let stored = columns.map { "\(quoted($0.name)) \($0.attribute.type.sqlType)" }
        let generated = definition.attributes.compactMap { attribute in
            attribute.generatingSQL.map { quoted(attribute.name) + (chosen.contains(attribute) ? " AS (\($0))" : "") }
        }
        let names = columns.map { quoted($0.name) }.joined(separator: ",")
        do {
            let connection = try Connection(path: ":memory:", access: .create)
            try connection.execute("CREATE TABLE t (\((stored + generated).joined(separator: ",")))")
            let insert = try connection.prepare("INSERT INTO t (\(names)) VALUES (\(placeholders(row.count)))")
            for (offset, value) in row.enumerated() { insert.bind(offset + 1, stored: value) }
            try withExtendedLifetime(connection) { try insert.run() }
            return false
        } catch {
            return true
        }
    }
}
