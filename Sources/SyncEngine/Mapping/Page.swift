import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore

/// One response, whole and no longer compressed.
package struct Page {
    package var body: any ByteSource
    /// The `Content-Type` header.
    package var contentType: String?
    /// The path of the URL or file, for its extension.
    package var path = ""
    /// The row of a `for_each`.
    package var parent: Parent?
    /// The listed value of a `for_each`, as an object.
    var value: JSONLiteral?
    var window: TimeWindow?
    /// Where `$index` stood for each load after the page before.
    var indexes: [Int] = []
    /// Told what paging reads in the document, before the records are mapped.
    var onOutline: ((PageSummary) -> Void)?
    /// How many records the earlier pages of this pass had, so that `$index` counts on.
    package var recordsBefore = 0
    /// Leads the messages of its problems when there can be several pages, as in "page 3".
    package var label: String?
    var isIncremental = false
    /// Set in an incremental pass, to collect the records that `where` no longer keeps.
    var dropouts: Dropouts?

    package init(body: any ByteSource) { self.body = body }
}

/// What paging needs to know of a page that has been mapped.
package struct PageSummary: Sendable, Equatable {
    /// The records that the server sent at the top level, before `where`, expiry and rejection. With several loads
    /// it counts those at the first load's path.
    package var received = 0
    /// The listed records that were stored or were tombstones, and those that were rejected.
    package var accepted = 0
    package var rejected = 0
    /// Equal for two pages that list the same keys in the same order.
    package var digest: UInt64 = 0
    /// The same for the records that later loads find elsewhere, but for side lists. Nil if there are none.
    package var laterDigest: UInt64?
    /// What stands at each of the paths that paging asked for. An absent one is left out.
    package var found: [Path: JSONLiteral] = [:]
    /// The greatest value at `incremental.cursor` that is not a time later than the refresh, as it was spelled.
    package var cursor: JSONLiteral?
    /// The least of them, under `newest_first`.
    var earliest: CursorRank?
    /// What the conditions of `has_more` or `is_last` say.
    var hasMore: Bool?
    /// Whether it had records, and none with a key. It then says nothing of the rows that it stands in for.
    var isKeyless = false
    /// Where `$index` stands for each load after it.
    var nextIndexes: [Int] = []

    package init() {}
}
