import Glibc
import SyncdBytes
import SyncdConfiguration
import SyncdHTTPClient
import SyncdJSONStream
import SyncdPosix
import SyncdQueryServer

/// Whatever answers the socket's routes: the daemon, or the same code in this process.
protocol Responder {
    /// Gives the headers. An answer that is no success is thrown as a `RequestError`.
    @discardableResult
    func send(_ request: Request, consume: (ByteSlice) throws -> Void) throws -> [Header]
}

extension Responder {
    func body(of request: Request) throws -> [UInt8] {
        var body: [UInt8] = []
        try send(request) { body += $0.unsafeBytes }
        return body
    }
}

struct DaemonClient: Responder, Sendable {
    /// The daemon is not there, or left in the middle of an answer.
    struct Unreachable: Error, CustomStringConvertible {
        let description: String
    }

    let socket: String

    /// The first of the sockets that takes a connection.
    static func first(listeningAt paths: [String]) throws(SystemError) -> DaemonClient? {
        for path in paths where !path.isEmpty {
            do {
                try UnixSocket.probe(path)
                return DaemonClient(socket: path)
            } catch  where error.code == ENOENT || error.code == ECONNREFUSED {
                continue
            }
        }
        return nil
    }

    func send(_ request: Request, consume: (ByteSlice) throws -> Void) throws -> [Header] {
        try send(request, timeout: nil, consume: consume)
    }

    @discardableResult
    func send(_ request: Request, timeout: Duration?, consume: (ByteSlice) throws -> Void) throws -> [Header] {
        let url = "http://localhost" + String(decoding: request.target, as: UTF8.self)
        var outgoing = HTTPRequest(method: request.method, url: url, timeout: timeout)
        for header in request.headers { outgoing.headers.add(header.name, header.value) }
        var isSuccess = false
        var refusal: [UInt8] = []
        do {
            let head = try HTTPSession(.unixSocket(path: socket)).stream(outgoing) {
                isSuccess = $0.isSuccess
            } onBody: {
                if isSuccess { try consume($0) } else if refusal.count < 1 << 20 { refusal += $0.unsafeBytes }
            }
            guard isSuccess else { throw RequestError(status: head.status, body: refusal) }
            return head.headers.fields.map { Header($0.name, $0.value) }
        } catch let error as HTTPError {
            guard case .cannotConnect(let code) = error.kind else {
                throw Unreachable(description: "the daemon at \(socket) did not finish its answer: \(error)")
            }
            throw Unreachable(description: "\(SystemError(code == 0 ? ENOENT : code, "reach a daemon at \(socket)"))")
        }
    }

    func decode<Answer: Decodable>(_: Answer.Type, from request: Request, timeout: Duration? = nil) throws -> Answer {
        var body: [UInt8] = []
        try send(request, timeout: timeout) { body.append(contentsOf: $0.unsafeBytes) }
        guard let answer = JSONLiteral.decode(Answer.self, from: body) else {
            throw CommandError(.failed, "what listens at \(socket) does not answer as syncd \(programVersion) does")
        }
        return answer
    }

    /// Whether it has loaded this very model and these feeds.
    func runs(_ configuration: Configuration) throws -> Bool {
        try decode(String.self, from: Request(route: ["_setup"])) == configuration.digest
    }
}

extension Request {
    /// Escapes each part. A parameter whose value is nil is left out.
    init(
        method: String = "GET", route: [String], parameters: [(name: String, value: String?)] = [],
        accepting type: String? = nil
    ) {
        // What the read grammar is made of stays as it is, so that a long query is no longer than it has to be.
        let grammar = Set("(),:*!".utf8)
        func escaped(_ text: String) -> String {
            HTTPURL.encode(text.utf8) { HTTPURL.isUnreserved($0) || grammar.contains($0) }
        }
        let query = parameters.compactMap { name, value in value.map { "\(escaped(name))=\(escaped($0))" } }
        let path = route.map { "/" + escaped($0) }.joined()
        self.init(
            method: method, target: path + (query.isEmpty ? "" : "?" + query.joined(separator: "&")),
            headers: type.map { [Header("Accept", $0)] } ?? [])
    }
}

extension RequestError {
    init(status: Int, body: [UInt8]) {
        let answer = try? JSONLiteral(parsing: body)
        self.init(
            Kind(status: status, code: answer?["code"]?.scalarText ?? ""),
            answer?["message"]?.scalarText ?? "the answer has status \(status)",
            details: answer?["details"]?.scalarText, hint: answer?["hint"]?.scalarText)
    }
}
