import SyncdModel
import SyncdSQLite

/// Says of a merge that its records are from a file that stands in for the feed's request.
package struct SavedDocument: Sendable {
    /// When the server said so. Nil for now.
    package var time: Int64?
    package var bookmark: Bookmark?

    package init(time: Int64?, bookmark: Bookmark? = nil) {
        self.time = time
        self.bookmark = bookmark
    }

    /// Call this in the merge's transaction, after it has noted its success.
    func note(feed: Int, on connection: Connection) throws {
        let feeds = FeedTable(connection)
        if let time { try feeds.noteSuccess(feed, at: time) }
        try feeds.outdate(feed)
        try bookmark?.save(feed: feed, on: connection)
    }
}

/// The last commit of a file that a replay has read.
package struct Bookmark: Sendable, Equatable {
    package let path: String
    package let commit: String
    /// The time that the commit was given.
    package let time: Int64

    package init(path: String, commit: String, time: Int64) {
        self.path = path
        self.commit = commit
        self.time = time
    }

    fileprivate func save(feed: Int, on connection: Connection) throws {
        let statement = try connection.cached("INSERT OR REPLACE INTO _replays VALUES (?1, ?3, ?4, ?2)")
        statement.bind(3, path)
        statement.bind(4, commit)
        try statement.with(feed, Int(time)).run()
    }
}

extension Store {
    /// The last time in the history of the feed's entities, or of those that relationships join to them.
    package func latestHistory(of feed: FeedPolicy) throws(Failure) -> Int64? {
        try read { connection, _, catalog in
            try HistorySpans(connection, entityIDs: catalog.entityIDs, model: catalog.shape.model)
                .latest(around: Array(feed.entities))
        }
    }

    package func bookmark(of feed: String, path: String) throws(Failure) -> Bookmark? {
        try read { connection, _, _ in
            let statement = try connection.cached("SELECT commit_id, at FROM _replays WHERE feed = ? AND path = ?")
            statement.bind(2, path)
            return try statement.with(FeedTable(connection).named(feed).id).first {
                Bookmark(path: path, commit: $0.bytes(0).string, time: $0.integer(1))
            }
        }
    }

    /// For a commit that was skipped.
    package func save(_ bookmark: Bookmark, of feed: String) throws(Failure) {
        try StoreFile.explaining(path) {
            try write { writer in
                let connection = writer.connection
                try connection.write { try bookmark.save(feed: FeedTable(connection).named(feed).id, on: connection) }
            }
        }
    }
}
