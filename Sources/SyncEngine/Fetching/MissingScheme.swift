import Glibc
import SyncdModel

/// A URL that lacks its `https://` is a valid path, so the slip shows only when there is no such file.
package enum MissingScheme {
    package static let hint = "If it is meant as a URL, start it with `https://` or `http://`."

    private static let domainEndings: Set<Substring> = ["com", "org", "net", "gov", "edu", "io", "dev", "app"]

    /// It leaves out the parts of a URL where secrets usually are.
    package static func failure(for path: String) -> Failure {
        let shown = path.prefix { $0 != "?" }.split(separator: "@").last ?? ""
        return Failure(.source, "there is no file \(shown)", hint: hint)
    }

    /// Whether the first part of the absolute path that does not exist looks like a host.
    static func isLikely(in path: String) -> Bool {
        let names = path.split(separator: "/")
        var way = ""
        for (index, name) in names.enumerated() {
            way += "/" + name
            if access(way, F_OK) != 0 { return errno == ENOENT && isHost(name, isLast: index == names.count - 1) }
        }
        return false
    }

    private static func isHost(_ name: Substring, isLast: Bool) -> Bool {
        let authority = name.lowercased().prefix { $0 != "?" }.split(separator: "@").last ?? ""
        let host = authority.prefix { $0 != ":" }
        if ["localhost", "http", "https"].contains(host) || UInt16(authority.dropFirst(host.count + 1)) != nil {
            return true
        }
        let labels = host.split(separator: ".")
        // A dot is usual in the name of a file, and rare in that of a directory.
        return labels.count > 1 && (!isLast || labels.last.map(domainEndings.contains) == true)
    }
}
