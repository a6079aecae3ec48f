import SyncEngine
import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// The rows of a CSV text as records, with their columns named as the fields will be.
struct TableSample {
    /// How many rows may stand above the header of a single column.
    private static let titleLimit = 5

    private(set) var records: [JSONLiteral] = []
    private(set) var options: [YAMLText.Entry] = []
    private(set) var remarks: [String] = []
    /// The row of each record.
    private var numbers: [Int] = []
    /// The columns in which a record has a value.
    private var filledColumns: Set<Int> = []

    init(_ text: DecodedText, stride: Int) throws {
        var mapping = Mapping(loads: [], maps: [])
        let header = try read(text, mapping: mapping, stride: stride)
        if header.titles.isEmpty, let first = header.names.first, Self.isValue(first), !records.isEmpty {
            mapping.headerRow = 0
            _ = try read(text, mapping: mapping, stride: stride)
            let doubt = EntityDraft.unsure("the first row starts with a value, so it is taken for a record.")
            options = [.init("header_row", .word("none"), comment: doubt)]
        } else if let (row, titles) = headerOfOneColumn(below: header) {
            mapping.headerRow = row
            nameColumns(try read(text, mapping: mapping, stride: stride), below: titles)
        } else {
            nameColumns(header, below: header.titles)
        }
        records = UntypedValues.typed(records)
    }

    private static func isValue(_ cell: String) -> Bool {
        cell.first?.isNumber == true && (Double(cell) != nil || Timestamp.parse(cell) != nil)
    }

    /// In a single column a title is as wide as the table, so only the words and the empty rows tell them apart.
    /// Nil if the first row is the likeliest header.
    private func headerOfOneColumn(below first: CSVHeader) -> (row: Int, titles: [String])? {
        let filled = records.map { ($0.members ?? []).compactMap(\.value.scalarText) }
        guard first.titles.isEmpty, filled.allSatisfy({ $0.count == 1 }) else { return nil }
        let title = first.names.joined(separator: " ")
        let cells: [String] = [title] + filled.flatMap(\.self)
        let rows: [Int] = [first.row] + numbers
        func isKey(_ cell: String) -> Bool { ["id", "name", "code", "key"].contains(cell.nameWords.last) }
        func isSetApart(_ index: Int) -> Bool { rows[index] > rows[index - 1] + 1 }
        let index = cells.indices.dropFirst().dropLast().prefix(Self.titleLimit).first { index in
            guard cells[index].first?.isLetter == true, !isSetApart(index + 1), !isKey(title) else { return false }
            let isBelowWords = cells[..<index].allSatisfy { $0.nameWords.count > 2 }
            return isSetApart(index) && (index == 1 || isBelowWords)
                || isBelowWords && (isKey(cells[index]) || cells[(index + 1)...].allSatisfy(Self.isValue))
        }
        return index.map { (rows[$0], Array(cells[..<$0])) }
    }

    private mutating func read(_ text: DecodedText, mapping: Mapping, stride: Int) throws -> CSVHeader {
        let table = try CSVTable(text, mapping: mapping, wanted: WantedColumns())
        (records, remarks, numbers, filledColumns) = ([], [], [], [])
        var (index, size) = (0, 0)
        while let row = try table.next(keeping: .all) {
            defer { index += 1 }
            if row.count > 2 {
                let remark = "Row \(row[0].raw.string) has more cells than the header, and such rows are rejected."
                if remarks.isEmpty { remarks = [remark] }
            } else if index < Thinner.keptWhole || index % stride == 0, size < Sample.sizeLimit {
                let record = row[1]
                let filled = (0..<record.count).filter { record[$0].kind != .null }
                // The first record names every column. Nulls in the others could be far more than the text has bytes.
                let isWhole = records.isEmpty || record.kind == .array
                func member(_ column: Int) -> JSONLiteral.Member {
                    .init(name: table.header.names[column], value: JSONLiteral(record[column]))
                }
                records.append(isWhole ? JSONLiteral(record) : .object(filled.map(member)))
                filledColumns.formUnion(filled)
                numbers.append(Int(row[0].raw.string) ?? 0)
                size += filled.reduce(0) { $0 + record[$1].raw.count }
            }
        }
        return table.header
    }

    private mutating func nameColumns(_ header: CSVHeader, below titles: [String]) {
        let uses = Dictionary(grouping: header.names) { $0 }.mapValues(\.count)
        let alike = Dictionary(grouping: header.names, by: CSVHeader.folded).mapValues(\.count)
        // A field finds `Stop Name` as `stop_name` with no map.
        let names = header.names.map { name -> String? in
            let folded = CSVHeader.folded(name)
            guard uses[name] == 1 else { return nil }
            return name != NamePool.valid(name) && folded == NamePool.valid(folded) && alike[folded] == 1
                ? folded : name
        }
        let lost = filledColumns.filter { names[$0] == nil }.sorted()
        if !lost.isEmpty {
            let shown = lost.prefix(20).map { "\($0 + 1) (\(header.names[$0].withSlice(\.quoted)))" }
            remarks.append(
                "These columns are left out, because their names repeat: \(shown.joined(separator: ", "))"
                    + "\(lost.count > 20 ? ", …" : ""). With `header_row: none`, a map reads columns by position.")
        }
        let spellings = Dictionary(zip(header.names, names)) { first, _ in first }.compactMapValues(\.self)
        records = records.map { record in
            .object(
                (record.members ?? []).compactMap { cell in
                    spellings[cell.name].map { .init(name: $0, value: cell.value) }
                })
        }
        guard !titles.isEmpty else { return }
        remarks.append("Row \(header.row) is taken for the header, and what stands above it for a title.")
        // A refresh finds the header by its names, which such a title would mislead.
        if titles.contains(where: { !$0.isEmpty && alike[CSVHeader.folded($0)] != nil }) {
            options = [.init("header_row", .word("\(header.row)"))]
        }
    }
}
