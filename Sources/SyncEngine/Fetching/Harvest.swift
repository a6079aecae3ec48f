import SyncdLocalStore
import SyncdModel

/// All that one refresh fetched, ready to merge.
package struct Harvest: Sendable {
    package let spool: Spool
    /// The responses that were used, 304s included.
    package var pages = 0
    /// The size of their bodies, decompressed.
    package var bytes = 0
    package var warnings: [String] = []
}

/// A refresh that rejected records or failed parts have ended before its merge.
struct RejectedRefresh: Error {
    let failure: Failure
    let spool: Spool
}

/// How far a refresh has come.
package struct Progress: Sendable, Equatable {
    package var pages = 0
    package var bytes = 0
    package var records = 0
    /// Of a feed that has parts: those that have ended, and all that are to be fetched.
    package var parts = 0
    package var partsDue = 0

    package init() {}
}
