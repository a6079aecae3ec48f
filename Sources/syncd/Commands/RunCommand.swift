extension Command {
    static let daemon = Command(
        name: "run", summary: "Serve the cache and keep it fresh, in the foreground",
        details: """
            It serves at once, and refreshes each feed when it is due. SIGHUP reloads the configuration, and \
            SIGTERM stops it.
            """,
        options: [Option(name: "socket", value: "PATH", completion: .file, help: "Listen at PATH instead")],
        examples: [
            Example("Start the daemon", "syncd run"),
            Example("Read from it", "curl --unix-socket syncd.sock 'http://localhost/quake?limit=3'"),
        ]
    ) { invocation in
        try Lifecycle.run(invocation)
    }
}
