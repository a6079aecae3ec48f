import Foundation
import SyncdHTTPClient
import SyncdJSONStream
import SyncdPosix
import SyncdTestSupport

/// A directory with a configuration, a loopback server for its feeds, and the built `syncd` to run on both.
final class Site: Sendable {
    let directory: TemporaryDirectory
    let upstream: LoopbackServer
    private let replies = Monitor<[String: LoopbackServer.Reply]>([:])

    var config: String { directory.path + "/syncd.yaml" }
    var store: String { directory.path + "/cache.db" }
    var socket: String { directory.path + "/syncd.sock" }

    init(_ configuration: String = Site.items()) throws {
        directory = try TemporaryDirectory()
        upstream = try LoopbackServer { [replies] request in
            replies.withLock { $0[request.path] } ?? .json("{}", status: 404)
        }
        try configure(configuration)
    }

    /// One entity, filled by one feed from `/items`.
    static func items(attributes: String = "value: integer", options: String = "every: 1h") -> String {
        """
        entities:
          item: {key: id, attributes: {id: integer, \(attributes)}}
        feeds:
          items: {url: UP/items, entity: item, retries: 0, timeout: 1h, \(options)}

        """
    }

    static func rows(_ count: Int, value: Int = 0) -> String {
        "[" + (0..<count).map { #"{"id":\#($0),"value":\#(value),"name":"n\#($0)"}"# }.joined(separator: ",") + "]"
    }

    /// `UP/` stands for the server's address.
    func configure(_ text: String) throws {
        try directory.write("syncd.yaml", text.replacingOccurrences(of: "UP/", with: upstream.url + "/"))
    }

    func serve(_ json: String, at path: String = "/items") { serve(.json(json), at: path) }

    func serve(_ reply: LoopbackServer.Reply, at path: String = "/items") { replies.withLock { $0[path] = reply } }

    /// `wrapper` is a program, with its arguments, that runs syncd.
    func start(_ arguments: [String], under wrapper: [String] = [], environment: [String: String] = [:]) throws
        -> ChildProcess
    {
        let words = wrapper + [ChildProcess.syncd, arguments[0], "--config", config] + arguments.dropFirst()
        return try ChildProcess(words[0], Array(words.dropFirst()), environment: environment)
    }

    /// Runs a command to its end, and throws unless it exits with `status`.
    @discardableResult
    func run(
        _ arguments: String..., status: Int32 = 0, under wrapper: [String] = [], environment: [String: String] = [:]
    )
        async throws -> ChildProcess
    {
        let command = try start(arguments, under: wrapper, environment: environment)
        try await command.finish(status: status)
        return command
    }

    /// The rows of a statement as CSV, without its heading and with spaces for line ends.
    func select(_ statement: String) async throws -> String {
        try await run("sql", statement, "--format", "csv").output.split(whereSeparator: \.isNewline).dropFirst()
            .joined(separator: " ")
    }

    /// Gives the daemon once it serves and, if `synced`, has tried each feed.
    func daemon(synced: Bool = true, under wrapper: [String] = [], environment: [String: String] = [:]) async throws
        -> ChildProcess
    {
        let daemon = try start(["run"], under: wrapper, environment: environment)
        try await daemon.wait {
            (try? ask("/_status")).map { !synced || !$0.text.contains(#""state":"never""#) } ?? false
        }
        return daemon
    }

    func ask(_ target: String, method: String = "GET", headers: HTTPHeaders = [:]) throws -> HTTPResponse {
        try HTTPSession(.unixSocket(path: socket))
            .send(HTTPRequest(method: method, url: "http://localhost" + target, headers: headers))
    }

    func files() throws -> [String] { try FileManager.default.contentsOfDirectory(atPath: directory.path).sorted() }
}

/// One member of each feed in a report or a status, as JSON.
func feedMembers(_ name: String, in json: String) throws -> [String] {
    guard case .array(let feeds)? = try JSONLiteral(parsing: json)["feeds"] else { return [] }
    return feeds.map { $0[name].map { $0.scalarText ?? $0.description } ?? "absent" }
}

/// A wrapper that runs a line of shell, in which `"$@"` is syncd with its arguments.
func shell(_ line: String) -> [String] { ["/bin/bash", "-c", "PATH=/usr/bin:/bin; " + line, "bash"] }
