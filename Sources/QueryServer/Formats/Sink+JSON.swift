import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

extension Sink {
    /// The current row.
    func putObject(_ rows: Rows) throws { try putObject(rows, fields: rows.fields.indices) }

    func putObject(_ rows: Rows, fields: some Sequence<Int>) throws {
        put("{")
        var isFirst = true
        for field in fields {
            let start = bytes.count
            if !isFirst { put(",") }
            let member = rows.member(field)
            bytes.append(member.label)
            if let type = member.type { putJSON(rows.value(field), as: type) } else { try putJSON(field, of: rows) }
            // Only a list is flushed in the middle, so a member that is null is still here whole.
            if stripsNulls, bytes.slice.suffix(5).elementsEqual(":null".utf8) {
                bytes.truncate(to: start)
            } else {
                isFirst = false
            }
        }
        put("}")
    }

    func putJSON(_ field: Int, of rows: Rows) throws {
        switch rows.fields[field].kind {
        case .value(let type):
            putJSON(rows.value(field), as: type)
        case .unchecked(let type):
            rows.withPrintable(field) { putJSON($0, as: type) }
        case .embed(let isToMany):
            guard let related = try rows.embedded(field) else { return bytes.append("null") }
            guard isToMany else { return try related.next() ? putObject(related) : bytes.append("null") }
            try putList(of: related) { try putObject(related) }
        case .spread(let column):
            guard let related = try rows.embedded(field) else { return bytes.append("null") }
            try putList(of: related) { try putJSON(column, of: related) }
        }
    }

    private func putList(of rows: Rows, each putItem: () throws -> Void) throws {
        put("[")
        var isFirst = true
        while try rows.next() {
            if !isFirst { put(",") }
            isFirst = false
            try putItem()
            try flushIfFull()
        }
        put("]")
    }

    func putJSON(_ value: ValueView, as type: AttributeType) {
        switch (value, type) {
        case (.null, _): bytes.append("null")
        case (.integer(let number), .boolean): number == 0 ? bytes.append("false") : bytes.append("true")
        case (.integer(let number), _): bytes.appendJSONNumber(number)
        case (.real(let number), _): bytes.appendJSONNumber(number)
        case (.text(let text), .json):
            guard stripsNulls, let json = try? JSONLiteral(parsing: text) else { return bytes.append(text) }
            bytes.appendJSON(json.withoutNullMembers)
        case (.text(let text), _): bytes.appendJSONString(text)
        }
    }
}

extension JSONLiteral {
    fileprivate var withoutNullMembers: JSONLiteral {
        switch self {
        case .array(let items): .array(items.map(\.withoutNullMembers))
        case .object(let members):
            .object(
                members.filter { $0.value != .null }.map { .init(name: $0.name, value: $0.value.withoutNullMembers) })
        default: self
        }
    }
}

extension Rows {
    /// An unchecked value, with a blob as `\x` and hexadecimal digits, and text made valid UTF-8.
    func withPrintable(_ field: Int, _ body: (ValueView) -> Void) {
        let isBlob = isBlob(field)
        guard case .text(let bytes) = value(field) else { return body(value(field)) }
        let digits = Array("0123456789abcdef".utf8)
        let text =
            isBlob
            ? "\\x" + String(decoding: bytes.flatMap { [digits[Int($0 >> 4)], digits[Int($0 & 15)]] }, as: UTF8.self)
            : bytes.string
        text.withSlice { body(.text($0)) }
    }
}
