import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// An object of parallel arrays, read row by row with a cursor in each array.
struct Columns {
    static var limit: Int { 2000 }

    /// The name is as written, in its quotes and with its colon.
    private var columns: [(name: [UInt8], cursor: JSONCursor)] = []
    private(set) var rowCount = 0

    /// Passes the cursor's next value, which is an object. Members that are not arrays are no columns.
    init(at cursor: JSONCursor, in source: any ByteSource, path: String) throws {
        var firstName = ""
        var hasOthers = false
        try cursor.enter()
        while let member = try cursor.nextMember() {
            let name = Array("\"".utf8) + member.written + Array("\":".utf8)
            guard try cursor.peek() == .array else {
                try cursor.skip()
                hasOthers = true
                continue
            }
            guard columns.count < Self.limit else {
                throw Failure(.badRecords, "`\(path)` has more than \(Self.limit) columns")
            }
            let own = JSONCursor(source, largestRead: 1 << 13)
            own.seek(to: cursor.place)
            columns.append((name, own))
            let shown = member.written.quoted
            let length = try Self.length(at: cursor)
            if columns.count == 1 { (firstName, rowCount) = (shown, length) }
            guard length == rowCount else {
                throw Failure(
                    .badRecords,
                    "the columns at `\(path)` differ in length: \(firstName) has \(rowCount) and \(shown) has \(length)"
                )
            }
        }
        if columns.isEmpty, hasOthers { throw Failure(.badRecords, "`columns` needs arrays, but `\(path)` holds none") }
        for column in columns where try column.cursor.peek() == .array { try column.cursor.enter() }
    }

    private static func length(at cursor: JSONCursor) throws -> Int {
        var length = 0
        try cursor.enter()
        while try cursor.nextElement() {
            try cursor.skip()
            length += 1
        }
        return length
    }

    /// Writes the next row as an object.
    func readRow(into text: inout ByteBuffer) throws {
        text.removeAll()
        for (name, cursor) in columns where try cursor.nextElement() {
            text.append(text.isEmpty ? UInt8(ascii: "{") : UInt8(ascii: ","))
            text.append(name)
            text.append(try cursor.readText())
        }
        text.append(UInt8(ascii: "}"))
    }
}
