import SyncdBytes
import SyncdCCSV
import SyncdModel

/// The rows of CSV text that have a filled cell, one after the other. It owns libcsv's parser.
final class CSVRows {
    /// Why the row after the last one cannot be read.
    enum Fault { case textAfterQuote, openQuote, tooLarge }

    private struct Cell: BitwiseCopyable {
        let start: Int
        /// Negative for a cell that is empty and has no quotes.
        let length: Int
    }

    private struct Row: BitwiseCopyable {
        var number = 0
        var firstCell = 0
        var count = 0
        /// The cells up to the last filled one.
        var width = 0
    }

    /// What libcsv has called back with.
    private struct Parsed: ~Copyable {
        var text = ByteBuffer()
        var cells = PlainArray<Cell>()
        var rows = PlainArray<Row>()
        var open = Row(number: 1)
        var lastEnd: Int32 = 0

        mutating func addCell(_ bytes: UnsafeRawPointer?, length: Int) {
            cells.append(Cell(start: text.count, length: bytes == nil ? -1 : length))
            text.append(ByteSlice(unsafe: bytes, count: length))
            open.count += 1
            if length > 0 { open.width = open.count }
        }

        mutating func endRow(with end: Int32) {
            defer { lastEnd = end }
            if open.count == 0, lastEnd == 0x0d, end == 0x0a { return }
            if open.width > 0 { rows.append(open) }
            open = Row(number: open.number + 1, firstCell: cells.count)
        }

        /// Keeps only the cells of the row that is not whole yet.
        mutating func dropRows() {
            rows.truncate(to: 0)
            guard open.firstCell > 0 else { return }
            let start = open.count > 0 ? cells[open.firstCell].start : text.count
            for index in 0..<open.count {
                let cell = cells[open.firstCell + index]
                cells[index] = Cell(start: cell.start - start, length: cell.length)
            }
            cells.truncate(to: open.count)
            text.removeFirst(start)
            open.firstCell = 0
        }
    }

    // Without the two strict options, a stray quote would silently swallow the rows after it.
    private static let lenient = UInt8(CSV_REPALL_NL | CSV_EMPTY_IS_NULL)
    private static let strict = lenient | UInt8(CSV_STRICT | CSV_STRICT_FINI)

    private(set) var fault: Fault?
    private let source: any ByteSource
    private let sizeLimit: Int
    private let parser = UnsafeMutablePointer<csv_parser>.allocate(capacity: 1)
    private let parsed = UnsafeMutablePointer<Parsed>.allocate(capacity: 1)
    private var offset: Int
    private var input = ByteBuffer()
    private var isAtEnd = false
    @exclusivity(unchecked) private var row = Row()
    @exclusivity(unchecked) private var nextRow = 0

    /// `sizeLimit` is for the bytes of one row.
    init(_ source: any ByteSource, from offset: Int, delimiter: UInt8, sizeLimit: Int) {
        (self.source, self.offset, self.sizeLimit) = (source, offset, sizeLimit)
        parsed.initialize(to: Parsed())
        start(delimiter: delimiter)
    }

    deinit {
        csv_free(parser)
        parser.deallocate()
        parsed.deinitialize(count: 1)
        parsed.deallocate()
    }

    /// From 1, with the empty rows counted.
    var number: Int { row.number }
    var faultyNumber: Int { parsed.pointee.open.number }
    var count: Int { row.count }
    /// The cells up to the last filled one.
    var width: Int { row.width }

    /// Nil if the cell is empty and has no quotes, or the row ends before it.
    @inline(__always) subscript(index: Int) -> ByteSlice? {
        guard index < row.count, case let cell = parsed.pointee.cells[row.firstCell + index], cell.length >= 0 else {
            return nil
        }
        return ByteSlice(unsafe: parsed.pointee.text.unsafeStart + cell.start, count: cell.length)
    }

    /// False at the end, or at a `fault`.
    func advance() throws -> Bool {
        while nextRow == parsed.pointee.rows.count {
            guard fault == nil, !isAtEnd else { return false }
            parsed.pointee.dropRows()
            nextRow = 0
            try parsePiece()
        }
        row = parsed.pointee.rows[nextRow]
        nextRow += 1
        return true
    }

    /// Goes on after the line that has text after a quote, as a title may. False for any other end.
    func skipFaultyLine() throws -> Bool {
        guard fault == .textAfterQuote else { return false }
        let delimiter = csv_get_delim(parser)
        csv_free(parser)
        start(delimiter: delimiter)
        // The line's end is left for the parser, which then counts the row as an empty one.
        offset += try source.bytes(at: offset, upTo: 4096).prefix { $0 != 0x0a && $0 != 0x0d }.count
        parsed.pointee.open = Row(number: faultyNumber, firstCell: parsed.pointee.cells.count)
        parsed.pointee.lastEnd = 0
        fault = nil
        return true
    }

    private func start(delimiter: UInt8) {
        csv_init(parser, Self.strict)
        csv_set_delim(parser, delimiter)
        csv_set_blk_size(parser, StagedText.pieceSize)
    }

    private func parsePiece() throws {
        let onCell: @convention(c) (UnsafeMutableRawPointer?, Int, UnsafeMutableRawPointer?) -> Void = {
            $2?.assumingMemoryBound(to: Parsed.self).pointee.addCell($0, length: $1)
        }
        let onRow: @convention(c) (Int32, UnsafeMutableRawPointer?) -> Void = {
            $1?.assumingMemoryBound(to: Parsed.self).pointee.endRow(with: $0)
        }
        let size = parsed.pointee.text.count + parsed.pointee.cells.count * MemoryLayout<Cell>.size
        guard size + parser.pointee.entry_pos <= sizeLimit else {
            fault = .tooLarge
            return
        }
        input.removeAll()
        try source.read(at: offset, upTo: StagedText.pieceSize, into: &input)
        var done = 0
        while done < input.count {
            done += csv_parse(parser, input.unsafeStart + done, input.count - done, onCell, onRow, parsed)
            guard done < input.count else { break }
            guard csv_error(parser) == CSV_EPARSE, parser.pointee.quoted == 0 else {
                fault = csv_error(parser) == CSV_EPARSE ? .textAfterQuote : .tooLarge
                break
            }
            // Strict mode also stops at the quote of `5" disk`, which is plain text.
            csv_set_opts(parser, Self.lenient)
            done += csv_parse(parser, input.unsafeStart + done, 1, onCell, onRow, parsed)
            csv_set_opts(parser, Self.strict)
        }
        offset += done
        isAtEnd = input.isEmpty
        if isAtEnd, csv_fini(parser, onCell, onRow, parsed) != 0 { fault = .openQuote }
    }
}
