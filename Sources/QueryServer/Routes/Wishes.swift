import SyncdLocalStore

/// What the headers of a request for rows ask for.
struct Wishes {
    let format: Format
    /// The preference that asked for a count. Every kind of count is exact.
    let count: String?
    private var first = 0
    private var last: Int?

    init(_ headers: [Header]) throws(RequestError) {
        format = try Format(accepting: headers["Accept"])
        count = headers["Prefer"]?.listItems().first(
            where: ["count=exact", "count=planned", "count=estimated"].contains)
        if let profile = headers["Accept-Profile"], profile != "public" {
            throw RequestError(.profile, "there is no schema \(excerpt(profile))", hint: "The only one is public.")
        }
        // HTTP lets a server pass over a range of bytes.
        guard let range = headers["Range"], !range.hasPrefix("bytes=") else { return }
        var cursor = Cursor(Array(range.utf8), of: "Range")
        _ = cursor.take("items=")
        let (first, hasDash, last) = (cursor.number(), cursor.take("-"), cursor.number())
        guard let first, hasDash, cursor.isAtEnd, first <= last ?? first else {
            throw RequestError(
                .range, "\(excerpt(range)) is no range of rows", hint: "Write Range: 0-24 for the first 25.")
        }
        (self.first, self.last) = (first, last)
    }

    /// The rows that are in both the range and the query's own page. Nil if there is no range.
    func narrowed(_ query: Query) -> Query? {
        guard first > 0 || last != nil else { return nil }
        let end = [query.limit.map { query.offset + $0 }, last.map { $0 + 1 }].compactMap(\.self).min()
        var page = query
        page.offset = max(query.offset, first)
        page.limit = end.map { max(0, $0 - page.offset) }
        return page
    }
}
