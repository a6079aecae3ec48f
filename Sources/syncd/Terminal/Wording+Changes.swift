import SyncdJSONStream

extension Wording {
    private static let valueWidth = 80
    private static let linkLimit = 10

    /// A `RowChange`'s JSON for people: `2025-01-08T12:00:00Z  oak  acres: 200 → 1,262`.
    static func line(forChange change: JSONLiteral) -> String {
        let operation = change["op"]?.scalarText
        var changes = (change["changes"]?.members ?? []).compactMap { member -> String? in
            guard case .array(let values) = member.value, values.count == 2 else { return nil }
            let shown = operation == "insert" ? [values[1]] : operation == "delete" ? [values[0]] : values
            return "\(member.name): \(shown.map(value).joined(separator: " → "))"
        }
        changes += (change["links"]?.members ?? []).map { "\($0.name): \(links($0.value))" }
        let parts: [String?] = [
            change["at"]?.scalarText.map { $0.hasSuffix(".000000Z") ? "\($0.dropLast(8))Z" : $0 },
            key(change["key"]),
            operation == "insert" ? "inserted" : operation == "delete" ? "deleted" : nil,
            changes.isEmpty ? nil : changes.joined(separator: "; "),
        ]
        return parts.compactMap(\.self).joined(separator: "  ")
    }

    private static func key(_ key: JSONLiteral?) -> String {
        (key?.members ?? []).map { $0.value.scalarText ?? $0.value.description }.joined(separator: " ")
    }

    /// Such as `added 7, 8, removed 3`.
    private static func links(_ change: JSONLiteral) -> String {
        let lists = ["added", "removed"].compactMap { verb -> String? in
            guard case .array(let keys)? = change[verb], !keys.isEmpty else { return nil }
            let more = keys.count > linkLimit ? " and \(keys.count - linkLimit) more" : ""
            return "\(verb) \(keys.prefix(linkLimit).map(key).joined(separator: ", "))\(more)"
        }
        return (lists + (change["reordered"] == .boolean(true) ? ["reordered"] : [])).joined(separator: ", ")
    }

    private static func value(_ value: JSONLiteral) -> String {
        guard case .number(let text) = value else {
            // Text is quoted, so that an empty one, a space or "null" shows for what it is.
            return value.description.fitted(to: valueWidth)
        }
        let start = text.firstIndex(where: \.isNumber) ?? text.endIndex
        let whole = text[start...].prefix(while: \.isNumber)
        var grouped = String(text[..<start])
        for (place, digit) in whole.enumerated() {
            if place > 0, (whole.count - place).isMultiple(of: 3) { grouped.append(",") }
            grouped.append(digit)
        }
        return grouped + text[whole.endIndex...]
    }
}
