import SyncdJSONStream

/// Why something could not be done. Programs match on `code`; people read `message`, then do what `hint` says.
package struct Failure: Error, Sendable, Equatable, Codable, CustomStringConvertible {
    /// Each module declares its own codes in an extension.
    package struct Code: RawRepresentable, Sendable, Hashable, Codable {
        package let rawValue: String

        package init(rawValue: String) { self.rawValue = rawValue }

        package static let cancelled = Code(rawValue: "cancelled")
    }

    package var code: Code
    package var message: String
    package var hint: String?

    package init(_ code: Code, _ message: String, hint: String? = nil) {
        self.code = code
        self.message = message
        self.hint = hint
    }

    package var description: String { hint.map { "\(message). \($0)" } ?? message }
}

/// Something that a refresh reports without failing.
package struct Problem: Sendable, Equatable, Codable {
    package static let reportLimit = 100

    package var code: String
    /// The JSON path, where there is one.
    package var path: String?
    package var message: String
    /// For a bad record, its entity, and its key as an object if it has one.
    package var entity: String?
    package var key: JSONLiteral?

    package init(code: String, path: String? = nil, message: String) {
        self.code = code
        self.path = path
        self.message = message
    }
}
