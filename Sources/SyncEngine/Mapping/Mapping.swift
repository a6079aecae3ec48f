import SyncdJSONStream
import SyncdModel

/// How a feed's documents become records.
package struct Mapping: Sendable, Equatable {
    package enum Format: String, Sendable, CaseIterable { case json, ndjson, csv, xml }

    package var loads: [Load]
    /// Loads and relationships name a map by its index here, so a tree's map can name itself.
    package var maps: [RecordMap]
    /// Stands for further maps, until `completed` has written them out.
    package var defaults = DefaultMaps()
    /// Nil to go by content type or extension.
    package var format: Format?
    /// Nil to go by the `charset`. A byte order mark, or the zeros of UTF-16, outrank both.
    package var encoding: Charset?
    /// For CSV. Each is nil to go by the text, and the row 0 means that there is no header.
    package var delimiter: UInt8?
    package var headerRow: Int?
    package var nanIsNull = false
    package var error: PathTest?
    package var nullIsEmpty = false
    package var absentIsEmpty = false
    package var deleted: PathTest?

    package init(loads: [Load], maps: [RecordMap]) {
        self.loads = loads
        self.maps = maps
    }
}

/// One kind of record that a document lists.
package struct Load: Sendable, Equatable {
    package var map: Int
    package var records: Path
    /// `where`
    package var conditions: [PathCondition] = []
    package var isColumns = false

    package init(map: Int, records: Path = Path()) {
        self.map = map
        self.records = records
    }
}

/// Where a record holds each field of an entity, with every default filled in.
package struct RecordMap: Sendable, Equatable {
    package var entity: Int
    /// One for each attribute; nil where this feed does not fill it, or it is transient.
    package var attributes: [FieldMap?]
    /// The same for each relationship.
    package var relationships: [FieldMap?]

    /// Whether one of the fields is the record's position.
    package func hasIndex(in fields: [Field]) -> Bool {
        attributes.indices.contains {
            fields.contains(.attribute($0)) && attributes[$0]?.source == .path(Path(root: .index))
        }
    }

    package init(entity: Int, attributes: [FieldMap?], relationships: [FieldMap?]) {
        self.entity = entity
        self.attributes = attributes
        self.relationships = relationships
    }
}

package struct FieldMap: Sendable, Equatable {
    package enum Source: Sendable, Equatable {
        case path(Path)
        case constant(JSONLiteral)
    }

    package var source: Source
    /// Whether the configuration names this field, and not just the default of a member with its name.
    package var isExplicit = false
    package var reading = ValueReading()
    package var split: String?

    /// For a relationship: the map of its nested records.
    package var nested: Int?
    /// For a relationship: whether `map` is written out, which makes a scalar a nested record (rule 11).
    package var hasOwnMap = false
    /// For a relationship: the target's `unique` attribute that references name.
    package var by: Int?
    /// For a relationship: `create`, where it is written.
    package var creates: Bool?

    package init(source: Source) { self.source = source }
}
