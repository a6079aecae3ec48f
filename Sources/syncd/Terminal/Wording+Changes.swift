import SyncdJSONStream

extension Wording {
    private static let valueWidth = 80

    /// A `RowChange`'s JSON for people: `2025-01-08T12:00:00Z  oak  acres: 200 → 1,262`.
    static func line(forChange change: JSONLiteral) -> String {
        func members(_ name: String) -> [JSONLiteral.Member] {
            if case .object(let members)? = change[name] { members } else { [] }
        }
        let operation = change["op"]?.scalarText
        let changes = members("changes").compactMap { member -> String? in
            guard case .array(let values) = member.value, values.count == 2 else { return nil }
            let shown = operation == "insert" ? [values[1]] : operation == "delete" ? [values[0]] : values
            return "\(member.name): \(shown.map(value).joined(separator: " → "))"
        }
        let parts: [String?] = [
            change["at"]?.scalarText.map { $0.hasSuffix(".000000Z") ? "\($0.dropLast(8))Z" : $0 },
            members("key").map { $0.value.scalarText ?? $0.value.description }.joined(separator: " "),
            operation == "insert" ? "inserted" : operation == "delete" ? "deleted" : nil,
            changes.isEmpty ? nil : changes.joined(separator: "; "),
        ]
        return parts.compactMap(\.self).joined(separator: "  ")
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
