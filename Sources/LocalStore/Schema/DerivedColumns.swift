import SyncdModel
import SyncdSQLite

extension Attribute {
    /// A derived attribute's expression, brought to the stored form of its type so that filters and indexes agree.
    /// It is plain SQL, because programs that read the file have none of syncd's functions.
    var generatingSQL: String? {
        guard let derived else { return nil }
        let value = "(\(derived))"
        // SQLite would also take a number, a time of day or `now`.
        let isISO = "\(value) GLOB '[0-9][0-9][0-9][0-9]-*'"
        // It takes an offset only as +01:00, and neither a comma before a fraction nor a small t.
        let time = """
            replace(upper(CASE \
            WHEN \(value) GLOB '*:*[+-][0-9][0-9][0-9][0-9]' THEN substr(\(value), -2, -99) || ':' || substr(\(value), -2) \
            WHEN \(value) GLOB '*:*[+-][0-9][0-9]' THEN \(value) || ':00' ELSE \(value) END), ',', '.')
            """
        switch type {
        case .integer: return "CAST(CAST(\(value) AS NUMERIC) AS INTEGER)"
        case .real: return "CAST(\(value) AS REAL)"
        case .boolean: return "lower(trim(\(value))) NOT IN ('0', '0.0', 'false', 'no', 'n', '')"
        case .date: return "iif(\(isISO), date(\(time), '+0 days'), NULL)"
        case .timestamp:
            // SQLite's times have milliseconds, so one that is in the stored form must not pass through them.
            return """
                CASE WHEN \(value) GLOB '????-??-??T??:??:??.??????Z' THEN \(value) \
                WHEN \(isISO) THEN strftime('%Y-%m-%dT%H:%M:%f000Z', \(time), '+0 days') END
                """
        case .enumeration:
            let literals = values.map {
                "'\($0.split(separator: "'", omittingEmptySubsequences: false).joined(separator: "''"))'"
            }
            return "CASE trim(\(value)) COLLATE NOCASE \(literals.map { "WHEN \($0) THEN \($0) " }.joined())END"
        case .text, .json: return derived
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
        var stored = columns.map { "\(quoted($0.name)) \($0.attribute.type.sqlType)" }
        stored += stamps.map { quoted(definition.attributes[$0].name) }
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
