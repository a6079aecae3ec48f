import SyncEngine
import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// The rows of a CSV text as records, with their columns named as the fields will be.
struct TableSample {
    private(set) var records: [JSONLiteral] = []
    private(set) var options: [YAMLText.Entry] = []
    private(set) var remarks: [String] = []

    init(_ text: DecodedText, stride: Int) throws {
        var mapping = Mapping(loads: [], maps: [])
        let header = try read(text, mapping: mapping, stride: stride)
        if header.titles.isEmpty, let first = header.names.first, Self.isValue(first), !records.isEmpty {
            mapping.headerRow = 0
            _ = try read(text, mapping: mapping, stride: stride)
            let doubt = EntityDraft.unsure("the first row starts with a value, so it is taken for a record.")
            options = [.init("header_row", .word("none"), comment: doubt)]
        } else {
            nameColumns(header)
        }
        records = UntypedValues.typed(records)
    }

    private static func isValue(_ cell: String) -> Bool {
        cell.first?.isNumber == true && (Double(cell) != nil || Timestamp.parse(cell) != nil)
    }

    private mutating func read(_ text: DecodedText, mapping: Mapping, stride: Int) throws -> CSVHeader {
        let table = try CSVTable(text, mapping: mapping, wanted: WantedColumns())
        (records, remarks) = ([], [])
        var (index, size) = (0, 0)
        while let row = try table.next(keeping: .all) {
            defer { index += 1 }
            if row.count > 2 {
                let remark = "Row \(row[0].raw.string) has more cells than the header, and such rows are rejected."
                if remarks.isEmpty { remarks = [remark] }
            } else if index < Thinner.keptWhole || index % stride == 0, size < Sample.sizeLimit {
                records.append(JSONLiteral(row[1]))
                size += row.raw.count
            }
        }
        return table.header
    }

    private mutating func nameColumns(_ header: CSVHeader) {
        let uses = Dictionary(grouping: header.names) { $0 }.mapValues(\.count)
        let alike = Dictionary(grouping: header.names, by: CSVHeader.folded).mapValues(\.count)
        // A field finds `Stop Name` as `stop_name` with no map.
        let names = header.names.map { name -> String? in
            let folded = CSVHeader.folded(name)
            guard uses[name] == 1 else { return nil }
            return name != NamePool.valid(name) && folded == NamePool.valid(folded) && alike[folded] == 1
                ? folded : name
        }
        let lost = names.indices.filter { column in
            names[column] == nil && records.contains { $0.members?[column].value != .null }
        }
        if !lost.isEmpty {
            let shown = lost.prefix(20).map { "\($0 + 1) (\(header.names[$0].withSlice(\.quoted)))" }
            remarks.append(
                "These columns are left out, because their names repeat: \(shown.joined(separator: ", "))"
                    + "\(lost.count > 20 ? ", …" : ""). With `header_row: none`, a map reads columns by position.")
        }
        records = records.map { record in
            .object(
                zip(names, record.members ?? []).compactMap { name, cell in
                    name.map { .init(name: $0, value: cell.value) }
                })
        }
        guard !header.titles.isEmpty else { return }
        remarks.append("Row \(header.row) is taken for the header, and what stands above it for a title.")
        // A refresh finds the header by its names, which such a title would mislead.
        if header.titles.contains(where: { !$0.isEmpty && alike[CSVHeader.folded($0)] != nil }) {
            options = [.init("header_row", .word("\(header.row)"))]
        }
    }
}
