import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// The rows of a CSV text below its header, each as a JSON record.
///
///     id,name          [2,{"id":"1","name":null}]
///     1,               [3,{"id":"2","name":"Bo"},"it has 3 cells, …"]
///     2,Bo, Jr
package final class CSVTable {
    static let rowSizeLimit = 64 << 20

    package let header: CSVHeader
    private let text: DecodedText
    private let rows: CSVRows
    /// The names as JSON, each with the comma or brace before it and its colon.
    private let names: ByteBuffer
    private let nameEnds: PlainArray<Int>
    private let firstName: [UInt8]
    private let document = JSONDocument()
    @exclusivity(unchecked) private var json = ByteBuffer()

    package init(_ text: DecodedText, mapping: Mapping, wanted: WantedColumns) throws {
        let head = try text.bytes(at: 0, upTo: 2000)
        if let failure = Mapping.Format.csv.mismatch(with: head) { throw failure }
        guard head.count == 2000 || head.contains(where: { $0 > 0x20 }) else {
            throw Failure(.badDocument, "the body is empty")
        }
        let header = try CSVHeader(text, mapping: mapping, wanted: wanted)
        var names = ByteBuffer()
        var nameEnds = PlainArray<Int>()
        nameEnds.append(0)
        for name in header.names {
            names.append(names.isEmpty ? "{" : ",")
            names.appendJSONString(name)
            names.append(":")
            nameEnds.append(names.count)
        }
        self.text = text
        self.header = header
        self.names = names
        self.nameEnds = nameEnds
        firstName = Array((header.names.first ?? "").utf8)
        rows = CSVRows(text, from: header.offset, delimiter: header.delimiter, sizeLimit: Self.rowSizeLimit)
        while rows.number < header.row, try rows.advance() || rows.skipFaultyLine() {}
    }

    /// An array of the row's number, its record, and why it must be rejected if it must. Valid until the next one.
    package func next(keeping kept: NameTable) throws -> JSONValue? {
        repeat {
            guard try rows.advance() else {
                if let fault = rows.fault { throw failure(for: fault) }
                return nil
            }
        } while repeatsHeader
        json.removeAll()
        json.append(UInt8(ascii: "["))
        json.appendJSONNumber(Int64(rows.number))
        json.append(UInt8(ascii: ","))
        if nameEnds.count == 1 { appendArray() } else { appendObject() }
        json.append(UInt8(ascii: "]"))
        do {
            return try document.read(json.slice, keeping: kept)
        } catch {
            // The JSON is ours, so only the bytes of a cell can be wrong.
            let column = (0..<rows.count).first { String(validating: rows[$0] ?? .empty, as: UTF8.self) == nil } ?? 0
            let name = header.names.dropFirst(column).first?.withSlice(\.quoted) ?? "\(column + 1)"
            throw text.failure(at: "row \(rows.number), column \(name)")
        }
    }

    /// As in exports that were joined into one file.
    private var repeatsHeader: Bool {
        guard nameEnds.count > 2, firstName.withSlice({ $0 == rows[0] ?? .empty }) else { return false }
        return (0..<rows.width).map { rows[$0]?.string ?? "" } == header.names
    }

    private func appendObject() {
        let width = nameEnds.count - 1
        for index in 0..<width {
            json.append(names.slice.part(nameEnds[index]..<nameEnds[index + 1]))
            appendCell(index)
        }
        json.append(UInt8(ascii: "}"))
        guard rows.width > width else { return }
        json.append(UInt8(ascii: ","))
        json.appendJSONString(
            "the row has \(rows.width) cells and the header \(width), so its cells may have shifted. "
                + "A cell that holds the delimiter needs quotes")
    }

    private func appendArray() {
        for index in 0..<rows.count {
            json.append(index == 0 ? UInt8(ascii: "[") : UInt8(ascii: ","))
            appendCell(index)
        }
        json.append(UInt8(ascii: "]"))
    }

    @inline(__always) private func appendCell(_ index: Int) {
        if let cell = rows[index] { json.appendJSONString(cell) } else { json.append("null") }
    }

    private func failure(for fault: CSVRows.Fault) -> Failure {
        let row = "row \(rows.faultyNumber)"
        let hint = "Inside a cell in quotes, a quote is written twice."
        switch fault {
        case .textAfterQuote:
            return Failure(.badDocument, "the body is not valid CSV: \(row) has text after a closing quote", hint: hint)
        case .openQuote:
            return Failure(.badDocument, "the body is cut short, or a quote in \(row) is never closed", hint: hint)
        case .tooLarge:
            return Failure(
                .badDocument, "the body passes a limit: \(row) is larger than \(Self.rowSizeLimit >> 20) MiB",
                hint: "Check that no quote in it is left open.")
        }
    }
}
