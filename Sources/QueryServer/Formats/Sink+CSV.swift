import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// Writes one line of CSV for values that are in no store, as a query's answer would have them.
package func writeCSV(line cells: [JSONLiteral], to output: @escaping (ByteSlice) throws -> Void) throws {
    let sink = Sink(drain: output)
    for (index, cell) in cells.enumerated() {
        if index > 0 { sink.put(",") }
        switch cell {
        case .null: sink.putCell(.null, as: .json, isAlone: cells.count == 1)
        case .string(let text): text.withSlice { sink.putCell($0, isText: true) }
        default: cell.bytes.withSlice { sink.putCell($0, isText: false) }
        }
    }
    sink.put("\n")
    try sink.flush()
}

extension Sink {
    func putCSVHeader(_ rows: Rows) {
        for (index, field) in rows.fields.enumerated() {
            if index > 0 { put(",") }
            field.name.withSlice { putCell($0, isText: true) }
        }
        put("\n")
    }

    /// The current row. A null is an empty cell, and an embed is its JSON.
    func putCSV(_ rows: Rows) throws {
        for field in rows.fields.indices {
            if field > 0 { put(",") }
            switch rows.fields[field].kind {
            case .value(let type): putCell(rows.value(field), as: type, isAlone: rows.fields.count == 1)
            case .unchecked(let type):
                rows.withPrintable(field) { putCell($0, as: type, isAlone: rows.fields.count == 1) }
            case .embed, .spread: try putEmbedCell(field, of: rows)
            }
        }
        put("\n")
    }

    fileprivate func putCell(_ value: ValueView, as type: AttributeType, isAlone: Bool) {
        switch value {
        // Readers skip an empty line.
        case .null: if isAlone { bytes.append("\"\"") }
        case .text(let text): putCell(text, isText: type != .json)
        case .integer, .real: putJSON(value, as: type)
        }
    }

    fileprivate func putCell(_ text: ByteSlice, isText: Bool) {
        let isQuoted = text.isEmpty || text.contains { $0 == 0x22 || $0 == 0x2c || $0 == 0x0a || $0 == 0x0d }
        if isQuoted { put("\"") }
        if isText, Self.looksLikeFormula(text[...]) { put("'") }
        putContent(text, isText: isText)
        if isQuoted { put("\"") }
    }

    private func putEmbedCell(_ field: Int, of rows: Rows) throws {
        var isOpen = false
        let cell = Sink { [self] json in
            if !isOpen { put("\"") }
            isOpen = true
            putContent(json, isText: false)
            try flushIfFull()
        }
        try cell.putJSON(field, of: rows)
        guard isOpen || !cell.bytes.slice.elementsEqual("null".utf8) else {
            return putCell(.null, as: .json, isAlone: rows.fields.count == 1)
        }
        try cell.flush()
        put("\"")
    }

    /// A spreadsheet whose list separator is `;` begins a cell after each one, since it sees no quotes around it.
    /// In JSON that mark stands only in a string, where an escape hides it and changes nothing.
    private func putContent(_ text: ByteSlice, isText: Bool) {
        for (index, byte) in text.enumerated() {
            if byte == UInt8(ascii: ";"), Self.looksLikeFormula(text[(index + 1)...].drop { $0 == 0x22 }) {
                bytes.append(isText ? ";'" : "\\u003b")
                continue
            }
            if byte == 0x22 { bytes.append(byte) }
            bytes.append(byte)
        }
    }

    /// A spreadsheet would run it.
    private static func looksLikeFormula(_ text: Slice<ByteSlice>) -> Bool {
        text.first { $0 != 0x20 }.map("=+-@\t\r".utf8.contains) == true
    }
}
