import Glibc
import SyncdPosix
import SyncdQueryServer

extension Command {
    static let ui = Command(
        name: "ui", summary: "Show the feeds, the model and the rows in a browser",
        details: """
            It serves a read-only page on loopback until it is stopped, with or without a daemon. It prints the page's \
            address, which holds a random token.
            """,
        options: [
            Option(name: "port", value: "N", help: "Listen on this port, and not on any free one"),
            Option(name: "no-open", help: "Do not start a browser"), .socket,
        ],
        examples: [
            Example("Look at the cache", "syncd ui"),
            Example("On a server, for an SSH tunnel", "syncd ui --no-open --port 8080"),
        ]
    ) { invocation in
        guard let wanted = UInt16(invocation.value(of: "port") ?? "0") else {
            throw CommandError.usage("--port takes a number up to 65535")
        }
        let source = try PageSource(Destination(invocation))
        let (socket, port) = try TCPAddress(loopbackPort: wanted).listen()
        // The system's generator is made for secrets.
        let token = (0..<32).map { _ in String(Int.random(in: 0..<16), radix: 16) }.joined()
        let url = "http://127.0.0.1:\(port)/_ui/#token=\(token)"
        // Its first request waits in the backlog.
        if !invocation.has("no-open") { openBrowser(at: url) }
        let signals = Signals(holding: [SIGINT, SIGTERM, SIGHUP])
        let server = try Server(
            listening: socket.descriptor, reads: source.reads, connectionLimit: TCPListener.connectionLimit,
            gate: Gate(Gate.Rules(token: token), isLoopback: true), routes: source.respond)
        try Console.print(lines: [url])
        while signals.next() == nil {}
        withExtendedLifetime((server, socket)) { ExitStatus.done.exit() }
    }
}

/// Without a display, `xdg-open` would start a text browser in this terminal.
private func openBrowser(at url: String) {
    guard ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"].contains(where: { ThisProcess.variable($0) != nil }) else { return }
    do {
        let nothing = try File(path: "/dev/null", flags: O_RDWR)
        _ = try Program.start(["xdg-open", url], streams: [nothing, nothing, nothing], inOwnGroup: true)
    } catch {
        Console.warn("no browser was started: \(error)")
    }
}
