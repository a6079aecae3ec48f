import SyncdBytes

/// What libcurl's callbacks have received. They only collect, so no caller's code runs inside libcurl.
final class Reception {
    /// libcurl's own limit, where it has one.
    static let headLimit = 300 << 10

    /// Set once the empty line after the final headers has come.
    private(set) var head: HTTPHead?
    private(set) var headBytes = 0
    var body = ByteBuffer()
    /// Set by each callback, and cleared by whoever keeps the time.
    var wasActive = false
    /// Whether libcurl may answer a challenge and ask again. A head is then final only once a body or the end follows.
    var expectsChallenge = false
    private var partial = HTTPHead(status: 0)
    private var unsettled: HTTPHead?
    private var sentAuthorization: String?

    func settleHead() { if head == nil { head = unsettled } }

    func note(sentHeaders bytes: ByteSlice) {
        let name = "Authorization: "
        for line in bytes.string.split(whereSeparator: \.isNewline) where line.hasPrefix(name) {
            sentAuthorization = String(line.dropFirst(name.count))
        }
    }

    /// Gives false to end the transfer.
    func receive(headerLine bytes: ByteSlice) -> Bool {
        wasActive = true
        headBytes += bytes.count
        guard headBytes <= Self.headLimit else { return false }
        // What follows the head is a trailer.
        guard head == nil else { return true }
        let line = Self.trimmed(bytes)
        if line.isEmpty {
            partial.sentAuthorization = sentAuthorization
            if partial.status >= 200 { unsettled = partial }
            if !expectsChallenge { settleHead() }
            partial = HTTPHead(status: 0)
        } else if partial.status == 0 {
            partial.status = line.string.split(separator: " ").dropFirst().first.flatMap { Int($0) } ?? 0
        } else if bytes[0] <= 0x20, let last = partial.headers.fields.indices.last {
            partial.headers.fields[last].value += " " + line.string
        } else if let colon = line.firstIndex(of: UInt8(ascii: ":")) {
            partial.headers.add(line.part(0..<colon).string, Self.trimmed(line.part(colon + 1..<line.count)).string)
        }
        return true
    }

    func receive(body bytes: ByteSlice) {
        wasActive = true
        settleHead()
        body.append(bytes)
    }

    private static func trimmed(_ bytes: ByteSlice) -> ByteSlice {
        guard let first = bytes.firstIndex(where: { $0 > 0x20 }), let last = bytes.lastIndex(where: { $0 > 0x20 })
        else { return .empty }
        return bytes.part(first..<last + 1)
    }
}
