import Glibc
import SyncdBytes
import SyncdCPage
import SyncdHashing

/// `/_ui/`: the files of the page, which hold no data.
enum WebPage {
    private static let root = Array("/_ui".utf8)
    private static let types = [
        "html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml",
    ]
    /// With trusted types required and none allowed, the browser refuses to parse any string as markup.
    private static let policy =
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        + "require-trusted-types-for 'script'; trusted-types 'none'"

    /// Nil for a request that is not for one of them.
    static func respond(to request: Request) -> Response? {
        guard request.target.starts(with: root), request.method == "GET" || request.method == "HEAD" else { return nil }
        let path = request.path
        // It is relative, since a proxy may serve syncd under a prefix.
        if path == "/_ui" { return Response(status: 302, headers: [Header("Location", "_ui/")], body: .whole([])) }
        let name = path == "/_ui/" ? "index.html" : String(path.dropFirst(root.count + 1))
        guard path.hasPrefix("/_ui/"), let type = types[String(name.split(separator: ".").last ?? "")],
            let text = syncd_page_file(name)
        else { return nil }
        let bytes = ByteSlice(unsafe: text, count: strlen(text))
        let tag = "\"\(String(Digest.of(bytes), radix: 32))\""
        let headers = [
            Header("Content-Type", type + "; charset=utf-8"), Header("Content-Security-Policy", policy),
            Header("Referrer-Policy", "no-referrer"), Header("Cache-Control", "no-cache"), Header("ETag", tag),
        ]
        let isKnown = request.headers["If-None-Match"] == tag
        return Response(status: isKnown ? 304 : 200, headers: headers, body: .whole(isKnown ? [] : bytes.array))
    }
}
