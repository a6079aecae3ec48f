import SyncEngine
import SyncdBytes
import SyncdJSONStream
import SyncdPosix
import SyncdQueryServer

/// The lines of `syncd refresh --verbose`.
enum Trace {
    typealias Output = @Sendable (String) -> Void

    /// For the named feeds, or for all if none is named.
    static func listener(of feeds: [String], output: @escaping Output) -> Activities.Listener {
        { feed, event in if feeds.isEmpty || feeds.contains(feed) { output("\(feed): \(line(for: event))") } }
    }

    private static func line(for event: FetchEvent) -> String {
        func span(_ duration: Duration) -> String { Wording.span(seconds: duration / .seconds(1)) }
        switch event {
        case .request(let method, let url, let status?, let bytes, let took):
            return "\(method) \(url) gave \(status), \(Wording.size(bytes)) in \(span(took))"
        case .request(let method, let url, nil, _, let took):
            return "\(method) \(url) gave no whole answer in \(span(took))"
        case .retry(let reason, let wait): return "retrying\(wait > .zero ? " in \(span(wait))" : ""): \(reason)"
        case .wait(let reason, let wait): return "waiting for \(span(wait)): \(reason)"
        }
    }
}

/// The daemon's answer to a verbose refresh: each line as a JSON string while it runs, an empty line, and then the
/// report. Without that, the last line says why the refresh could not be made.
final class TraceStream: BodyStream, Sendable {
    private struct State {
        var bytes: [UInt8] = []
        var hasEnded = false
    }

    /// Past this, lines are dropped, so that a client that does not read cannot make the daemon grow.
    private static let backlogLimit = 8 << 20

    private let state = Monitor(State())

    var length: Int? { nil }

    init(_ refresh: @escaping @Sendable (@escaping Trace.Output) throws -> [UInt8]) throws {
        let add: Trace.Output = { [state] line in
            state.update {
                if $0.bytes.count < Self.backlogLimit { $0.bytes += JSONLiteral.string(line).bytes + [0x0a] }
            }
        }
        try Worker { [state] in
            var ending: [UInt8] = []
            do { ending = try [0x0a] + refresh(add) } catch { add(CommandError(error).summary) }
            state.update { ($0.bytes, $0.hasEnded) = ($0.bytes + ending, true) }
        }
    }

    func read(into buffer: inout ByteBuffer) -> Bool {
        let bytes = state.wait { state -> [UInt8]? in
            defer { state.bytes = [] }
            return state.bytes.isEmpty && !state.hasEnded ? nil : state.bytes
        }
        buffer.append(bytes)
        return !bytes.isEmpty
    }

    /// Passes on the lines of such an answer, and gives the report.
    static func read(_ request: Request, from daemon: DaemonClient, output: Trace.Output) throws -> [UInt8] {
        var lines = LineSplitter()
        var report: [UInt8]?
        func take(_ piece: ByteSlice) {
            lines.split(piece) { line in
                if report != nil {
                    report? += line + [0x0a]
                } else if let text = (try? JSONLiteral(parsing: line))?.scalarText {
                    output(text)
                } else {
                    report = []
                }
            }
        }
        try daemon.send(request, timeout: nil, consume: take)
        guard report != nil else { throw CommandError(.failed, "the daemon could not make the refresh") }
        "\n".withSlice(take)
        return (report ?? []).dropLast()
    }
}
