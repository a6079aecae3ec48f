import SyncdModel
import SyncdSQLite

/// What a pass has found of something that stays worth a warning until a later pass finds otherwise.
package struct Finding: Sendable, Equatable {
    /// A field of an entity.
    package struct Place: Sendable, Hashable {
        package let entity: Int
        package let field: Field

        package init(entity: Int, field: Field) { (self.entity, self.field) = (entity, field) }
    }

    /// What it is about. A feed has at most one warning for each.
    package let subject: String
    /// Nil if all is well with it.
    package let warning: String?
    /// If set, the warning is raised only where the merge has emptied this field in a row that had it.
    package var emptying: Place?

    package init(subject: String, warning: String?) { (self.subject, self.warning) = (subject, warning) }
}

/// `_warnings`: those that outlast their refresh. They hold for as long as the feed has the same fingerprint.
struct WarningTable {
    private let connection: Connection

    init(_ connection: Connection) { self.connection = connection }

    static func create(on connection: Connection) throws {
        try connection.execute(
            "CREATE TABLE _warnings (feed INTEGER, subject TEXT, fingerprint INTEGER, message TEXT, UNIQUE (feed, subject))"
        )
    }

    func update(_ feed: FeedTable.Row, with findings: [Finding], emptied: Set<Finding.Place>) throws {
        let fingerprint = Int(truncatingIfNeeded: feed.fingerprint)
        let stored = try connection.cached("SELECT subject, fingerprint FROM _warnings WHERE feed = ?").with(feed.id)
            .map { (subject: $0.bytes(0).string, fingerprint: $0.int(1)) }
        for (subject, old) in stored
        where old != fingerprint || findings.contains(where: { $0.subject == subject && $0.warning == nil }) {
            let delete = try connection.cached("DELETE FROM _warnings WHERE feed = ? AND subject = ?").with(feed.id)
            delete.bind(2, subject)
            try delete.run()
        }
        for finding in findings where finding.emptying.map(emptied.contains) != false {
            guard let warning = finding.warning else { continue }
            let insert = try connection.cached("INSERT OR REPLACE INTO _warnings VALUES (?1, ?3, ?2, ?4)")
            insert.bind(3, finding.subject)
            insert.bind(4, warning)
            try insert.with(feed.id, fingerprint).run()
        }
    }
}
