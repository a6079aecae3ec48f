import Foundation
import SyncdJSONStream
import Testing

/// A page of the manual, or a part of one.
struct Page {
    let text: String

    init(_ path: String) throws { text = try projectText(path) }

    private init(text: String) { self.text = text }

    /// From a heading to the next one.
    func section(_ heading: String) throws -> Page {
        let part = text.split(separator: /\n##+\s/).first { $0.hasPrefix(heading + "\n") }
        return Page(text: String(try #require(part, "no section \(heading)")))
    }

    func replacing(_ old: String, with new: String) -> Page { Page(text: text.replacing(old, with: new)) }

    /// Throws unless there are exactly `count`, so that a block cannot be added without being run.
    func blocks(_ language: String, count: Int) throws -> [String] {
        let blocks = text.matches(of: /(?s)```(\w*)\n(.*?)\n```/).filter { $0.1 == language }.map { String($0.2) }
        try #require(blocks.count == count, "blocks of \(language)")
        return blocks
    }

    func block(_ language: String) throws -> String { try blocks(language, count: 1)[0] }

    /// The code in prose and tables.
    var spans: [String] { text.replacing(/(?s)```.*?```/, with: "").matches(of: /`([^`]+)`/).map { String($0.1) } }

    func span(startingWith start: String) throws -> String {
        try #require(spans.first { $0.hasPrefix(start) }, "no code that starts with \(start)")
    }
}

extension JSONLiteral {
    var members: [Member] { if case .object(let members) = self { members } else { [] } }
    var items: [JSONLiteral] { if case .array(let items) = self { items } else { [] } }

    /// The members at each depth and the kinds of their values, for an example whose values are made up.
    var shape: String {
        switch self {
        case .null: "null"
        case .boolean: "boolean"
        case .number: "number"
        case .string: "string"
        case .array(let items): "[" + Set(items.map(\.shape)).sorted().joined(separator: ", ") + "]"
        case .object(let members):
            "{" + members.map { "\($0.name): \($0.value.shape)" }.sorted().joined(separator: ", ") + "}"
        }
    }
}
