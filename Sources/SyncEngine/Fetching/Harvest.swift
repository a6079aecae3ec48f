import LocalStore

/// All that one refresh fetched, ready to merge.
package struct Harvest: Sendable {
    package let spool: Spool
    /// The responses that were used, 304s included.
    package var pages = 0
    /// The size of their bodies, decompressed.
    package var bytes = 0
    package var warnings: [String] = []
}

/// How far a refresh has come.
package struct Progress: Sendable, Equatable {
    package var pages = 0
    package var bytes = 0
    package var records = 0

    package init() {}
}
