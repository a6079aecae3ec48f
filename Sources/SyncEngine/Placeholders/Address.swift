import SyncdHTTPClient
import SyncdModel

/// A feed's `url` with the values of its placeholders. No value can change the origin or climb the path.
struct Address {
    private let template: Template
    private let values: [Placeholder: String]

    init(_ template: Template, bindings: Bindings) throws(Failure) {
        guard let values = try bindings.texts(of: template) else {
            throw Failure(.placeholder, "a placeholder in `url` has no value")
        }
        (self.template, self.values) = (template, values)
    }

    /// Only the parent's values, with the other placeholders as they are written. It is the same at every refresh.
    init(_ template: Template, withParentOf bindings: Bindings) throws(Failure) {
        let pieces = template.pieces.map { piece -> Template.Piece in
            if case .placeholder(let each) = piece, !each.isOfParent { .text(each.written) } else { piece }
        }
        try self.init(Template(pieces: pieces), bindings: bindings)
    }

    func file() throws(Failure) -> String { try filled(template, isFile: true) }

    /// A link that the URL starts with is resolved against the first of `linkBases`, and held to their origins.
    func url(linkBases: [HTTPURL]) throws(Failure) -> HTTPURL {
        guard let leading = template.leading else {
            guard let url = HTTPURL(try filled(template, isFile: false)) else {
                throw template.placeholders.first?.refusal("makes no valid URL")
                    ?? Failure(.source, "`url` is not a valid http or https URL")
            }
            return url
        }
        let link = values[leading] ?? ""
        let target = HTTPURL(link) ?? linkBases.first?.resolving(link)
        guard var url = target, linkBases.contains(where: { $0.origin == url.origin }) else {
            let place = target.map { "leads to \($0.origin), and no feed that fills the row is there" }
            throw Failure(.otherOrigin, "its link \(place ?? "is not an http or https URL")")
        }
        guard template.pieces.count > 1 else { return url }
        // What follows the link extends its path and its query, each at its own end.
        var rest = try filled(Template(pieces: Array(template.pieces.dropFirst())), isFile: false)
        if url.path.hasSuffix("/"), rest.hasPrefix("/") { rest.removeFirst() }
        if rest.hasPrefix("&") { rest = "?" + rest.dropFirst() }
        guard let longer = HTTPURL(url.origin + url.path + rest) else { throw leading.refusal("makes no valid URL") }
        let queries = [url.query, longer.query].compactMap(\.self)
        (url.path, url.query) = (longer.path, queries.isEmpty ? nil : queries.joined(separator: "&"))
        return url
    }

    private func filled(_ template: Template, isFile: Bool) throws(Failure) -> String {
        func spelled(_ placeholder: Placeholder) -> String {
            let value = values[placeholder] ?? ""
            if isFile { return value }
            guard placeholder.keepsSlashes else { return HTTPURL.encode(value.utf8) }
            return Self.segments(of: value, isFile: true).map { HTTPURL.encode($0) }.joined(separator: "/")
        }
        /// Has the slashes that the value may bring, and no dots.
        func harmless(_ placeholder: Placeholder) -> String {
            let count = placeholder.keepsSlashes ? Self.segments(of: values[placeholder] ?? "", isFile: true).count : 1
            return repeatElement("x", count: count).joined(separator: "/")
        }
        let text = template.filled(with: spelled)
        let real = Self.segments(of: text, isFile: isFile)
        for placeholder in template.placeholders {
            let without = template.filled { $0 == placeholder ? harmless($0) : spelled($0) }
            let expected = Self.segments(of: without, isFile: isFile)
            let climbs = zip(real, expected).contains { $0 != $1 && ($0 == [0x2e] || $0 == [0x2e, 0x2e]) }
            guard real.count == expected.count, !climbs, !spelled(placeholder).utf8.contains(0) else {
                throw placeholder.refusal("would lead to another path")
            }
        }
        return text
    }

    private static func segments(of text: String, isFile: Bool) -> [ArraySlice<UInt8>] {
        Array(text.utf8.prefix { isFile || !"?#".utf8.contains($0) })
            .split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false)
    }
}
