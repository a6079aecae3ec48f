import SyncdBytes
import SyncdModel

/// Tries each delimiter on the first rows of a CSV text, to find the one that shows a header.
struct HeaderSearch {
    struct Line {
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

    private static let searchedRows = 1000
    private static let sampledRows = 100
    private static let rowSizeLimit = 1 << 20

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
            try scan(delimiter, upTo: statedRow ?? best?.found.header?.number ?? Self.searchedRows) { line in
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
        var tooLarge: Int?
        for delimiter in delimiters {
            var lines: [Line] = []
            let stop = try scan(delimiter, upTo: .max) { line in
                if line.number >= statedRow ?? 0 { lines.append(line) }
                return lines.count < Self.sampledRows
            }
            tooLarge = tooLarge ?? stop
            let usual = Self.commonest(lines.map(\.count).filter { $0 > 1 })
            let score = lines.count { $0.count == usual }
            // A mark in only a few of the rows below the titles is text in a single column.
            let isTable = score * 2 > lines.drop { $0.count != usual }.count || lines.first?.count == usual
            shapes.append((delimiter, lines, isTable ? score : 0))
        }
        let top = shapes.map(\.score).max() ?? 0
        let winners = top == 0 ? shapes.suffix(1) : shapes.filter { $0.score == top }[...]
        guard let (delimiter, lines, _) = winners.first, !lines.isEmpty || statedRow == 0 else {
            if let tooLarge {
                throw Failure(
                    .badDocument,
                    "the body passes a limit: row \(tooLarge), which should be the header or above it, is larger than "
                        + "\(Self.rowSizeLimit >> 20) MiB or has too many cells")
            }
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
        let index = statedRow == nil && top > 0 ? Self.headerIndex(in: lines) : 0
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
        let isAboveNumbers = lines[index + 2].cells.contains { $0.first?.isNumber == true }
        return hasGaps && isNames && isAboveNumbers ? index + 1 : index
    }

    /// Of equally common ones, the greatest.
    private static func commonest(_ numbers: [Int]) -> Int? {
        Dictionary(grouping: numbers) { $0 }.max { ($0.value.count, $0.key) < ($1.value.count, $1.key) }?.key
    }

    /// `visit` gives whether to go on. This gives the number of the row at which it stopped for its size, if it did.
    @discardableResult
    private func scan(_ delimiter: UInt8, upTo last: Int, _ visit: (Line) -> Bool) throws -> Int? {
        let rows = CSVRows(text, from: offset, delimiter: delimiter, sizeLimit: Self.rowSizeLimit)
        repeat {
            while try rows.advance() {
                guard rows.number <= last, visit(Line(rows)) else { return nil }
            }
        } while try rows.faultyNumber < min(last, Self.searchedRows) && rows.skipFaultyLine()
        return rows.fault == .tooLarge ? rows.faultyNumber : nil
    }
}
