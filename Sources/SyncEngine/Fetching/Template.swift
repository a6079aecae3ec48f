import SyncdHTTPClient
import SyncdModel

/// A feed's `url`, whose `{column}` placeholders a parent fills. No value can change the origin or climb the path.
struct Template: Sendable {
    enum Target: Equatable {
        case url(HTTPURL)
        case file(String)
        /// This parent's values make no request, for the reason given.
        case nowhere(String)
    }

    private enum Piece: Equatable {
        case text(String)
        case column(Int)
    }

    private let pieces: [Piece]
    private let columns: [Column]
    private let isFile: Bool
    /// What a template that is only a link is resolved against and held to.
    private let linkBases: [HTTPURL]

    init(_ location: RequestOptions.Location, columns: [Column] = [], parentURLs: [String] = []) throws(Failure) {
        var rest: Substring
        switch location {
        case .http(let text): (rest, isFile) = (text[...], false)
        case .file(let text): (rest, isFile) = (text[...], true)
        }
        var pieces: [Piece] = []
        while let close = rest.firstIndex(of: "}") {
            if let open = rest[..<close].lastIndex(of: "{"),
                let column = columns.firstIndex(where: { "{" + $0.name == rest[open..<close] })
            {
                pieces += [.text(String(rest[..<open])), .column(column)]
            } else {
                pieces.append(.text(String(rest[...close])))
            }
            rest = rest[close...].dropFirst()
        }
        self.pieces = (pieces + [.text(String(rest))]).filter { $0 != .text("") }
        self.columns = columns
        linkBases = parentURLs.compactMap(HTTPURL.init)
        guard !isFile, linkColumn == nil else { return }
        let origins = ["1", "2"].map { value in HTTPURL(filled { _ in value })?.origin }
        guard origins[0] != nil else { throw Failure(.source, "`url` is not a valid http or https URL") }
        guard origins[0] == origins[1] else {
            throw Failure(.source, "`url` has a placeholder before its path, where a row could choose the server")
        }
    }

    func target(for values: [Value]) throws(Failure) -> Target {
        var texts: [Int: [UInt8]] = [:]
        for case .column(let index) in pieces {
            guard let text = values[index].spelling(as: columns[index].attribute.type), !text.isEmpty else {
                return .nowhere("its \(columns[index].name) is null or empty")
            }
            texts[index] = text
        }
        if let linkColumn { return try link(String(decoding: texts[linkColumn] ?? [], as: UTF8.self)) }
        let spell = { (bytes: [UInt8]) in isFile ? String(decoding: bytes, as: UTF8.self) : HTTPURL.encode(bytes) }
        let text = filled { spell(texts[$0] ?? []) }
        let (real, harmless) = (segments(of: text), segments(of: filled { _ in "x" }))
        let climbs = zip(real, harmless).contains { $0 != $1 && ($0 == "." || $0 == "..") }
        guard real.count == harmless.count, !climbs, !text.utf8.contains(0) else {
            return .nowhere("its values would lead to another path")
        }
        if isFile { return .file(text) }
        return HTTPURL(text).map(Target.url) ?? .nowhere("its values make no valid URL")
    }

    private var linkColumn: Int? {
        if !isFile, pieces.count == 1, case .column(let index) = pieces[0] { index } else { nil }
    }

    private func filled(_ value: (Int) -> String) -> String {
        pieces.map {
            switch $0 {
            case .text(let text): text
            case .column(let index): value(index)
            }
        }.joined()
    }

    private func segments(of text: String) -> [String] {
        let path = text.utf8.prefix { isFile || !"?#".utf8.contains($0) }
        return path.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false).map {
            String(decoding: $0, as: UTF8.self)
        }
    }

    private func link(_ text: String) throws(Failure) -> Target {
        let url = HTTPURL(text) ?? linkBases.first?.resolving(text)
        guard let url, linkBases.contains(where: { $0.origin == url.origin }) else {
            let place = url.map { "leads to \($0.origin), and no feed that fills the row is there" }
            throw Failure(.otherOrigin, "its link \(place ?? "is not an http or https URL")")
        }
        return .url(url)
    }
}

extension Value {
    /// As it would stand in a URL or a message. Nil for null.
    func spelling(as type: AttributeType) -> [UInt8]? {
        switch self {
        case .null: nil
        case .integer(let number): Array((type == .boolean ? "\(number != 0)" : "\(number)").utf8)
        case .real(let number): Array("\(number)".utf8)
        case .text(let bytes): bytes
        }
    }
}
