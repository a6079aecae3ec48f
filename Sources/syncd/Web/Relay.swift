import SyncdBytes
import SyncdHTTPClient
import SyncdPosix
import SyncdQueryServer

/// A daemon's answer, passed on piece by piece. The request ends when its client leaves.
final class Relay: BodyStream {
    private struct Passage {
        var head: HTTPHead?
        var piece: [UInt8] = []
        var outcome: Result<Void, DaemonClient.Unreachable>?
    }

    /// `Cache-Control` is not among them, since it would cause a refresh.
    private static let requestHeaders = [
        "Accept", "Accept-Profile", "If-None-Match", "Last-Event-ID", "Prefer", "Range",
    ]
    private static let connectionHeaders = ["connection", "content-length", "date", "transfer-encoding"]
    private static let lookInterval = Duration.milliseconds(200)

    private(set) var length: Int?
    private let peer: Peer?
    private let passage = Monitor(Passage())
    private let cancellation = Cancellation()

    private init(peer: Peer?) { self.peer = peer }

    deinit {
        cancellation.cancel()
        passage.update { _ in }
    }

    static func response(to request: Request, from daemon: DaemonClient) throws -> Response {
        let relay = Relay(peer: request.peer)
        try relay.start(request, to: daemon.socket)
        guard let head = try relay.next({ $0.head }) else { throw DaemonClient.Unreachable(description: "no answer") }
        relay.length = head.headers["Content-Length"].flatMap { Int($0) }
        let fields = head.headers.fields.filter { !connectionHeaders.contains($0.name.lowercased()) }
        return Response(status: head.status, headers: fields.map { Header($0.name, $0.value) }, body: .stream(relay))
    }

    func read(into buffer: inout ByteBuffer) throws -> Bool {
        guard let piece = try next({ $0.piece.isEmpty ? nil : $0.piece }) else { return false }
        passage.update { $0.piece = [] }
        buffer.append(piece)
        return true
    }

    /// Waits until `take` gives something. Nil if the answer ends first.
    private func next<Part>(_ take: (Passage) -> Part?) throws -> Part? {
        while peer?.hasLeft != true {
            let ready = passage.wait(timeout: Self.lookInterval) { take($0) != nil || $0.outcome != nil ? $0 : nil }
            guard let ready else { continue }
            if let part = take(ready) { return part }
            try ready.outcome?.get()
            return nil
        }
        throw DaemonClient.Unreachable(description: "the client has left")
    }

    private func start(_ request: Request, to socket: String) throws {
        let url = "http://localhost" + String(decoding: request.target, as: UTF8.self)
        var outgoing = HTTPRequest(method: request.method, url: url, timeout: nil)
        for name in Self.requestHeaders {
            if let value = request.headers[name] { outgoing.headers.add(name, value) }
        }
        try Worker { [outgoing, passage, cancellation] in
            do {
                try HTTPSession(.unixSocket(path: socket)).stream(outgoing, cancellation: cancellation) { head in
                    passage.update { $0.head = head }
                } onBody: { piece in
                    passage.wait { $0.piece.isEmpty || cancellation.isCancelled ? () : nil }
                    passage.update { $0.piece = piece.array }
                }
                passage.update { $0.outcome = .success(()) }
            } catch {
                let fault = DaemonClient.Unreachable(description: "the daemon at \(socket) does not answer: \(error)")
                passage.update { $0.outcome = .failure(fault) }
            }
        }
    }
}
