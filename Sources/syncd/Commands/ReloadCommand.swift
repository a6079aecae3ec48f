import SyncdQueryServer

extension Command {
    static let reload = Command(
        name: "reload", summary: "Have the daemon read its configuration again",
        details: "Unlike SIGHUP it waits for the outcome, and fails if the daemon keeps its earlier configuration.",
        options: [.socket],
        examples: [Example("Apply an edit to the running daemon", "syncd reload")]
    ) { invocation in
        let destination = try Destination(invocation)
        let configuration = destination.configuration
        // A file that now names another store leads to its daemon only by the socket.
        let sockets = configuration.map { [$0.socketPath] } ?? []
        guard let daemon = try destination.daemon() ?? DaemonClient.first(listeningAt: sockets) else {
            throw CommandError(
                .failed, "no daemon is running with this store or socket", hint: "Start it with syncd run.")
        }
        let request = Request(method: "POST", route: ["_migrate"], parameters: [("setup", configuration?.digest)])
        try Console.print(lines: daemon.decode(MigrationOutcome.self, from: request).steps)
        return .done
    }
}
