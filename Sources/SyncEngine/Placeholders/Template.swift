import SyncdJSONStream
import SyncdModel

/// Text with placeholders, as the configuration has parsed and checked it.
package struct Template: Sendable, Equatable, CustomStringConvertible, ExpressibleByStringLiteral {
    package enum Piece: Sendable, Equatable {
        case text(String)
        case placeholder(Placeholder)
    }

    package let pieces: [Piece]

    package init(pieces: [Piece]) { self.pieces = pieces.filter { $0 != .text("") } }

    /// Text in which braces mean nothing.
    package init(_ text: String) { self.init(pieces: [.text(text)]) }

    package init(stringLiteral text: String) { self.init(text) }

    package var placeholders: [Placeholder] {
        pieces.compactMap { if case .placeholder(let placeholder) = $0 { placeholder } else { nil } }
    }

    /// The placeholder that it starts with.
    package var leading: Placeholder? { if case .placeholder(let first)? = pieces.first { first } else { nil } }

    /// As it was written.
    package var description: String { filled(with: \.written) }

    package func filled(with value: (Placeholder) -> String) -> String {
        pieces.map {
            switch $0 {
            case .text(let text): text
            case .placeholder(let placeholder): value(placeholder)
            }
        }.joined()
    }
}

/// Such as `{$now-30d:%Y-%m-%d}`.
package struct Placeholder: Sendable, Hashable {
    package enum Source: Sendable, Hashable {
        /// A column of the parent, after the to-ones that lead to it: `name` or `repo.name`.
        case parent(String)
        case now, cursor, page
        case secret(Secret)
        /// The bounds of a window.
        case from, to, next
    }

    package var source: Source
    /// With its braces.
    package var written: String
    /// Microseconds to add to a time.
    package var offset: Int64 = 0
    package var format: TimeWriter?
    /// `{+name}`
    package var keepsSlashes = false

    package init(_ source: Source, written: String) {
        self.source = source
        self.written = written
    }

    package var isOfParent: Bool { if case .parent = source { true } else { false } }

    package var secret: Secret? { if case .secret(let secret) = source { secret } else { nil } }
}

/// A JSON document with placeholders in some of its strings.
package indirect enum JSONTemplate: Sendable, Equatable {
    package struct Member: Sendable, Equatable {
        package var name: String
        package var value: JSONTemplate

        package init(name: String, value: JSONTemplate) {
            self.name = name
            self.value = value
        }
    }

    /// A value with no placeholder anywhere in it.
    case literal(JSONLiteral)
    case string(Template)
    case array([JSONTemplate])
    case object([Member])

    package var placeholders: [Placeholder] {
        switch self {
        case .literal: []
        case .string(let template): template.placeholders
        case .array(let elements): elements.flatMap(\.placeholders)
        case .object(let members): members.flatMap(\.value.placeholders)
        }
    }

    /// As it was written.
    package var written: JSONLiteral {
        switch self {
        case .literal(let literal): literal
        case .string(let template): .string(template.description)
        case .array(let elements): .array(elements.map(\.written))
        case .object(let members): .object(members.map { .init(name: $0.name, value: $0.value.written) })
        }
    }
}
