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

    /// Where the rows start, past a line such as `sep=;`.
    private(set) var offset = 0
    package private(set) var delimiter = UInt8(ascii: ",")
    /// 0 if there is no header.
    package private(set) var row = 0
    package private(set) var names: [String] = []
    /// The cells above it, if it was found by its shape.
    package private(set) var titles: [String] = []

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
        let search = HeaderSearch(text: text, offset: offset, delimiters: stated.map { [$0] } ?? Self.delimiters)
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
}
