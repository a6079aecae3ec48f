import Glibc
import SyncdJSONStream
import SyncdPosix
import SyncdQueryServer

extension Command {
    static let watch = Command(
        name: "watch", summary: "Print changes as they happen, a line of JSON each",
        details:
            "It outlasts restarts of the daemon and misses nothing. When stopped, it names the version to go on from.",
        operands: [Operand("ENTITY", .any, completion: .entity)],
        options: [
            Option(name: "since", value: "V", help: "Start after version V and not now; 0 replays the whole cache"),
            .socket,
        ],
        examples: [
            Example("Follow one entity", "syncd watch quake"),
            Example("Print all rows, then the changes", "syncd watch --since 0"),
        ]
    ) { invocation in
        let signals = Signals(holding: [SIGINT, SIGTERM])
        let follower = Follower(entities: invocation.operands, version: Monitor(invocation.value(of: "since")))
        try Worker {
            while !StandardStream.output.isAbandoned {
                guard signals.next(within: .seconds(1)) != nil else { continue }
                if let version = follower.version.withLock({ $0 }) {
                    Console.tell("To go on from here: --since \(version)")
                }
                break
            }
            ExitStatus.done.exit()
        }
        try follower.follow(at: Destination(invocation))
    }
}

private struct Follower: Sendable {
    private static let retryInterval = Duration.milliseconds(250)

    let entities: [String]
    /// All up to here has been printed.
    let version: Monitor<String?>

    func follow(at destination: Destination) throws -> Never {
        if let configuration = destination.configuration,
            (try? StoreReader.open(configuration.storePath) == nil) == true
        {
            _ = try StoreReader.empty(configuration).body(of: request(since: version.withLock { $0 }))
            version.withLock { $0 = "0" }
            while try StoreReader.open(configuration.storePath) == nil { pause() }
        }
        let responder = try Reader(destination).responder
        // This also finds out whether anyone answers at all, which is worth an error only at the start.
        let start = try JSONLiteral(parsing: responder.body(of: request(since: nil)))["version"]?.scalarText
        version.withLock { $0 = $0 ?? start }
        var hasTold = false
        while true {
            do {
                try printEvents(from: responder) { hasTold = false }
            } catch let error as DaemonClient.Unreachable {
                if !hasTold { Console.warn("\(error); waiting for it") }
                hasTold = true
            }
            pause()
        }
    }

    private func printEvents(from responder: any Responder, onContact: () -> Void) throws {
        var lines = LineSplitter()
        var output = RawOutput()
        var event: (id: String?, data: [UInt8]) = (nil, [])
        try responder.send(request(since: version.withLock { $0 }, accepting: "text/event-stream")) { piece in
            onContact()
            var complete: (id: String?, data: [UInt8]) = (nil, [])
            lines.split(piece) { line in
                let value = line.drop { $0 != UInt8(ascii: ":") }.dropFirst().drop { $0 == UInt8(ascii: " ") }
                if line.starts(with: "data:".utf8) { event.data = value + [0x0a] }
                if line.starts(with: "id:".utf8) { event.id = String(decoding: value, as: UTF8.self) }
                guard line.isEmpty else { return }
                complete.data += event.data
                complete.id = event.id ?? complete.id
                event = (nil, [])
            }
            try complete.data.withSlice { try output.write($0) }
            version.withLock { $0 = complete.id ?? $0 }
        }
    }

    private func request(since: String?, accepting type: String? = nil) -> Request {
        Request(route: ["_changes"], parameters: [("since", since)] + entities.map { ("entity", $0) }, accepting: type)
    }

    private func pause() { _ = Cancellation().sleep(for: Self.retryInterval) }
}
