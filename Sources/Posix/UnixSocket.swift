import Glibc

package enum UnixSocket {
    /// Makes the socket's file, with `mode` in force before anyone can connect.
    package static func listen(at path: String, mode: UInt32) throws(SystemError) -> File {
        let socket = try make(SOCK_STREAM, for: path)
        try call("listen on \(path)", at: path) { bind(socket.descriptor, $0, $1) }
        try systemCall("set the mode of \(path)") { chmod(path, mode) }
        try systemCall("listen on \(path)") { Glibc.listen(socket.descriptor, SOMAXCONN) }
        return socket
    }

    /// Connects and hangs up. It throws `ECONNREFUSED` or `ENOENT` if nothing listens.
    package static func probe(_ path: String) throws(SystemError) {
        let socket = try make(SOCK_STREAM, for: path)
        defer { withExtendedLifetime(socket) {} }
        do {
            try call("connect to \(path)", at: path) { connect(socket.descriptor, $0, $1) }
        } catch  where error.code == EAGAIN {
            return  // Its backlog is full.
        }
    }

    /// Sends one datagram without waiting. A leading `@` names an abstract socket.
    package static func send(_ message: String, to path: String) throws(SystemError) {
        let socket = try make(SOCK_DGRAM, for: path)
        defer { withExtendedLifetime(socket) {} }
        try call("send to \(path)", at: path, allowsAbstract: true) {
            Int32(sendto(socket.descriptor, message, message.utf8.count, 0, $0, $1))
        }
    }

    /// The path of a listening Unix socket. Nil for any other file.
    package static func listeningPath(of socket: File) -> String? {
        var isListening: Int32 = 0
        var size = socklen_t(MemoryLayout<Int32>.size)
        guard getsockopt(socket.descriptor, SOL_SOCKET, SO_ACCEPTCONN, &isListening, &size) == 0, isListening != 0
        else { return nil }
        var address = sockaddr_un()
        size = socklen_t(MemoryLayout<sockaddr_un>.size)
        let status = withUnsafeMutablePointer(to: &address) {
            $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { getsockname(socket.descriptor, $0, &size) }
        }
        guard status == 0, address.sun_family == AF_UNIX else { return nil }
        return withUnsafeBytes(of: address.sun_path) { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) }
    }

    private static func make(_ kind: __socket_type, for path: String) throws(SystemError) -> File {
        let type = Int32(kind.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue)
        return File(owning: try systemCall("create a socket") { socket(AF_UNIX, type, 0) }, name: path)
    }

    private static func call(
        _ action: String, at path: String, allowsAbstract: Bool = false,
        _ body: (UnsafePointer<sockaddr>, socklen_t) -> Int32
    ) throws(SystemError) {
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        let capacity = MemoryLayout.size(ofValue: address.sun_path) - 1
        var name = Array(path.utf8)
        // An address holds 107 bytes, so a longer path goes through its open directory.
        let directory = name.count > capacity ? try File(path: FileSystem.directory(of: path)) : nil
        defer { withExtendedLifetime(directory) {} }
        if let directory { name = Array("/proc/self/fd/\(directory.descriptor)/\(FileSystem.name(of: path))".utf8) }
        guard name.count <= capacity else { throw SystemError(ENAMETOOLONG, action) }
        if allowsAbstract, name.first == UInt8(ascii: "@") { name[0] = 0 }
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: name) }
        let size = socklen_t(MemoryLayout<sa_family_t>.size + name.count)
        try systemCall(action) {
            withUnsafePointer(to: &address) { $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { body($0, size) } }
        }
    }
}
