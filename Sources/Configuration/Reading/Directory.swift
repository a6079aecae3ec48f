import Glibc
import SyncdPosix

/// What relative paths are relative to.
struct Directory {
    private let path: String

    /// The working directory is asked for only if `file` is relative.
    init(containing file: String) throws(SystemError) {
        var whole = file
        if !file.hasPrefix("/") {
            var buffer = [CChar](repeating: 0, count: Int(PATH_MAX))
            guard getcwd(&buffer, buffer.count) != nil else { throw SystemError(errno, "find the working directory") }
            whole = String(decoding: buffer.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self) + "/" + file
        }
        path = Self.joined(Self.names(in: whole).dropLast())
    }

    /// `..` stays, because what it means depends on symbolic links.
    func resolve(_ file: String) -> String {
        Self.joined(Self.names(in: file.utf8.first == Self.slash ? file : path + "/" + file))
    }

    private static let slash = UInt8(ascii: "/")

    private static func names(in path: String) -> [String] {
        path.utf8.split(separator: slash).map { String(decoding: $0, as: UTF8.self) }.filter { $0 != "." }
    }

    private static func joined(_ names: some Sequence<String>) -> String { "/" + names.joined(separator: "/") }
}

extension Node {
    func file(in directory: Directory) -> String? { line("the path of a file").map(directory.resolve) }
}
