import SyncEngine
import SyncdBytes
import SyncdHashing
import SyncdJSONStream
import SyncdModel

/// Hashes what decides the result of a feed's fetch. Stores keep these, so a change here makes every feed refetch once.
/// Entities go by name, so that one added or moved elsewhere in the file changes nothing.
struct Fingerprints {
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

    func of(_ feed: Feed) -> UInt64 {
        let (request, mapping, paging) = (feed.request, feed.mapping, feed.pagination)
        let maps = mapping.maps.map { Term.of(String(entities[$0.entity]), $0.attributes, $0.relationships) }
        let forEach = feed.forEach.map { forEach in
            let columns = model.columns(of: forEach.entity)
            return Term.of(
                model.entities[forEach.entity].name,
                forEach.conditions.map { Term.of(columns[$0.column].name, $0.values, $0.isNegated) })
        }
        // Stores keep the digest, and another spelling of these terms would have every feed fetched anew.
        let encoding = mapping.encoding == .utf8 ? Term.text("utf-8") : (mapping.encoding == .latin1).term
        return Term.of(
            request.location, request.method, request.headers, request.query, request.body, request.authentication,
            request.tls.certificate, request.emptyOn.sorted(), paging.style, paging.hasMore, paging.total,
            paging.endsOnRepeat,
            paging.rebases, feed.incremental?.cursor, feed.incremental?.parameter, forEach, mapping.loads, maps,
            mapping.format?.rawValue, encoding, mapping.error, mapping.nullIsEmpty, mapping.deleted,
            feed.policy.prunes,
            feed.policy.keepsMissing, feed.policy.onReject.rawValue
        ).digest
    }
}

/// A tree of bytes, whose encoding tells any two trees apart.
private enum Term: Hashed {
    case bytes([UInt8])
    case list([Term])

    static func text(_ text: String) -> Term { .bytes(Array(text.utf8)) }

    static func of(_ parts: any Hashed...) -> Term { .list(parts.map(\.term)) }

    var term: Term { self }

    var digest: UInt64 {
        var buffer = ByteBuffer()
        write(to: &buffer)
        return Digest.of(buffer.slice)
    }

    private func write(to buffer: inout ByteBuffer) {
        switch self {
        case .bytes(let bytes):
            buffer.appendCount(bytes.count * 2)
            buffer.append(bytes)
        case .list(let terms):
            buffer.appendCount(terms.count * 2 + 1)
            for term in terms { term.write(to: &buffer) }
        }
    }
}

private protocol Hashed {
    var term: Term { get }
}

extension String: Hashed { fileprivate var term: Term { .text(self) } }
extension Int: Hashed { fileprivate var term: Term { .text(String(self)) } }
extension Bool: Hashed { fileprivate var term: Term { .text(self ? "1" : "") } }
extension Array: Hashed where Element: Hashed { fileprivate var term: Term { .list(map(\.term)) } }
extension Optional: Hashed where Wrapped: Hashed { fileprivate var term: Term { .list(map { [$0.term] } ?? []) } }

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
    fileprivate var term: Term {
        switch self {
        case .null: .of()
        case .integer(let number): .of("integer", String(number))
        case .real(let number): .of("real", String(number.bitPattern))
        case .text(let bytes): .bytes(bytes)
        }
    }
}

extension JSONLiteral: Hashed {
    fileprivate var term: Term {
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

extension Path: Hashed {
    fileprivate var term: Term { .text(description) }
}

extension Load: Hashed {
    fileprivate var term: Term {
        .of(map, records, isColumns, conditions.map { Term.of($0.path, $0.values, $0.isNegated) })
    }
}

extension FieldMap: Hashed {
    fileprivate var term: Term {
        let origin: Term =
            switch source {
            case .path(let path): path.term
            case .constant(let value): .of(value)
            }
        let format: Term =
            switch reading.timeFormat {
            case nil: .of()
            case .epochSeconds: .of("s")
            case .epochMilliseconds: .of("ms")
            case .epochMicroseconds: .of("us")
            case .pattern(let pattern): .text(pattern)
            }
        return .of(
            origin, format, reading.zone?.name, reading.nulls, reading.trims, reading.thousands, reading.decimal, split,
            nested, hasOwnMap, by, creates)
    }
}

extension RequestOptions.Location: Hashed {
    fileprivate var term: Term {
        switch self {
        case .http(let text), .file(let text): .text(text)
        }
    }
}

extension Setting: Hashed { fileprivate var term: Term { .of(name, content) } }

extension Setting.Content: Hashed {
    fileprivate var term: Term {
        switch self {
        case .plain(let text): .text(text)
        case .secret(let secret): secret.term
        }
    }
}

extension Secret: Hashed {
    fileprivate var term: Term {
        switch self {
        case .environment(let name): .of("env", name)
        case .file(let path): .of("file", path)
        case .credential(let name): .of("credential", name)
        }
    }
}

extension Authentication: Hashed {
    fileprivate var term: Term {
        switch self {
        case .bearer(let token): .of(token)
        case .basic(let user, let password): .of(user, password)
        case .oauth2(let url, let id, let secret, let scope): .of(url, id, secret, scope)
        }
    }
}

extension Parameter: Hashed {
    fileprivate var term: Term {
        switch self {
        case .query(let name): name.term
        case .body(let names): names.term
        }
    }
}

extension Pagination.Style: Hashed {
    fileprivate var term: Term {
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
