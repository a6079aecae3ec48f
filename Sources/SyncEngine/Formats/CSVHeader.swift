import SyncdBytes
import SyncdModel

/// The columns that a feed reads, by the names that its paths give them.
package struct WantedColumns {
    var key: [String] = []
    var all: [String] = []

    package init() {}
}

/// How a CSV text separates its cells, and which of its first rows names the columns.
package struct CSVHeader {
    /// The comma is last because it is the likeliest to be plain text in a file that uses another.
    static let delimiters = Array("\t;|,".utf8)
    static let searchedRows = 1000
    private static let sampledRows = 100
    private static let rowSizeLimit = 1 << 20

    /// Where the rows start, past a line such as `sep=;`.
    private(set) var offset = 0
    package private(set) var delimiter = UInt8(ascii: ",")
    /// 0 if there is no header.
    package private(set) var row = 0
    package private(set) var names: [String] = []
    /// The cells above it, if it was found by its shape.
    package private(set) var titles: [String] = []

    private struct Line {
        let number: Int
        /// Up to the last filled one.
        let cells: [String]
        let count: Int
        let isText: Bool

        init(_ rows: CSVRows) {
            let bytes = (0..<rows.width).map { rows[$0] ?? .empty }
            (number, count, cells) = (rows.number, rows.count, bytes.map(\.string))
            isText = bytes.allSatisfy { String(validating: $0, as: UTF8.self) != nil }
        }

        var filled: Int { cells.count { !$0.isEmpty } }
    }

    /// Spelled so that `Stop Name`, `stop-name` and `stop_name` are one.
    package static func folded(_ name: String) -> String {
        String(name.withSlice(\.trimmed.string).lowercased().map { $0.isWhitespace || $0 == "-" ? "_" : $0 })
    }

    init(_ text: DecodedText, mapping: Mapping, wanted: WantedColumns) throws {
        var stated = mapping.delimiter
        let first = try text.bytes(at: 0, upTo: 64).prefix { $0 != 0x0a && $0 != 0x0d }
        let line = first.filter { $0 != UInt8(ascii: "\"") }
        if line.count >= 5, line.prefix(4).elementsEqual("sep=".utf8, by: { $0 | 0x20 == $1 }), line[4] < 0x80,
            line.dropFirst(5).allSatisfy({ $0 == line[4] || $0 == 0x20 })
        {
            offset = first.count + (try text.bytes(at: first.count, upTo: 2) == [0x0d, 0x0a] ? 2 : 1)
            stated = stated ?? line[4]
        }
        let search = Search(text: text, offset: offset, delimiters: stated.map { [$0] } ?? Self.delimiters)
        let found = try search.header(statedRow: mapping.headerRow, wanted: wanted)
        delimiter = found.delimiter
        guard let header = found.header else { return }
        guard header.isText else { throw text.failure(at: "row \(header.number)") }
        (row, names, titles) = (header.number, header.cells, found.titles)
    }

    /// For each name that is wanted and is not spelled as its column is, the column's name.
    func spellings(of wanted: WantedColumns) throws(Failure) -> [String: String] {
        let exact = Dictionary(grouping: names.indices) { Array(names[$0].utf8) }
        let alike = Dictionary(grouping: names.indices) { Self.folded(names[$0]) }
        var spellings: [String: String] = [:]
        for name in wanted.all {
            guard let columns = exact[Array(name.utf8)] ?? alike[Self.folded(name)] else { continue }
            guard columns.count == 1 else {
                let both = columns.prefix(2).map { "\($0 + 1) (\(names[$0].withSlice(\.quoted)))" }
                throw Failure(
                    .badDocument,
                    "the map reads \(name.withSlice(\.quoted)), and in row \(row) the columns "
                        + "\(both[0]) and \(both[1]) both have that name",
                    hint: "Rename one of them, or read the columns by position with `header_row: none`.")
            }
            if exact[Array(name.utf8)] == nil { spellings[name] = names[columns[0]] }
        }
        return spellings
    }

    private struct Search {
        typealias Found = (delimiter: UInt8, header: Line?, titles: [String])

        let text: DecodedText
        let offset: Int
        let delimiters: [UInt8]

        func header(statedRow: Int?, wanted: WantedColumns) throws -> Found {
            if statedRow == 0 || wanted.all.isEmpty { return try byShape(statedRow: statedRow) }
            let (key, all) = (Set(wanted.key.map(CSVHeader.folded)), Set(wanted.all.map(CSVHeader.folded)))
            var best: (found: Found, rank: (Int, Int, Int))?
            // The comma is tried first, since it is the most common and a find shortens the other searches.
            for delimiter in delimiters.reversed() {
                try scan(delimiter, upTo: statedRow ?? best?.found.header?.number ?? searchedRows) { line in
                    let names = Set(line.cells.map(CSVHeader.folded))
                    guard line.number >= statedRow ?? 0, key.isSubset(of: names), !all.isDisjoint(with: names) else {
                        return true
                    }
                    let rank = (-line.number, all.intersection(names).count, line.filled)
                    if best.map({ rank > $0.rank }) ?? true { best = ((delimiter, line, []), rank) }
                    return false
                }
            }
            if let best { return best.found }
            let likeliest = try byShape(statedRow: statedRow).header
            if let likeliest, !likeliest.isText { throw text.failure(at: "row \(likeliest.number)") }
            let lacked = key.isEmpty ? "any column that the map reads" : "the key's \(Self.listed(wanted.key))"
            let subject = statedRow.map { "row \($0), the `header_row`, does not have" } ?? "no row of the CSV has"
            throw Failure(
                .badDocument,
                "\(subject) \(lacked)" + (likeliest.map { ". Row \($0.number) has \(Self.listed($0.cells))" } ?? ""),
                hint: "Check `map`, and whether the feed needs `delimiter`, `header_row` or another `format`.")
        }

        private static func listed(_ names: [String]) -> String {
            let shown = names.prefix(12).map { $0.withSlice(\.quoted) }.joined(separator: ", ")
            return (names.count == 1 ? "column " : "columns ") + shown + (names.count > 12 ? ", …" : "")
        }

        /// With no names to look for, the delimiter is the one that cuts the most rows into as many cells.
        private func byShape(statedRow: Int?) throws -> Found {
            var shapes: [(delimiter: UInt8, lines: [Line], score: Int)] = []
            for delimiter in delimiters {
                var lines: [Line] = []
                try scan(delimiter, upTo: .max) { line in
                    if line.number >= statedRow ?? 0 { lines.append(line) }
                    return lines.count < sampledRows
                }
                let usual = Self.commonest(lines.map(\.count).filter { $0 > 1 })
                let score = lines.count { $0.count == usual }
                // A mark in only a few rows is text in a single column.
                shapes.append((delimiter, lines, score * 2 >= lines.count || lines.first?.count == usual ? score : 0))
            }
            let top = shapes.map(\.score).max() ?? 0
            let winners = top == 0 ? shapes.suffix(1) : shapes.filter { $0.score == top }[...]
            guard let (delimiter, lines, _) = winners.first, !lines.isEmpty || statedRow == 0 else {
                throw Failure(
                    .badDocument, statedRow.map { "the CSV has no header in row \($0)" } ?? "the body is empty")
            }
            guard statedRow != 0 else {
                guard winners.count > 1 else { return (delimiter, nil, []) }
                let marks = winners.map { [$0.delimiter].withSlice(\.quoted) }.joined(separator: " and ")
                throw Failure(
                    .badDocument, "the rows of the CSV can be cut at both \(marks)", hint: "Say which with `delimiter`."
                )
            }
            if let statedRow, lines[0].number != statedRow {
                throw Failure(.badDocument, "the CSV has no header in row \(statedRow), which is empty")
            }
            let index = statedRow == nil ? Self.headerIndex(in: lines) : 0
            return (delimiter, lines[index], lines[..<index].flatMap(\.cells))
        }

        /// Passes over titles and notes, which are narrower than the table, and over names for groups of columns.
        private static func headerIndex(in lines: [Line]) -> Int {
            let width = commonest(lines.map(\.cells.count).filter { $0 > 1 }) ?? 1
            let index =
                lines.indices.first { index in
                    let isSetApart = index + 1 < lines.count && lines[index + 1].number > lines[index].number + 1
                    let isWide = lines[index].cells.count >= width && lines[index].filled >= min(width, 2)
                    return isWide || lines[index].filled > 2 && !isSetApart
                } ?? 0
            guard index + 2 < lines.count, case let (line, next) = (lines[index], lines[index + 1]) else {
                return index
            }
            let hasGaps = line.cells.dropFirst().contains("")
            let isNames = next.filled >= width && next.cells.allSatisfy { $0.first?.isNumber == false }
            return hasGaps && isNames ? index + 1 : index
        }

        /// Of equally common ones, the greatest.
        private static func commonest(_ numbers: [Int]) -> Int? {
            Dictionary(grouping: numbers) { $0 }.max { ($0.value.count, $0.key) < ($1.value.count, $1.key) }?.key
        }

        /// `visit` gives whether to go on.
        private func scan(_ delimiter: UInt8, upTo last: Int, _ visit: (Line) -> Bool) throws {
            let rows = CSVRows(text, from: offset, delimiter: delimiter, sizeLimit: rowSizeLimit)
            repeat {
                while try rows.advance() {
                    guard rows.number <= last, visit(Line(rows)) else { return }
                }
            } while try rows.faultyNumber < min(last, searchedRows) && rows.skipFaultyLine()
        }
    }
}
