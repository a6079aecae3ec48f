import SyncdSQLite

/// `_pages`: the mapped records of each page that has an entity tag, for which a 304 then stands.
///
/// The records are kept whole, and not only their keys, so that a merge cannot tell a 304 from a download.
struct PageTable {
    private let connection: Connection

    init(_ connection: Connection) { self.connection = connection }

    /// By the page's number.
    func notes(part: Int) throws -> [Int: [UInt8]] {
        let rows = try connection.cached("SELECT number, note FROM _pages WHERE part = ?").with(part)
        return Dictionary(try rows.map { ($0.int(0), $0.bytes(1).array) }) { first, _ in first }
    }

    /// Nil unless the page is still the one that `note` describes.
    func records(part: Int, number: Int, note: [UInt8]) throws -> [UInt8]? {
        let statement = try connection.cached("SELECT records FROM _pages WHERE part = ? AND number = ? AND note = ?")
        statement.bind(3, bytes: note)
        return try statement.with(part, number).first { $0.bytes(0).array }
    }

    /// Leaves the part with just these pages. `start` is where the part begins in the spool.
    func save(_ pages: [TaggedPage], part: Int, from spool: Spool, start: Int) throws {
        let wanted = Set(pages.map(\.number))
        let stored = try connection.cached("SELECT number FROM _pages WHERE part = ?").with(part).map { $0.int(0) }
        for number in stored where !wanted.contains(number) {
            try connection.cached("DELETE FROM _pages WHERE part = ? AND number = ?").with(part, number).run()
        }
        for page in pages {
            guard let range = page.records else { continue }
            let statement = try connection.cached("INSERT OR REPLACE INTO _pages VALUES (?, ?, ?, ?)")
            statement.bind(3, bytes: page.note)
            statement.bind(4, bytes: try spool.bytes.bytes(at: start + range.lowerBound, upTo: range.count))
            try statement.with(part, page.number).run()
            statement.clearBindings()
        }
    }

    func delete(part: Int) throws { try connection.cached("DELETE FROM _pages WHERE part = ?").with(part).run() }
}
