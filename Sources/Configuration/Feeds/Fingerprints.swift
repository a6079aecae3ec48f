import SyncEngine
import SyncdJSONStream
import SyncdModel
import SyncdPosix

/// Hashes what decides the result of a feed's fetch. Stores keep these, so a change here makes every feed refetch once.
/// Entities go by name, so that one added or moved elsewhere in the file changes nothing.
/// A new option goes into a list under `adding`. A test fails until each key is shown to count here, or not to.
struct Fingerprints {
    /// In fields.
    private static let spelledDefaultsLimit = 500

    private let model: Model
    private let entities: [UInt64]

    init(of model: Model) {
        self.model = model
        entities = model.entities.map { entity in
            let fields = entity.attributes.map(\.terms) + entity.relationships.map { $0.terms(in: model) }
            func names(_ fields: [Field]) -> Term { .list(fields.map { .text(entity.name(of: $0)) }) }
            return Term.of(
                entity.name, fields, names(entity.key), entity.unique.map(names), entity.version,
                entity.expiry?.attribute,
                entity.expiry.map { String($0.afterMicroseconds) }
            ).digest
        }
    }

    /// Where the maps that are left out are many, the entities that they fill say as much, and cost far less to hash.
    private func maps(of feed: Feed) -> [Term] {
        func term(_ map: RecordMap) -> Term { .of(String(entities[map.entity]), map.attributes, map.relationships) }
        let mapping = feed.mapping
        let open = Set(mapping.defaults.open.map(\.map))
        let written = mapping.maps.indices.filter { !open.contains($0) }.map { mapping.maps[$0] }
        let limit = written.reduce(Self.spelledDefaultsLimit) { $0 + $1.size }
        if mapping.reach(in: model, limit: limit).fields <= limit { return mapping.completed(in: model).maps.map(term) }
        let reached: UInt64 = feed.policy.entities.reduce(0) { $0 &+ entities[$1] }
        return written.map(term) + [.text(String(reached))]
    }

    /// For each entity that the feed gives a `version`, how it reads that.
    func versionMaps(of feed: Feed) -> [Int: UInt64] {
        var readings: [Int: Set<UInt64>] = [:]
        for map in feed.mapping.maps {
            guard let version = model.entities[map.entity].version, let field = map.attributes[version] else {
                continue
            }
            readings[map.entity, default: []].insert(field.term.digest)
        }
        return readings.mapValues { $0.sorted().map { String($0) }.term.digest }
    }

    func of(_ feed: Feed) -> UInt64 {
        let (request, mapping, paging) = (feed.request, feed.mapping, feed.pagination)
        let maps = maps(of: feed)
        let forEach = feed.forEach.map { forEach in
            let columns = model.columns(of: forEach.entity)
            return Term.of(
                model.entities[forEach.entity].name,
                forEach.conditions.map {
                    Term.of(columns[$0.column].name, $0.values, $0.isNegated).adding(["contains": $0.contained])
                })
        }
        // Stores keep the digest, and another spelling of these terms would have every feed fetched anew.
        let encoding = mapping.readingTerm
        let first = Term.of(
            request.location, request.method, request.headers, request.query, request.body, request.authentication,
            request.tls.certificate, request.emptyOn.sorted(), paging.style, paging.hasMore, paging.total,
            paging.endsOnRepeat,
            paging.rebases, feed.incremental?.cursor, feed.incremental?.parameter, forEach, mapping.loads, maps,
            mapping.format?.rawValue, encoding, mapping.error, mapping.nullIsEmpty, mapping.deleted,
            feed.policy.prunes,
            feed.policy.keepsMissing, feed.policy.onReject.rawValue
        )
        return first.adding([
            // Which values and windows there are decides only which parts there are.
            "values": (feed.values != nil).ifSet,
            "windows": feed.windows?.step,
            "recurse": feed.policy.recurses.ifSet,
            "form": request.form,
            "zone": request.zone?.name,
            "responses": feed.responses.ifSet,
            "absent_is_empty": mapping.absentIsEmpty.ifSet,
            "is_last": paging.isLast,
            "start": paging.firstToken,
            "empty": paging.endsOnEmpty.ifSet,
            "incremental.format": feed.incremental?.format,
            "initial": feed.incremental?.initial,
            "newest_first": feed.incremental?.isNewestFirst.ifSet,
        ]).digest
    }
}

extension Attribute {
    fileprivate var terms: Term { .of(name, type.rawValue, isRequired, defaultValue, values, derived != nil) }
}

extension Relationship {
    fileprivate func terms(in model: Model) -> Term {
        guard isStored else { return .of(name) }
        let other = model.entities[target]
        return .of(
            name, other.name, isToMany, inverse.map { other.relationships[$0].name }, deleteRule.rawValue, isRequired,
            isOrdered,
            minimum, maximum, deletesOrphans)
    }
}

extension Value: Hashed {
    var term: Term {
        switch self {
        case .null: .of()
        case .integer(let number): .of("integer", String(number))
        case .real(let number): .of("real", String(number.bitPattern))
        case .text(let bytes): .bytes(bytes)
        }
    }
}

extension JSONLiteral: Hashed {
    var term: Term {
        switch self {
        case .null: .of()
        case .boolean(let truth): .of("boolean", truth)
        case .number(let text): .of("number", text)
        case .string(let text): .text(text)
        case .array(let items): .of("array", items)
        case .object(let members): .of("object", members.map { Term.of($0.name, $0.value) })
        }
    }
}

extension Mapping {
    /// How a body becomes a document.
    fileprivate var readingTerm: Term {
        let charset = encoding == .utf8 ? "utf-8" : encoding == .windows1252 ? "1" : encoding?.name ?? ""
        guard delimiter != nil || headerRow != nil || nanIsNull else { return charset.term }
        return .of(charset, delimiter.map { Int($0) }, headerRow, nanIsNull)
    }
}

extension ValueReading.TimeFormat: Hashed {
    var term: Term {
        switch self {
        case .epochSeconds: .of("s")
        case .epochMilliseconds: .of("ms")
        case .epochMicroseconds: .of("us")
        case .pattern(let pattern): .text(pattern)
        case .anyOf(let formats): .of("any", formats)
        }
    }
}

extension Path: Hashed {
    var term: Term { .text(description) }
}

extension Load: Hashed {
    var term: Term {
        .of(map, records, isColumns, conditions)
    }
}

extension PathCondition: Hashed {
    var term: Term { Term.of(path, values, isNegated).adding(["contains": contained]) }
}

extension PathTest: Hashed { var term: Term { path?.term ?? conditions.term } }

extension ResponseRule: Hashed { var term: Term { .of(statuses, conditions, action.rawValue) } }

extension FieldMap: Hashed {
    var term: Term {
        let origin: Term =
            switch source {
            case .path(let path): path.term
            case .constant(let value): .of(value)
            }
        let format = reading.timeFormat?.term ?? .of()
        return .of(
            origin, format, reading.zone?.name, reading.nulls, reading.trims, reading.thousands, reading.decimal, split,
            nested, hasOwnMap, by, creates)
    }
}

extension Windows.Step: Hashed {
    var term: Term {
        guard case .duration(let length) = self else { return .text("month") }
        return .text(String(length.microseconds))
    }
}

extension Parameter: Hashed {
    var term: Term {
        switch self {
        case .query(let name): name.term
        case .body(let names): names.term
        case .unnamed: .of()
        }
    }
}

extension Pagination.Style: Hashed {
    var term: Term {
        switch self {
        case .none: .of("none")
        case .link: .of("link")
        case .nextURL(let path): .of("next_url", path)
        case .cursor(.path(let path), let parameter): .of("cursor", path, parameter)
        case .cursor(.header(let name), let parameter): .of("header", name, parameter)
        case .page(let parameter, let start, let totalPages): .of("page", parameter, start, totalPages)
        case .offset(let parameter, let start): .of("offset", parameter, start)
        }
    }
}
