import SyncdPosix

/// Rows in aligned columns on standard output. It measures a page at a time, so its memory is flat.
struct Table {
    struct Cell {
        let text: String
        let isNumber: Bool

        init(_ text: String, isNumber: Bool = false) { (self.text, self.isNumber) = (text, isNumber) }
    }

    private static let pageRows = 1000
    private static let pageBytes = 8 << 20
    /// A column is left out before it is cut to less than this.
    private static let narrowest = 8
    /// Without a window nothing is cut, and cells longer than this stand out of their column.
    private static let widestPadding = 200
    private static let gap = "  "

    private let headings: [Cell]
    /// Nil where the output is no terminal.
    private let window: Int?
    private var page: [[Cell]] = []
    private var bytes = 0
    /// The widest cell so far, by column.
    private var needed: [Int]
    private var printed: [Int] = []

    init(headings: [String]) {
        let terminal = StandardStream.output
        let stated = ThisProcess.variable("COLUMNS").flatMap { Int($0) }.flatMap { $0 > 0 ? $0 : nil }
        window = stated ?? (terminal.isTerminal ? terminal.columns ?? 80 : nil)
        self.headings = headings.map { Cell($0.visible) }
        needed = self.headings.map(\.text.cellWidth)
    }

    mutating func add(_ row: [Cell]) throws {
        // Whatever lies beyond this many characters cannot be seen in the window.
        let limit = window.map { min($0, 1 << 16) * 8 } ?? .max
        let cells = row.map { Cell(String($0.text.unicodeScalars.prefix(limit)).visible, isNumber: $0.isNumber) }
        for (column, cell) in zip(needed.indices, cells) {
            needed[column] = max(needed[column], cell.text.cellWidth)
            bytes += cell.text.utf8.count
        }
        page.append(cells)
        if page.count >= Self.pageRows || bytes >= Self.pageBytes { try flush() }
    }

    mutating func finish() throws {
        try flush()
        guard printed.count < headings.count else { return }
        let note = "\(Wording.count(headings.count - printed.count, "more column")) in --format json"
        Console.tell("(\(note))".fitted(to: window ?? .max))
    }

    private mutating func flush() throws {
        let widths = fittedWidths()
        if widths != printed {
            let rules = widths.map { Cell(String(repeating: "-", count: $0)) }
            page.insert(contentsOf: (printed.isEmpty ? [] : [[]]) + [headings, rules], at: 0)
            printed = widths
        }
        try StandardStream.output.write(page.map(line).joined())
        (page, bytes) = ([], 0)
    }

    /// Leaves out the last columns until the rest can fit, then cuts the widest.
    private func fittedWidths() -> [Int] {
        guard let window else { return needed.map { min($0, Self.widestPadding) } }
        var widths = needed
        func total(cap: Int) -> Int { widths.reduce(0) { $0 + min($1, cap) + Self.gap.count } - Self.gap.count }
        while widths.count > 1, total(cap: Self.narrowest) > window { widths.removeLast() }
        var cap = min(widths.max() ?? 1, window)
        while cap > 1, total(cap: cap) > window { cap -= 1 }
        return widths.map { min($0, cap) }
    }

    private func line(_ cells: [Cell]) -> String {
        var line = ""
        var pending = 0
        for (cell, width) in zip(cells, printed) {
            let text = window == nil ? cell.text : cell.text.fitted(to: width)
            let padding = max(width - text.cellWidth, 0)
            if cell.isNumber { pending += padding }
            if !text.isEmpty {
                line += String(repeating: " ", count: pending) + text
                pending = 0
            }
            pending += (cell.isNumber ? 0 : padding) + Self.gap.count
        }
        return line + "\n"
    }
}
