import SyncdBytes
import SyncdSQLite

/// Checks the guess that no rows of a page tie in its order.
///
/// Ties go by key, and to see to that SQLite passes every row through a sorter, even where an index has the order and
/// nothing ties, as with the latest rows by time. So such a page is first read from the index alone, with one row more
/// than it shows.
final class TieWatch {
    /// The guess was wrong, and the rows that have been read may be the wrong ones.
    struct Tie: Error {}

    /// What a wrong guess wastes stays small.
    private static let largestPage = 100

    private let limit: Int
    @exclusivity(unchecked) private var seen = 0
    @exclusivity(unchecked) private var previous = ByteBuffer()
    @exclusivity(unchecked) private var current = ByteBuffer()

    /// Nil where there is nothing to gain.
    init?(_ scope: Scope) {
        let query = scope.query
        // A derived attribute can have values that differ and still tie, such as 1 and 1.0.
        guard let limit = query.limit, (1...Self.largestPage).contains(limit), query.offset == 0, !query.isGrouped,
            query.embeds.isEmpty, scope.entry == nil, query.order.count == 1,
            let column = query.order[0].expression.ownColumn, !column.isKey, column.type != .json,
            column.attribute.derived == nil, scope.table.indexes.contains([column]), !column.isIndexedWithKey
        else { return nil }
        self.limit = limit
    }

    func startOver() { seen = 0 }

    /// Takes the order's value of the next row, and gives whether that row is on the page.
    func admits(_ value: ValueView) throws(Tie) -> Bool {
        swap(&previous, &current)
        current.removeAll()
        current.appendValue(value)
        guard seen == 0 || current.slice != previous.slice else { throw Tie() }
        seen += 1
        return seen <= limit
    }
}
