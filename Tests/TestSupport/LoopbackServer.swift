import Foundation
import SyncdPosix

/// An HTTP/1.1 server on threads of its own, which answers as a test tells it to. It stops with its last reference.
package final class LoopbackServer: Sendable {
    package typealias Handler = @Sendable (Request) -> Reply

    private struct State {
        var handler: Handler
        var requests: [Request] = []
        var connections: [Int: File] = [:]
        var accepted = 0
    }

    /// Such as `http://127.0.0.1:40123`.
    package let url: String
    package let port: Int
    private let listener: File
    private let state: Monitor<State>
    private let stopping = Cancellation()

    /// Listens on a free port of 127.0.0.1, or on a Unix socket.
    package init(socketPath: String? = nil, _ handler: @escaping Handler) throws {
        signal(SIGPIPE, SIG_IGN)
        (listener, port) = try Self.listen(socketPath: socketPath)
        url = socketPath == nil ? "http://127.0.0.1:\(port)" : "http://localhost"
        state = Monitor(State(handler: handler))
        try Worker { [listener, state, stopping] in
            while let descriptor = try? systemCall("accept", { accept(listener.descriptor, nil, nil) }) {
                let connection = File(owning: descriptor, name: "a connection")
                _ = fcntl(descriptor, F_SETFD, FD_CLOEXEC)
                let number = state.withLock {
                    $0.accepted += 1
                    $0.connections[$0.accepted] = connection
                    return $0.accepted
                }
                _ = try? Worker {
                    Self.serve(connection, number: number, state: state, stopping: stopping)
                    state.withLock { $0.connections[number] = nil }
                }
            }
        }
    }

    /// Gives the replies in turn, and then the last one again and again.
    package convenience init(replies: [Reply]) throws {
        try self.init { replies[min($0.index, replies.count - 1)] }
    }

    deinit { stop() }

    package func stop() {
        stopping.cancel()
        let connections = state.withLock { Array($0.connections.values) }
        for socket in [listener] + connections { shutdown(socket.descriptor, Int32(SHUT_RDWR)) }
    }

    /// All so far, in the order of their arrival.
    package var requests: [Request] { state.withLock { $0.requests } }

    package func answer(with handler: @escaping Handler) { state.withLock { $0.handler = handler } }

    private static func serve(_ connection: File, number: Int, state: Monitor<State>, stopping: Cancellation) {
        var unread: [UInt8] = []
        while var request = Request(reading: connection, unread: &unread), !stopping.isCancelled {
            request.connection = number
            let handler = state.withLock {
                request.index = $0.requests.count
                $0.requests.append(request)
                return $0.handler
            }
            for step in handler(request).steps {
                switch step {
                case .send(let bytes):
                    // A blocking socket takes all of it, or has been closed.
                    guard send(connection.descriptor, bytes, bytes.count, 0) == bytes.count else { return }
                case .pause(let duration): guard stopping.sleep(for: duration) else { return }
                case .close:
                    shutdown(connection.descriptor, Int32(SHUT_RDWR))
                    return
                }
            }
        }
    }

    private static func listen(socketPath: String?) throws -> (File, port: Int) {
        let kind = Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue)
        let descriptor = try systemCall("make a socket") { socket(socketPath == nil ? AF_INET : AF_UNIX, kind, 0) }
        let listener = File(owning: descriptor, name: "a listener")
        func bind<Address: BitwiseCopyable>(_ address: inout Address) throws {
            try withUnsafeMutablePointer(to: &address) { pointer in
                try pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) { generic in
                    var size = socklen_t(MemoryLayout<Address>.size)
                    try systemCall("bind") { Glibc.bind(descriptor, generic, size) }
                    getsockname(descriptor, generic, &size)
                }
            }
        }
        var internet = sockaddr_in()
        if let socketPath {
            var address = sockaddr_un()
            address.sun_family = sa_family_t(AF_UNIX)
            guard socketPath.utf8.count < 108 else { throw SystemError(ENAMETOOLONG, "bind \(socketPath)") }
            withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: socketPath.utf8) }
            try bind(&address)
        } else {
            internet.sin_family = sa_family_t(AF_INET)
            internet.sin_addr.s_addr = UInt32(0x7f00_0001).bigEndian
            try bind(&internet)
        }
        try systemCall("listen") { Glibc.listen(descriptor, 128) }
        return (listener, Int(UInt16(bigEndian: internet.sin_port)))
    }
}
