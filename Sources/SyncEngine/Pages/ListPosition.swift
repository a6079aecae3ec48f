import SyncdModel

/// How far a pass has come through a list. It follows from the notes of its pages alone, wherever they came from.
struct ListPosition {
    private(set) var pager: Pager
    private(set) var cursor: CursorPass
    private(set) var step = Pager.Step.next
    private(set) var accepted = 0
    private(set) var rejected = 0
    /// The records on the last page.
    private(set) var pageSize = 0
    /// Where `$index` stands for each load.
    private(set) var indexes: [Int] = []
    private(set) var hasKeylessPage = false
    /// Whether a page had the header that `paginate` reads. Nil if none had a record.
    private(set) var hasPagingHeader: Bool?
    private var hasLostPage = false
    private let pagination: Pagination

    init(_ pagination: Pagination, first: PageRequest, cursor: CursorPass) {
        (self.pagination, self.cursor, pager) = (pagination, cursor, Pager(pagination, first: first))
    }

    var pages: Int { pager.pages }

    var isUnstable: Bool { pager.tally.totalMoved || pager.hasEndedEarly || hasLostPage }

    mutating func take(_ note: PageNote) throws(Failure) {
        let summary = note.answer.summary
        // The server itself led to this page, so the list did go on.
        hasLostPage = note.facts.status >= 400 && pages > 0 && !pagination.countsPages
        step = try pager.advance(after: note.answer)
        if step != .endWithoutPage { (accepted, rejected) = (accepted + summary.accepted, rejected + summary.rejected) }
        cursor.take(summary)
        (pageSize, hasKeylessPage) = (summary.received, hasKeylessPage || summary.isKeyless)
        if !summary.nextIndexes.isEmpty { indexes = summary.nextIndexes }
        if case .cursor(.header(let name), _) = pagination.style, summary.received > 0 {
            hasPagingHeader = hasPagingHeader == true || note.answer.headers[name] != nil
        }
    }
}
