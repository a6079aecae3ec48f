import SyncdPosix

package struct Request: Sendable {
    package var method: String
    /// The path and the query as they were sent, still percent-encoded.
    package var target: [UInt8]
    package var headers: [Header]
    /// Nil for a request made in this process. It is valid until the response has been sent.
    package var peer: Peer?

    package init(method: String = "GET", target: [UInt8], headers: [Header] = [], peer: Peer? = nil) {
        self.method = method
        self.target = target
        self.headers = headers
        self.peer = peer
    }

    package init(method: String = "GET", target: String, headers: [Header] = []) {
        self.init(method: method, target: Array(target.utf8), headers: headers)
    }

    /// Decoded. A bad escape stays as it is, and so matches no route.
    package var path: String {
        let raw = target[..<queryMark]
        guard raw.contains(UInt8(ascii: "%")) else { return String(decoding: raw, as: UTF8.self) }
        return String(decoding: Parameter.decoded(raw) ?? Array(raw), as: UTF8.self)
    }

    /// The query's parameters, decoded and in order.
    package func parameters() throws(RequestError) -> [Parameter] {
        try Parameter.list(in: target[queryMark...].dropFirst())
    }

    /// Rewrites a target such as `http://localhost/film`, whose authority outranks `Host` (RFC 9112, 3.2.2).
    mutating func moveAuthorityToHost() {
        guard target.first != UInt8(ascii: "/") else { return }
        let start = String(decoding: target.prefix(8), as: UTF8.self).lowercased()
        guard let scheme = ["http://", "https://"].first(where: start.hasPrefix) else { return }
        let authority = target.dropFirst(scheme.utf8.count).prefix { !"/?".utf8.contains($0) }
        headers.removeAll { $0.has(name: "Host") }
        headers.append(Header("Host", String(decoding: authority, as: UTF8.self)))
        target.removeFirst(authority.endIndex)
        if target.first != UInt8(ascii: "/") { target.insert(UInt8(ascii: "/"), at: 0) }
    }

    private var queryMark: Int { target.firstIndex(of: UInt8(ascii: "?")) ?? target.count }
}
