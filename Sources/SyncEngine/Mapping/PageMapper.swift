import JSONStream
import LocalStore
import Model
import Posix

extension Failure.Code {
    /// The body is not one complete, well-formed document in its encoding.
    package static let badDocument = Self(rawValue: "bad_document")
    /// The `error` path holds something.
    package static let serverError = Self(rawValue: "server_error")
    /// The `records` path is absent or null, or holds columns of unequal lengths.
    package static let badRecords = Self(rawValue: "bad_records")
}

/// Turns pages into spooled records. One instance serves one thread, across pages and parents.
package final class PageMapper {
    /// `wanted` are the paths whose values paging needs. They may start at `$last`.
    package init(feed: Feed, model: Model, now: Int64, wanted: [Path], cancellation: Cancellation?) {}

    /// The caller begins the page and ends the part. A failure's message starts with the page's label.
    package func map(_ page: Page, into spool: Spool) throws(Failure) -> PageSummary {
        throw Failure(.badDocument, "this build cannot map pages")
    }

    package var usage: PathUsage { PathUsage() }

    package var warnings: [String] { usage.warnings }
}
