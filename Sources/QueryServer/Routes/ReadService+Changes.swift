import SyncdBytes
import SyncdLocalStore
import SyncdPosix

extension ReadService {
    private static let waitLimit = 3600.0

    /// `GET /_changes`
    func changes(_ request: Request) throws -> Response {
        let parameters = try NamedParameters(request, allowing: ["since", "entity", "limit", "wait"])
        let isStream = request.headers["Accept"]?.listItems().contains { $0.hasPrefix("text/event-stream") } == true
        let follower = try Follower(request, parameters, isStream: isStream, of: self)
        let wait = try parameters.one("wait") ?? "0"
        guard let seconds = Double(wait), seconds >= 0 else {
            throw RequestError(.syntax, "the wait \(excerpt(wait)) is not a number of seconds")
        }
        try freshenIfAsked(by: request) { try pool.read { try follower.entities(in: $0.schema) } }
        guard !isStream else { return try EventStream.response(following: follower, answers: answers) }

        let end = SuspendingClock.now + .seconds(min(seconds, Self.waitLimit))
        while true {
            let isLast = SuspendingClock.now >= end || follower.isOver
            let response: Response? = try follower.read { snapshot, page in
                guard isLast || page.hasMore || !page.changes.isEmpty else { return nil }
                var tag: UInt64? = Freshness.tag(for: request, in: snapshot)
                let body = try answers.body(digest: &tag) { try $0.putPage(page, in: snapshot) }
                return try Freshness(of: follower.entities(in: snapshot.schema), in: snapshot)
                    .response(to: request, tag: tag ?? 0) {
                        Response(headers: [Header("Content-Type", Response.json)], body: body)
                    }
            }
            if let response { return response }
            follower.wait(atMost: end - .now)
        }
    }
}

/// Server-sent events without end. Each page is written out before it is sent, so no snapshot waits on the client.
private final class EventStream: BodyStream {
    /// Well within the server's limit on silence, and those of common clients.
    private static let heartbeat = Duration.seconds(45)

    let length: Int? = nil
    private let follower: Follower
    private let answers: AnswerSpace
    private var pending = Response.Body.whole([])
    private var hasMore = false
    /// The version that the client would go on from, and the one that has been read up to.
    private var versions: (sent: Version, reached: Version)?

    private init(following follower: Follower, answers: AnswerSpace) {
        self.follower = follower
        self.answers = answers
    }

    /// The first page is read at once, so that a version that is gone still gets its status.
    static func response(following follower: Follower, answers: AnswerSpace) throws -> Response {
        let stream = EventStream(following: follower, answers: answers)
        let startsNow = follower.startsNow
        let freshness = try follower.read { snapshot, page in
            try stream.keep(snapshot, page)
            // A client reconnects with the last id that it saw. An event without data sets that, and is not dispatched.
            if startsNow { stream.pending = .whole(Array("id: \(page.version)\n\n".utf8)) }
            return try Freshness(of: follower.entities(in: snapshot.schema), in: snapshot)
        }
        return Response(
            headers: [Header("Content-Type", "text/event-stream"), Header("Cache-Control", "no-store")]
                + freshness.headers,
            body: .stream(stream))
    }

    func read(into buffer: inout ByteBuffer) throws -> Bool {
        let end = SuspendingClock.now + Self.heartbeat
        while try !takePending(into: &buffer) {
            guard SuspendingClock.now < end else {
                beat(into: &buffer)
                break
            }
            if !hasMore { follower.wait(atMost: end - .now) }
            if follower.isOver { return false }
            try follower.read(keep)
        }
        return true
    }

    private func keep(_ snapshot: Snapshot, _ page: ChangePage) throws {
        pending = try answers.body { try $0.putEvents(page, in: snapshot) }
        hasMore = page.hasMore
        versions = (page.changes.last?.version ?? versions?.sent ?? page.version, page.version)
    }

    /// Changes of other entities move the version too, and a client that was not told would fall behind `history`.
    private func beat(into buffer: inout ByteBuffer) {
        buffer.append(":\n")
        if let (sent, reached) = versions, sent != reached {
            buffer.append("id: \(reached)\n")
            versions = (reached, reached)
        }
        buffer.append("\n")
    }

    private func takePending(into buffer: inout ByteBuffer) throws -> Bool {
        if case .stream(let rest) = pending, try rest.read(into: &buffer) { return true }
        defer { pending = .whole([]) }
        guard case .whole(let bytes) = pending else { return false }
        buffer.append(bytes)
        return !bytes.isEmpty
    }
}
