import SyncEngine
import SyncdHTTPClient
import SyncdModel

// No message here quotes a URL, since one may hold a key or a password.
extension Node {
    func location(in directory: Directory, under parent: ParentRow?) -> RequestOptions.Location? {
        guard let text = line("a URL or a path") else { return nil }
        let placeholders = Placeholders(text)
        if let parent {
            if placeholders.names.isEmpty {
                report("with `for_each`, the URL needs a `{field}` to tell the requests apart")
            }
            for name in placeholders.names { _ = parent.column(named: name, at: self) }
            if placeholders.isLink { return .http(text) }
            if placeholders.startsWithPlaceholder {
                return refuse("a URL that starts with a `{field}` can hold nothing else. For a file, start with `./`")
            }
        }
        let scheme = text.utf8.prefix { $0.isASCIILetter || $0.isASCIIDigit || "+-.".utf8.contains($0) }
        let rest = String(decoding: text.utf8.dropFirst(scheme.count), as: UTF8.self)
        switch String(decoding: scheme, as: UTF8.self).lowercased() {
        case "http" where rest.hasPrefix(":"), "https" where rest.hasPrefix(":"):
            guard parent != nil || placeholders.names.isEmpty else {
                return refuse(
                    "a `{field}` in a URL needs `for_each`. A secret goes under `query`; a literal brace is `%7B`")
            }
            let authority = text.utf8.drop { $0 != UInt8(ascii: "/") }.dropFirst(2).prefix { !"/?#".utf8.contains($0) }
            guard !authority.contains(UInt8(ascii: "{")) else {
                return refuse("a `{field}` must come after the host and port, or a row could choose the server")
            }
            return isHTTP(placeholders.filled) ? .http(text) : nil
        case "file" where rest.hasPrefix(":"):
            var path = rest.dropFirst()
            if path.hasPrefix("//") {
                path = path.dropFirst(path.hasPrefix("//localhost/") ? 11 : 2)
                guard path.hasPrefix("/") else {
                    return refuse(
                        "a file URL has three slashes, as in `file:///srv/feed.json`. A relative path needs no `file:`")
                }
            }
            let decoded = HTTPURL.decode(String(path))
            guard !decoded.isEmpty, !decoded.utf8.contains(0) else { return refuse("this file URL has no valid path") }
            return .file(directory.resolve(decoded))
        default:
            return rest.hasPrefix("://")
                ? expected("an `http`, `https` or `file` URL, or a path") : .file(directory.resolve(text))
        }
    }

    func httpURL() -> String? { line("a URL").flatMap { isHTTP($0) ? $0 : nil } }

    private func isHTTP(_ text: String) -> Bool {
        // libcurl would forgive one slash or three.
        let slashes = text.utf8.drop { $0 != UInt8(ascii: ":") }.dropFirst().prefix { $0 == UInt8(ascii: "/") }
        if slashes.count == 2, HTTPURL(text) != nil { return true }
        report("\(cited(key)) is not a valid `http` or `https` URL. Check its host and port")
        return false
    }
}

extension RequestOptions.Location {
    /// Whether it is a template that is only `{field}`, whose value is the whole URL.
    var isLink: Bool { if case .http(let text) = self { Placeholders(text).isLink } else { false } }
}

/// The `{field}` placeholders of a URL. Braces around anything else, such as JSON in a query, are plain text.
private struct Placeholders {
    private(set) var names: [String] = []
    private(set) var startsWithPlaceholder = false
    /// The URL with a digit for each placeholder, which is valid in any part of it.
    let filled: String

    var isLink: Bool { startsWithPlaceholder && filled == "1" }

    init(_ text: String) {
        var rest = Array(text.utf8)[...]
        var filled: [UInt8] = []
        while let byte = rest.popFirst() {
            let name = byte == UInt8(ascii: "{") ? rest.prefix { $0.isNameCharacter || "$.-".utf8.contains($0) } : []
            guard let first = name.first, !first.isASCIIDigit, rest.dropFirst(name.count).first == UInt8(ascii: "}")
            else {
                filled.append(byte)
                continue
            }
            if filled.isEmpty { startsWithPlaceholder = true }
            names.append(String(decoding: name, as: UTF8.self))
            filled.append(UInt8(ascii: "1"))
            rest = rest.dropFirst(name.count + 1)
        }
        self.filled = String(decoding: filled, as: UTF8.self)
    }
}
