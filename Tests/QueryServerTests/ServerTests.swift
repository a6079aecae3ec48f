import Glibc
import SyncdBytes
import SyncdHTTPClient
import SyncdJSONStream
import SyncdPosix
import SyncdSQLite
import Testing

@testable import SyncdQueryServer

/// Over a real socket.
struct ServerTests {
    private struct Served: Sendable {
        let library: Library
        let server: Server
        let socket: String

        init(_ records: [Record], connectionLimit: Int = 50, patience: Duration = .seconds(600)) throws {
            library = try Library(records)
            socket = library.directory.path + "/s"
            let listener = try UnixSocket.listen(at: socket, mode: 0o600)
            defer { withExtendedLifetime(listener) {} }
            server = try Server(
                listening: listener.descriptor, reads: library.service, connectionLimit: connectionLimit,
                patience: patience
            ) { request in
                request.path == "/_who" ? Response(body: Array("\(request.peer?.userID ?? .max)".utf8)) : nil
            }
        }

        func session() throws -> HTTPSession { try HTTPSession(.unixSocket(path: socket)) }
    }

    private static func request(_ target: String, method: String = "GET", _ headers: HTTPHeaders = [:]) -> HTTPRequest {
        HTTPRequest(method: method, url: "http://localhost" + target, headers: headers)
    }

    private static func studios(_ ids: Range<Int>, name: String = "a") -> [Record] {
        ids.map { Record(entity: Library.studio, values: ["id": .number(String($0)), "name": .string(name)]) }
    }

    @Test func keepsOneConnectionThroughEveryKindOfAnswer() throws {
        // With room for one connection, a second would be refused.
        let served = try Served(Library.samples(), connectionLimit: 1)
        let session = try served.session()
        let tag = try session.send(Self.request("/film")).headers["ETag"] ?? ""
        var post = Self.request("/film", method: "POST")
        post.body = Array(repeating: 0x20, count: 100_000)
        let expected: [(HTTPRequest, Int)] = [
            (Self.request("/film", ["If-None-Match": tag]), 304), (post, 405),
            (Self.request("/film", method: "HEAD"), 200),
            (Self.request("/_changes", method: "HEAD", ["Accept": "text/event-stream"]), 200),
            (Self.request("/film?" + String(repeating: "id=gt.0&", count: 2000)), 200),
            (Self.request("/film?title=eq." + String(repeating: "a", count: 32_000)), 200),
            (Self.request("/film?title=eq." + String(repeating: "a", count: 33_000)), 414),
        ]
        for (request, status) in expected { #expect(try session.send(request).status == status) }
        #expect(try session.send(Self.request("/_who")).text == String(getuid()))
        let refused = try served.session().send(Self.request("/film"))
        #expect(refused.status == 503 && refused.text.contains("1 connections"))
        #expect(try served.session().send(Self.request("/_who")).status == 200)
    }

    @Test func onlyAnIdleClientGivesWay() throws {
        let served = try Served(Self.studios(0..<1), connectionLimit: 1, patience: .zero)
        let idle = try served.session()
        #expect(try idle.send(Self.request("/studio")).status == 200)
        // The answer can arrive before its thread has noted that it is through.
        while try served.session().send(Self.request("/studio")).status != 200 {}
        var status = 0
        while status == 0 {
            _ = try? served.session().stream(
                Self.request("/_changes", ["Accept": "text/event-stream"]),
                onHead: { head in
                    guard head.isSuccess else { return }
                    status = try served.session().send(Self.request("/studio")).status
                    served.server.stop()
                }, onBody: { _ in })
        }
        #expect(status == 503)
        withExtendedLifetime(idle) {}
    }

    @Test func aStreamNamesItsVersionBeforeAnyChange() throws {
        let library = try Library(Self.studios(0..<1))
        let response = library.service.respond(
            to: Request(target: "/_changes", headers: [Header("Accept", "text/event-stream")]))
        library.service.stop()
        #expect(try Answer(response).text == "id: \(response.headers["Syncd-Version"] ?? "")\n\n")
    }

    @Test func readsThatOverlapDoNotKeepTheWALGrowing() throws {
        let library = try Library([])
        library.store.coordinate(with: library.service.pool)
        // Each read ends only once the next has begun.
        let (begun, done) = (Monitor(0), Cancellation())
        let readers = try (0..<2).map { _ in
            try Worker {
                while !done.isCancelled {
                    _ = try? library.service.pool.read { _ in
                        let turn = begun.update { count in
                            count += 1
                            return count
                        }
                        begun.wait { $0 > turn || done.isCancelled ? () : nil }
                        _ = done.sleep(for: .milliseconds(60))
                    }
                }
            }
        }
        var largest = 0
        for turn in 0..<24 {
            try library.refresh(Self.studios(0..<1, name: String(repeating: "\(turn % 10)", count: 1 << 20)))
            largest = try max(largest, FileSystem.status(of: library.store.path + "-wal")?.st_size ?? 0)
        }
        begun.update { _ in done.cancel() }
        for reader in readers { reader.join() }
        #expect(largest < 16 << 20)
    }

    @Test func aStalledClientHoldsNoSnapshot() throws {
        let name = String(repeating: "x", count: 4000)
        let served = try Served(Self.studios(0..<1000, name: name))
        var body: [UInt8] = []
        try served.session().stream(Self.request("/studio?select=name")) { piece in
            if body.isEmpty {
                try served.library.refresh(Self.studios(0..<10))
                #expect(try served.session().send(Self.request("/studio?select=count()")).text == #"[{"count":10}]"#)
                // A checkpoint that truncates the log gives 1 if any reader is in its way.
                let outsider = try Connection(path: served.library.store.path, access: .write)
                #expect(try outsider.integer("PRAGMA wal_checkpoint(TRUNCATE)") == 0)
            }
            body += piece.unsafeBytes
        }
        let expected = "[" + Array(repeating: #"{"name":"\#(name)"}"#, count: 1000).joined(separator: ",") + "]"
        let isWhole = String(decoding: body, as: UTF8.self) == expected
        #expect(isWhole)
    }

    @Test func pagesThroughChanges() throws {
        let library = try Library(Self.studios(1..<3))
        let start = try library.get("/studio").headers["Syncd-Version"] ?? ""
        try library.refresh(Self.studios(2..<4))
        let first = try library.get("/_changes?since=\(start)&limit=1")
        let second = try library.get("/_changes?since=\(first["version"]?.scalarText ?? "")&entity=studio&entity=film")
        #expect(first["more"] == .boolean(true) && second["more"] == .boolean(false))
        let both = first.text + second.text
        #expect(both.contains(#"{"entity":"studio","op":"upsert","key":{"id":3},"row":{"id":3,"name":"a"},"#))
        #expect(both.contains(#"{"entity":"studio","op":"delete","key":{"id":1},"cause":""#))
        #expect(try library.get("/_changes?since=0&entity=film&wait=0.01")["changes"] == .array([]))
        #expect(try Library([]).get("/_changes?since=\(start)").status == 410)
        let refusals = try ["since=x", "limit=0", "wait=nan", "sinse=0", "entity=flim"].map {
            try library.get("/_changes?" + $0).status
        }
        #expect(refusals == [400, 400, 400, 400, 404])
    }

    @Test func aCommitEndsALongPoll() throws {
        let served = try Served(Self.studios(0..<1))
        let version = try served.library.get("/studio").headers["Syncd-Version"] ?? ""
        let answer = Monitor("")
        let poller = try Worker {
            let text = try? served.session().send(Self.request("/_changes?since=\(version)&wait=600")).text
            answer.update { $0 = text ?? "" }
        }
        try served.library.refresh(Self.studios(0..<1))
        try served.library.refresh(Self.studios(0..<1, name: "news"))
        poller.join()
        #expect(answer.withLock { $0 }.contains("news"))
    }

    @Test func streamsEventsUntilTheServerStops() throws {
        let served = try Served(Self.studios(0..<1, name: "old"))
        let version = try served.library.get("/studio").headers["Syncd-Version"] ?? ""
        let follow = Self.request(
            "/_changes?since=0&limit=1", ["Accept": "text/event-stream", "Last-Event-ID": version])
        var text = ""
        // Stopping may cut the stream before its last chunk.
        _ = try? served.session().stream(
            follow, onHead: { _ in try served.library.refresh(Self.studios(0..<1, name: "old") + Self.studios(1..<4)) },
            onBody: { piece in
                text += piece.string
                if text.split(separator: "\n\n").count == 3 { served.server.stop() }
            })
        let lines = text.split(separator: "\n").map { $0.prefix(4) }
        #expect(lines == ["id: ", "data", "id: ", "data", "id: ", "data"] && !text.contains("old"))
    }
}
