import SyncdBytes
import SyncdPosix

/// Makes one request at a time, blocking, and keeps its connections for the next. It follows no redirect and
/// decompresses nothing. One thread uses it at a time, and that should not be a thread of the task pool.
package final class HTTPSession {
    package enum Route: Sendable {
        /// `environment` holds the proxy variables, if any.
        case network(environment: [String: String])
        case unixSocket(path: String)
    }

    private final class Receiver: HTTPReceiver {
        var handlers: (head: (HTTPHead) throws -> Void, body: (ByteSlice) throws -> Void)?
        var outcome: Result<HTTPHead, any Error>?

        func receive(_ head: HTTPHead) throws { try handlers?.head(head) }
        func receive(_ piece: ByteSlice) throws { try handlers?.body(piece) }
        func end(_ outcome: Result<HTTPHead, any Error>) { (self.outcome, handlers) = (outcome, nil) }
    }

    private let transfers: Transfers

    package init(_ route: Route) throws(HTTPError) { transfers = Transfers(route, multi: try CurlMulti()) }

    /// Calls `onHead` once, then `onBody` with each piece as it arrives. Throws an `HTTPError`, or what they throw.
    @discardableResult
    package func stream(
        _ request: HTTPRequest, cancellation: Cancellation? = nil, onHead: (HTTPHead) throws -> Void = { _ in },
        onBody: (ByteSlice) throws -> Void
    ) throws -> HTTPHead {
        try withoutActuallyEscaping(onHead) { onHead in
            try withoutActuallyEscaping(onBody) { onBody in
                let receiver = Receiver()
                receiver.handlers = (onHead, onBody)
                return try run(request, to: receiver, cancellation: cancellation ?? Cancellation())
            }
        }
    }

    /// Reads the whole response into memory.
    package func send(
        _ request: HTTPRequest, limit: Int = .max, cancellation: Cancellation? = nil
    ) throws(HTTPError) -> HTTPResponse {
        var body: [UInt8] = []
        do {
            let head = try stream(
                request, cancellation: cancellation,
                onBody: { piece in
                    guard piece.count <= limit - body.count else {
                        throw HTTPError(.invalid, "the response is larger than \(limit) bytes")
                    }
                    body.append(contentsOf: piece.unsafeBytes)
                })
            return HTTPResponse(head: head, body: body)
        } catch {
            throw error as? HTTPError ?? HTTPError(.invalid, "\(error)")
        }
    }

    private func run(_ request: HTTPRequest, to receiver: Receiver, cancellation: Cancellation) throws -> HTTPHead {
        transfers.start(request, to: receiver)
        return try cancellation.during {
            while true {
                if cancellation.isCancelled { transfers.cancel(receiver) }
                let patience = transfers.advance()
                if let outcome = receiver.outcome { return try outcome.get() }
                transfers.multi.wait(atMost: patience)
            }
        } onCancel: { [multi = transfers.multi] in
            multi.wake()
        }
    }
}
