import Glibc

/// An IP address and a port, as in `127.0.0.1:8080` or `[::1]:8080`. The only name that it knows is `localhost`.
package struct TCPAddress: Sendable, Equatable, CustomStringConvertible {
    /// Four bytes for IPv4, and sixteen for IPv6.
    private let host: [UInt8]
    package let port: UInt16

    package init(loopbackPort port: UInt16) { (host, self.port) = ([127, 0, 0, 1], port) }

    package init?(_ text: String, defaultPort: UInt16? = nil) {
        var (name, port) = (Substring(text), defaultPort)
        if !text.hasSuffix("]"), let colon = text.lastIndex(of: ":") {
            let digits = text[colon...].dropFirst()
            (name, port) = (text[..<colon], digits.first?.isNumber == true ? UInt16(digits) : nil)
        }
        let isVersion6 = name.hasPrefix("[") && name.hasSuffix("]")
        if isVersion6 {
            name = name.dropFirst().dropLast()
        } else if name.lowercased() == "localhost" {
            name = "127.0.0.1"
        }
        var bytes = [UInt8](repeating: 0, count: isVersion6 ? 16 : 4)
        guard let port, inet_pton(isVersion6 ? AF_INET6 : AF_INET, String(name), &bytes) == 1 else { return nil }
        (host, self.port) = (bytes, port)
    }

    package var isLoopback: Bool {
        guard host.count == 16 else { return host[0] == 127 }
        let isMappedVersion4 = host.starts(with: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255])
        return isMappedVersion4 ? host[12] == 127 : host.drop { $0 == 0 }.elementsEqual([1])
    }

    package var description: String {
        var buffer = [CChar](repeating: 0, count: Int(INET6_ADDRSTRLEN))
        inet_ntop(family, host, &buffer, socklen_t(INET6_ADDRSTRLEN))
        let name = String(decoding: buffer.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self)
        return family == AF_INET6 ? "[\(name)]:\(port)" : "\(name):\(port)"
    }

    /// Also gives the port, which the kernel chooses where this one is 0.
    package func listen() throws(SystemError) -> (socket: File, port: UInt16) {
        let action = "listen on \(self)"
        let type = Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue)
        let socket = File(owning: try systemCall(action) { Glibc.socket(family, type, 0) }, name: description)
        // Else the connections of a daemon that has just stopped would keep the port for a minute.
        var isOn: Int32 = 1
        try systemCall(action) { setsockopt(socket.descriptor, SOL_SOCKET, SO_REUSEADDR, &isOn, 4) }
        // Both families start with the family and the port.
        var address = sockaddr_in6()
        (address.sin6_family, address.sin6_port) = (sa_family_t(family), port.bigEndian)
        if family == AF_INET6 {
            withUnsafeMutableBytes(of: &address.sin6_addr) { $0.copyBytes(from: host) }
        } else {
            withUnsafeMutableBytes(of: &address.sin6_flowinfo) { $0.copyBytes(from: host) }
        }
        var size = socklen_t(MemoryLayout<sockaddr_in6>.size)
        try systemCall(action) {
            withUnsafeMutablePointer(to: &address) { pointer in
                pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                    bind(socket.descriptor, $0, size) == 0 ? getsockname(socket.descriptor, $0, &size) : -1
                }
            }
        }
        try systemCall(action) { Glibc.listen(socket.descriptor, SOMAXCONN) }
        return (socket, UInt16(bigEndian: address.sin6_port))
    }

    private var family: Int32 { host.count == 16 ? AF_INET6 : AF_INET }
}
