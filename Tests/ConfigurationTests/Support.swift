import Foundation
import Testing

@testable import SyncdConfiguration

let configurationPath = "/srv/mirror/syncd.yaml"

/// The root of the checkout.
let root = URL(fileURLWithPath: #filePath).resolvingSymlinksInPath().appendingPathComponent("../../..").standardized

func load(_ text: String) throws -> Configuration { try Configuration.parse(Array(text.utf8), path: configurationPath) }

func errors(in bytes: [UInt8]) -> ConfigurationErrors {
    do {
        _ = try Configuration.parse(bytes, path: configurationPath)
        return ConfigurationErrors(path: configurationPath, items: [])
    } catch {
        return error
    }
}

func errors(in text: String) -> ConfigurationErrors { errors(in: Array(text.utf8)) }

/// A configuration with one mistake. `‸` marks where it must be reported, with `words`, and nothing else may be.
struct Mistake: Sendable, CustomTestStringConvertible {
    let marked: String
    let words: String

    init(_ marked: String, _ words: String) {
        self.marked = marked
        self.words = words
    }

    var testDescription: String { words }

    func check() {
        let place = Place(endOf: Array(marked.prefix { $0 != "‸" }.utf8)[...])
        let found = errors(in: marked.replacing("‸", with: ""))
        let isRight = found.items.map(\.place) == [place] && found.description.contains(words)
        #expect(isRight, "wanted \(place.line):\(place.column) in\n\(marked)\nand got\n\(found)")
        #expect(!found.description.contains("hunter2"))
    }
}

/// A shop's model, with one feed of items that has these further options.
func shop(_ options: String = "", url: String = "https://example.com/items", feeds: String = "") -> String {
    """
    entities:
      item:
        key: id
        attributes:
          {id: integer, name: text, price: real, added: timestamp, sold: boolean, extra: json,
           loud: {type: text, derived: upper(name)}}
        relationships: {maker: {to: maker}, tags: {to: tag, many: true}, parent: {to: item}}
      maker:
        key: id
        unique: [code]
        attributes: {id: integer, code: text, name: text}
        relationships: {items: {to: item, many: true}}
      tag: {key: name, attributes: {name: text}}
      badge: {key: maker, relationships: {maker: {to: maker}}}
    feeds:
      items: {url: \(url), entity: item, \(options)}
      \(feeds)
    """
}

/// One entity with these further attributes and keys.
func entity(_ attributes: String, _ options: String = "key: id") -> String {
    "entities:\n  item: {attributes: {id: integer, \(attributes)}, \(options)}"
}

/// Two entities with these relationships.
func school(_ ofSchool: String, _ ofStudent: String = "", more: String = "") -> String {
    """
    entities:
      school: {key: id, attributes: {id: text}, relationships: {\(ofSchool)}}
      student: {key: id, attributes: {id: text}, relationships: {\(ofStudent)}}
      \(more)
    """
}
