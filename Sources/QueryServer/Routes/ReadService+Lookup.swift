import SyncdBytes
import SyncdLocalStore

extension ReadService {
    /// `GET /ENTITY?KEY=eq.VALUE`, answered as `rows(of:_:)` would, without parsing or planning a query.
    /// Nil for any other request, and for a value that needs decoding or converting.
    func rowByKey(_ request: Request) throws -> Response? {
        guard request.headers.allSatisfy(\.leavesRowsAlone) else { return nil }
        return try request.target.withSlice { target in
            guard let lookup = KeyLookup(target) else { return nil }
            return try pool.read { snapshot in
                guard let (entity, key) = lookup.resolve(in: snapshot.schema) else { return nil }
                let tag = Freshness.tag(for: request, in: snapshot)
                return try Freshness(of: CollectionOfOne(entity), in: snapshot).response(to: request, tag: tag) {
                    try snapshot.withRow(of: entity, key: key) { rows in
                        let (sink, isFound) = (Sink { _ in }, try rows.next())
                        sink.put("[")
                        if isFound { try sink.putObject(rows) }
                        sink.put("]")
                        var headers: [Header] = []
                        headers.reserveCapacity(5)
                        headers.append(Header("Content-Type", Response.json))
                        headers.append(Header("Content-Range", isFound ? "0-0/*" : "*/*"))
                        return Response(headers: headers, body: .whole(sink.bytes.slice.array))
                    }
                }
            }
        }
    }
}

private struct KeyLookup {
    private let entity: ByteSlice
    private let column: ByteSlice
    private let value: ByteSlice

    init?(_ target: ByteSlice) {
        var (mark, equals) = (0, 0)
        for index in 0..<target.count {
            switch target[index] {
            case UInt8(ascii: "?") where mark == 0: mark = index
            case UInt8(ascii: "=") where mark > 0 && equals == 0: equals = index
            case UInt8(ascii: "&"), UInt8(ascii: "%"), UInt8(ascii: "+"), 0x80...: return nil
            default: break
            }
        }
        guard equals > 0, target.count > equals + 4, target[0] == UInt8(ascii: "/"),
            "eq.".withSlice({ $0 == target.part(equals + 1..<equals + 4) })
        else { return nil }
        entity = target.part(1..<mark)
        column = target.part(mark + 1..<equals)
        value = target.part(equals + 4..<target.count)
    }

    func resolve(in schema: QuerySchema) -> (entity: Int, key: ValueView)? {
        guard let index = schema.model.entities.firstIndex(where: { $0.name.withSlice { $0 == entity } }) else {
            return nil
        }
        let table = schema.tables[index]
        let key = table.columns[table.key[0]]
        guard table.key.count == 1, key.name.withSlice({ $0 == column }) else { return nil }
        guard !QueryParser.reservedNames.contains(key.name) else { return nil }
        switch key.type {
        case .text: return (index, .text(value))
        case .integer: return Int64(value.string).map { (index, .integer($0)) }
        default: return nil
        }
    }
}

extension Header {
    /// Whether a request with this header still asks for a plain JSON array of all its rows, as they are.
    fileprivate var leavesRowsAlone: Bool {
        if has(name: "Accept") { return value == "*/*" || value == "application/json" }
        if has(name: "Accept-Profile") { return value == "public" }
        return !has(name: "Prefer") && !has(name: "Range") && !has(name: "Cache-Control")
    }
}
