import SyncdSQLite

/// The writer's page cache, in KiB.
enum PageCache: Int {
    /// Holds the pages that a scattered change comes back to. One that spills and is changed again costs a pass over the WAL.
    case roomy = 22_000
    /// For appending, and where a merge's table of keys needs the memory.
    case modest = 8000
    /// SQLite sorts an index in runs of this size, and on other threads when there are several.
    case sorting = 2000
}

extension Connection {
    func use(_ cache: PageCache) throws { try execute("PRAGMA cache_size = -\(cache.rawValue)") }

    /// Makes indexes that were dropped for a bulk insert.
    func make(_ indexes: [Definition]) throws {
        guard !indexes.isEmpty else { return }
        try use(.sorting)
        for index in indexes { try execute(index.sql) }
        try use(.modest)
    }
}
