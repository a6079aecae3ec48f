import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// Holds where the path has one of the values, or none of them.
package struct PathCondition: Sendable, Equatable {
    package var path: Path
    package var values: [JSONLiteral]
    package var isNegated: Bool
    /// Text that a string has in it. It counts as one more of the values.
    package var contained: String?

    package init(path: Path, values: [JSONLiteral], isNegated: Bool, contained: String? = nil) {
        self.path = path
        self.values = values
        self.isNegated = isNegated
        self.contained = contained
    }
}

/// What `error`, `deleted`, `has_more` and `is_last` take.
package enum PathTest: Sendable, Equatable {
    /// Holds where anything but a spelling of no stands there.
    case flag(Path)
    /// Holds where each of them does.
    case all([PathCondition])

    package var path: Path? { if case .flag(let path) = self { path } else { nil } }

    package var conditions: [PathCondition] { if case .all(let conditions) = self { conditions } else { [] } }

    /// All that it reads.
    var paths: [Path] { path.map { [$0] } ?? conditions.map(\.path) }
}

extension ByteSlice {
    func contains(text: [UInt8]) -> Bool { indices.contains { self[$0] == text.first && has(text, at: $0) } }
}
