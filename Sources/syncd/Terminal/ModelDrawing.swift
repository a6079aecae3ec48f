import SyncdJSONStream
import SyncdModel

/// A model as lines for people.
struct ModelDrawing {
    private let model: Model

    init(_ model: Model) { self.model = model }

    var text: [String] {
        var blocks: [[String]] = model.entities.indices.map { index in
            let entity = model.entities[index]
            let fields =
                entity.attributes.map { ($0.name, describe($0)) }
                + entity.relationships.map { ($0.name, describe($0, of: index)) }
            let width = fields.map(\.0.count).max() ?? 0
            return ["\(entity.name) (\(traits(of: entity).joined(separator: "; ")))"]
                + fields.map { "  \($0)\(String(repeating: " ", count: width - $0.count))  \($1)" }
        }
        for view in model.views ?? [] {
            blocks.append(["\(view.name) (view)"] + view.sql.split(whereSeparator: \.isNewline).map { "  \($0)" })
        }
        return Array(blocks.joined(separator: [""]))
    }

    /// Names are quoted, since some are words of Mermaid's own.
    var mermaid: [String] {
        var lines = ["erDiagram"]
        for entity in model.entities {
            lines.append("    \"\(entity.name)\" {")
            for (index, attribute) in entity.attributes.enumerated() {
                let mark = entity.key.contains(.attribute(index)) ? " PK" : ""
                lines.append("        \(attribute.type.rawValue) \(attribute.name)\(mark)")
            }
            lines.append("    }")
        }
        for (from, entity) in model.entities.enumerated() {
            for (index, link) in entity.relationships.enumerated() {
                // A pair is drawn once, from the side that comes first.
                if let inverse = link.inverse, (link.target, inverse) < (from, index) { continue }
                let target = model.entities[link.target]
                let back = link.inverse.map { target.relationships[$0] }
                let isBackNeeded =
                    back?.isRequired == true || link.inverse.map { target.key.contains(.relationship($0)) } == true
                let near = (back?.isToMany ?? true ? "}" : "|") + (isBackNeeded ? "|" : "o")
                let far =
                    (link.isRequired || entity.key.contains(.relationship(index)) ? "|" : "o")
                    + (link.isToMany ? "{" : "|")
                let label = link.name + (back.map { " / \($0.name)" } ?? "")
                let line = near + (link.isStored ? "--" : "..") + far
                lines.append("    \"\(entity.name)\" \(line) \"\(target.name)\" : \"\(label)\"")
            }
        }
        return lines
    }

    private func traits(of entity: Entity) -> [String] {
        func names(_ fields: [Field]) -> String { fields.map(entity.name).joined(separator: ", ") }
        var traits = ["key \(names(entity.key))"]
        traits += entity.unique.map { "unique \(names($0))" } + entity.indexes.map { "index \(names($0))" }
        if !entity.search.isEmpty { traits.append("search \(names(entity.search.map(Field.attribute)))") }
        if let version = entity.version { traits.append("version \(entity.attributes[version].name)") }
        if let expiry = entity.expiry {
            let span = Wording.duration(milliseconds: expiry.afterMicroseconds / 1000)
            traits.append("expires \(span) after \(entity.attributes[expiry.attribute].name)")
        }
        if let history = entity.history {
            let span = history.microseconds.map { "for " + Wording.duration(milliseconds: $0 / 1000) } ?? "forever"
            let ignored = history.ignored.isEmpty ? "" : ", ignoring \(names(history.ignored.map(Field.attribute)))"
            traits.append("keeps history \(span)\(ignored)")
        }
        return traits
    }

    private func describe(_ attribute: Attribute) -> String {
        let values = attribute.values.isEmpty ? "" : " (\(attribute.values.joined(separator: ", ")))"
        let parts: [String?] = [
            attribute.type.rawValue + values, attribute.isRequired ? "required" : nil,
            attribute.defaultValue == .null ? nil : "default \(attribute.literal(for: attribute.defaultValue))",
            attribute.derived.map { "derived \($0)" }, attribute.stamp.map { "stamp \($0.rawValue)" },
        ]
        return parts.compactMap(\.self).joined(separator: ", ")
    }

    private func describe(_ link: Relationship, of entity: Int) -> String {
        let target = model.entities[link.target]
        let head = "to \(link.isToMany ? "many" : "one") \(target.name)"
        if let path = link.derivedPath {
            var at = entity
            let steps = path.map { index in
                let step = model.entities[at].relationships[index]
                at = step.target
                return step.name
            }
            return "\(head), derived \(steps.joined(separator: "."))"
        }
        let parts: [String?] = [
            head, link.inverse.map { "inverse \(target.relationships[$0].name)" } ?? "one-way",
            "delete \(link.deleteRule.rawValue)", link.isRequired ? "required" : nil, link.isOrdered ? "ordered" : nil,
            link.minimum.map { "min \($0)" }, link.maximum.map { "max \($0)" },
            link.deletesOrphans ? "deletes orphans" : nil,
        ]
        return parts.compactMap(\.self).joined(separator: ", ")
    }
}
