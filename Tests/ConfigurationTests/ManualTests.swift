import Foundation
import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import Testing

@testable import SyncdConfiguration

private func text(of path: String) throws -> String {
    try String(contentsOf: root.appendingPathComponent(path), encoding: .utf8)
}

/// The manual's page on the configuration, and those that its last table leads to.
private func configurationPages() throws -> [String] {
    let index = try text(of: "docs/configuration.md")
    return try [index] + index.matches(of: /\n\| \[[^\]]+\]\(([\w-]+\.md)\)/).map { try text(of: "docs/" + $0.1) }
}

/// The files in config/, and the YAML in those pages and the README.
func exampleTexts() throws -> [String] {
    let names = try FileManager.default.contentsOfDirectory(atPath: root.path + "/config").filter {
        $0.hasSuffix(".yaml")
    }
    let blocks = try (configurationPages() + [text(of: "README.md")]).flatMap {
        $0.components(separatedBy: "```yaml\n").dropFirst()
    }
    return try names.sorted().map { try text(of: "config/" + $0) } + blocks.map { $0.components(separatedBy: "```")[0] }
}

/// Holds the examples, the JSON Schema and the manual to the loader.
struct ManualTests {
    /// By the name of their definition in the schema.
    static let keys: [String: [String]] = [
        "": TopKey.names, "listen": ListenKey.names, "entity": EntityKey.names, "expire": ExpiryKey.names,
        "attribute": AttributeKey.names,
        "relationship": RelationshipKey.names, "feed": FeedKey.names, "load": LoadKey.names,
        "condition": ConditionKey.names, "keepHistory": HistoryKey.names,
        "fieldMap": FieldMapKey.names, "paginate": PagingKey.names, "incremental": IncrementalKey.names,
        "forEach": ForEachKey.names, "secret": SecretKey.names, "auth": AuthKey.names, "basic": BasicKey.names,
        "aws": AWSKey.names, "login": LoginKey.names, "response": ResponseKey.names,
        "windows": WindowsKey.names,
        "oauth2": OAuthKey.names, "tls": TLSKey.names,
    ]

    /// By their way from the schema's definitions.
    static let words: [String: [String]] = [
        "type": AttributeType.names, "relationship.properties.delete": DeleteRule.names,
        "relationship.properties.orphans": OrphanRule.names, "feed.properties.format": Mapping.Format.names,
        "feed.properties.missing": MissingRule.names, "attribute.properties.stamp": Stamp.names,
        "feed.properties.on_error": ErrorRule.names,
        "feed.properties.on_reject": FeedPolicy.OnReject.names, "paginate.properties.style": PagingStyle.names,
        "paginate.properties.empty": EmptyRule.names, "response.properties.then": ResponseRule.Action.names,
        "oauth2.properties.client_auth": OAuthClient.Place.names,
        "paginate.properties.repeat": RepeatRule.names,
    ]

    @Test func everyExampleLoads() throws {
        let texts = try exampleTexts()
        #expect(texts.count >= 10)
        for text in texts { #expect(try !load(text).feeds.isEmpty) }
    }

    @Test func theSchemaHasTheKeysAndWordsOfTheLoader() throws {
        let schema = try JSONLiteral(parsing: text(of: "config/syncd.schema.json"))
        func members(_ value: JSONLiteral?) -> [JSONLiteral.Member] {
            if case .object(let all) = value { all } else { [] }
        }
        var found: [String: Set<String>] = [:]
        for definition in [JSONLiteral.Member(name: "", value: schema)] + members(schema["definitions"])
        where definition.value["additionalProperties"] == .boolean(false) {
            found[definition.name] = Set(members(definition.value["properties"]).map(\.name))
        }
        #expect(found == Self.keys.mapValues(Set.init))
        for (way, words) in Self.words {
            let choices = (way + ".enum").split(separator: ".").reduce(schema["definitions"]) { $0?[String($1)] }
            guard case .array(let listed) = choices else {
                throw Failure(.badValue, "the schema has no choices at \(way)")
            }
            #expect(Set(listed.compactMap(\.scalarText)) == Set(words))
        }
    }

    @Test func theLoaderTakesEachEncodingOfTheSchema() throws {
        let schema = try JSONLiteral(parsing: text(of: "config/syncd.schema.json"))
        guard case .array(let names) = schema["definitions"]?["feed"]?["properties"]?["encoding"]?["examples"] else {
            throw Failure(.badValue, "the schema names no encodings")
        }
        for name in names { #expect(try load(shop("encoding: \(name)")).feeds[0].mapping.encoding != nil) }
    }

    @Test func theManualNamesEveryKeyAndWord() throws {
        let spans = try configurationPages().joined().matches(of: /`([^`\n]+)`/)
        let named = Set(spans.flatMap { $0.1.matches(of: /\w+/).map { String($0.0) } })
        #expect(Set((Array(Self.keys.values) + Self.words.values).joined()).subtracting(named) == [])
    }
}
