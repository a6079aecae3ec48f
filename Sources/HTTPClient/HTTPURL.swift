import SyncdCCurl

/// An absolute `http` or `https` URL without its fragment, read as libcurl reads it. Its parts stay percent-encoded.
package struct HTTPURL: Sendable, Hashable {
    package private(set) var scheme: String
    /// In lower case and in ASCII.
    package private(set) var host: String
    package private(set) var port: Int
    /// `user` or `user:password`.
    package var userInfo: String?
    package var path: String
    package var query: String?

    /// Nil if `text` is malformed or has another scheme.
    package init?(_ text: String) { self.init(resolving: [text]) }

    /// Where `link` leads from here. Nil if it is malformed or has another scheme.
    package func resolving(_ link: String) -> HTTPURL? {
        let bytes = link.utf8.prefix { $0 != UInt8(ascii: "#") }
        return bytes.isEmpty ? self : HTTPURL(resolving: [text, String(decoding: bytes, as: UTF8.self)])
    }

    private init?(resolving texts: [String]) {
        guard let handle = curl_url() else { return nil }
        defer { curl_url_cleanup(handle) }
        for text in texts {
            guard !text.utf8.contains(where: { $0 < 0x20 }) else { return nil }
            let encoded = Self.encode(text.utf8) { $0 > 0x20 && $0 < 0x80 }
            guard curl_url_set(handle, CURLUPART_URL, encoded, 0) == CURLUE_OK else { return nil }
        }
        func part(_ name: CURLUPart, flags: Int32 = 0) -> String? {
            var text: UnsafeMutablePointer<CChar>?
            guard curl_url_get(handle, name, &text, UInt32(flags)) == CURLUE_OK, let text else { return nil }
            defer { curl_free(text) }
            return String(cString: text)
        }
        guard let scheme = part(CURLUPART_SCHEME), scheme == "http" || scheme == "https",
            let written = part(CURLUPART_HOST),
            let host = written.utf8.contains(where: { $0 >= 0x80 }) ? Self.punycodeHost(of: handle) : written,
            let port = part(CURLUPART_PORT, flags: CURLU_DEFAULT_PORT).flatMap({ Int($0) })
        else { return nil }
        (self.scheme, self.host, self.port) = (scheme, host.lowercased(), port)
        let (user, password) = (part(CURLUPART_USER), part(CURLUPART_PASSWORD))
        userInfo = password.map { "\(user ?? ""):\($0)" } ?? user
        path = part(CURLUPART_PATH) ?? "/"
        query = part(CURLUPART_QUERY)
    }

    private static func punycodeHost(of handle: OpaquePointer) -> String? {
        guard let text = syncd_curl_punycode_host(handle) else { return nil }
        defer { curl_free(text) }
        return String(cString: text)
    }

    /// Scheme, host and port, spelled one way.
    package var origin: String { "\(scheme)://\(authority)" }

    package var text: String {
        "\(scheme)://\(userInfo.map { $0 + "@" } ?? "")\(authority)\(path)\(query.map { "?" + $0 } ?? "")"
    }

    private var authority: String { port == (scheme == "https" ? 443 : 80) ? host : "\(host):\(port)" }

    /// The query's parameters, decoded.
    package var parameters: [(name: String, value: String)] { pairs.map(Self.parameter) }

    /// Puts the parameter in the place of those with its name, or last. Nil removes them. The others keep their bytes.
    package mutating func setParameter(_ name: String, to value: String?) {
        var all = pairs
        let place = all.firstIndex { Self.parameter($0).name == name } ?? all.count
        all.removeAll { Self.parameter($0).name == name }
        if let value { all.insert("\(Self.encode(name.utf8))=\(Self.encode(value.utf8))"[...], at: place) }
        query = all.isEmpty ? nil : all.joined(separator: "&")
    }

    package mutating func addParameter(_ name: String, _ value: String) {
        query = (pairs + ["\(Self.encode(name.utf8))=\(Self.encode(value.utf8))"]).joined(separator: "&")
    }

    package mutating func removeParameters(where isUnwanted: ((name: String, value: String)) -> Bool) {
        let kept = pairs.filter { !isUnwanted(Self.parameter($0)) }
        if kept.count < pairs.count { query = kept.isEmpty ? nil : kept.joined(separator: "&") }
    }

    /// Spells and orders the query as AWS does for a signature.
    package mutating func sortParameters() {
        let encoded = parameters.map { (Self.encode($0.name.utf8), Self.encode($0.value.utf8)) }
        query = encoded.isEmpty ? nil : encoded.sorted(by: <).map { "\($0)=\($1)" }.joined(separator: "&")
    }

    private var pairs: [Substring] { query?.split(separator: "&") ?? [] }

    private static func parameter(_ pair: Substring) -> (name: String, value: String) {
        let halves = pair.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map { half in
            decode(String(half.map { $0 == "+" ? " " : $0 }))
        }
        return (halves[0], halves.count > 1 ? halves[1] : "")
    }

    /// Percent-encodes all but letters, digits and `-._~`.
    package static func encode(_ bytes: some Sequence<UInt8>) -> String {
        let characters = bytes.map(CChar.init(truncatingIfNeeded:))
        // libcurl takes at most 8 MB at once.
        return stride(from: 0, to: characters.count, by: 1 << 20).map { start in
            let piece = Array(characters[start...].prefix(1 << 20))
            guard let encoded = curl_easy_escape(nil, piece, Int32(piece.count)) else { return "" }
            defer { curl_free(encoded) }
            return String(cString: encoded)
        }.joined()
    }

    /// The same, but for the bytes that it `keeps`.
    package static func encode(_ bytes: some Sequence<UInt8>, keeps: (UInt8) -> Bool) -> String {
        var encoded: [UInt8] = []
        for byte in bytes {
            if keeps(byte) { encoded.append(byte) } else { encoded += encode([byte]).utf8 }
        }
        return String(decoding: encoded, as: UTF8.self)
    }

    package static func isUnreserved(_ byte: UInt8) -> Bool {
        (0x61...0x7a).contains(byte | 0x20) || (0x30...0x39).contains(byte) || "-._~".utf8.contains(byte)
    }

    /// Undoes percent-encoding, and leaves a bad escape as it is.
    package static func decode(_ text: String) -> String {
        var count: Int32 = 0
        guard let decoded = curl_easy_unescape(nil, text, Int32(clamping: text.utf8.count), &count) else { return text }
        defer { curl_free(decoded) }
        return String(decoding: UnsafeRawBufferPointer(start: decoded, count: Int(count)), as: UTF8.self)
    }
}
