extension Graph {
    /// Every so many versions, the times of those that no row has any more are forgotten.
    private static let sweepInterval = 1024

    /// `time` is what followers are told, and may be other than the clock's.
    func advanceVersion(at time: Int64) throws {
        state.version = journal.version
        try connection.cached("INSERT OR IGNORE INTO _versions (version, moment, at) VALUES (?, ?, ?)")
            .with(state.version, Int(now), Int(time)).run()
    }

    /// Moves the horizon past the versions made before `moment`, and queues the deleted rows behind it for purging.
    func forgetDeletions(before moment: Int64) throws {
        let versions = try connection.cached("SELECT version, moment FROM _versions WHERE version > ? ORDER BY version")
            .with(state.horizon)
        var (horizon, isAhead) = (state.horizon, false)
        while try versions.nextRow() {
            isAhead = versions.integer(1) > now
            guard versions.integer(1) < moment else { break }
            horizon = versions.int(0)
        }
        versions.reset()
        // A version made under a clock that was set ahead would hold up all later ones until that time came.
        if isAhead {
            try connection.cached("UPDATE _versions SET moment = ?2 WHERE version > ?1 AND moment > ?2")
                .with(horizon, Int(now)).run()
        }
        try moveHorizon(to: horizon)
    }

    func moveHorizon(to horizon: Int) throws {
        guard horizon > state.horizon else { return }
        let gone = try connection.cached(
            "SELECT id FROM _nodes WHERE changed > ? AND changed <= ? AND +key IS NOT NULL")
        disused.add(contentsOf: try gone.with(state.horizon, horizon).map { $0.int(0) })
        // A follower that starts from nothing is still told when each row last changed.
        let isSweep = horizon / Self.sweepInterval > state.horizon / Self.sweepInterval
        let sql = """
            DELETE FROM _versions WHERE version > ? AND version <= ?
            AND NOT EXISTS (SELECT 1 FROM _nodes WHERE changed = version)
            """
        try connection.cached(sql).with(isSweep ? 0 : state.horizon, horizon).run()
        state.horizon = horizon
    }
}
