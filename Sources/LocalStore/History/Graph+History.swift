extension Graph {
    func advanceVersion() throws {
        state.version = journal.version
        try connection.cached("INSERT OR REPLACE INTO _versions (version, moment) VALUES (?, ?)").with(
            state.version, Int(now)
        ).run()
    }

    /// Moves the horizon past the versions made before `moment`, and queues the deleted rows behind it for purging.
    func forgetDeletions(before moment: Int64) throws {
        let versions = try connection.cached("SELECT version, moment FROM _versions ORDER BY version")
        var horizon = state.horizon
        while try versions.nextRow(), versions.integer(1) < moment { horizon = max(horizon, versions.int(0)) }
        versions.reset()
        try moveHorizon(to: horizon)
    }

    func moveHorizon(to horizon: Int) throws {
        guard horizon > state.horizon else { return }
        let gone = try connection.cached(
            "SELECT id FROM _nodes WHERE changed > ? AND changed <= ? AND +key IS NOT NULL")
        disused.add(contentsOf: try gone.with(state.horizon, horizon).map { $0.int(0) })
        try connection.cached("DELETE FROM _versions WHERE version <= ?").with(horizon).run()
        state.horizon = horizon
    }
}
