import SyncEngine
import SyncdHTTPClient
import SyncdModel

// No message here quotes a URL, since one may hold a key or a password.
extension Node {
    func location(in directory: Directory, templates: TemplateReader) -> RequestOptions.Location? {
        guard let text = line("a URL or a path") else { return nil }
        let scheme = text.utf8.prefix { $0.isASCIILetter || $0.isASCIIDigit || "+-.".utf8.contains($0) }
        let rest = String(decoding: text.utf8.dropFirst(scheme.count), as: UTF8.self)
        let name = rest.hasPrefix(":") ? String(decoding: scheme, as: UTF8.self).lowercased() : ""
        let isWeb = name == "http" || name == "https"
        let template = templates.template(text, at: self, in: isWeb ? .url : .path)
        if let leading = template.leading {
            guard leading.isOfParent, leading.keepsSlashes || template.pieces.count == 1 else {
                return refuse(
                    "a URL that starts with a placeholder can hold nothing else, unless that is a parent's link "
                        + "as in `{+field}/more`. For a file, start with `./`")
            }
            return .http(template)
        }
        if isWeb {
            let authority = text.utf8.drop { $0 != UInt8(ascii: "/") }.dropFirst(2).prefix { !"/?#".utf8.contains($0) }
            guard !authority.contains(UInt8(ascii: "{")) else {
                return refuse("a placeholder must come after the host and port, or a value could choose the server")
            }
            return isHTTP(template.filled { _ in "1" }) ? .http(template) : nil
        }
        if name != "file", rest.hasPrefix("://") { return expected("an `http`, `https` or `file` URL, or a path") }
        // No path holds a NUL, so one can stand for each placeholder while the rest is resolved.
        let marked = template.filled { _ in "\0" }
        guard let path = name == "file" ? path(ofFileURL: marked) : marked else { return nil }
        var placeholders = template.placeholders[...]
        var pieces: [Template.Piece] = []
        for part in directory.resolve(path).utf8.split(separator: 0, omittingEmptySubsequences: false) {
            pieces.append(.text(String(decoding: part, as: UTF8.self)))
            if let next = placeholders.popFirst() { pieces.append(.placeholder(next)) }
        }
        return .file(Template(pieces: pieces))
    }

    private func path(ofFileURL url: String) -> String? {
        var path = url.dropFirst("file:".count)
        if path.hasPrefix("//") {
            path = path.dropFirst(path.hasPrefix("//localhost/") ? 11 : 2)
            guard path.hasPrefix("/") else {
                return refuse(
                    "a file URL has three slashes, as in `file:///srv/feed.json`. A relative path needs no `file:`")
            }
        }
        return path.isEmpty || path.contains("%00")
            ? refuse("this file URL has no valid path") : HTTPURL.decode(String(path))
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
