import SyncdBytes
import SyncdModel

@testable import SyncdLocalStore

/// What each attribute of a generated entity is for.
enum Slot {
    static let id = 0
    static let optional = 1
    static let maybeRequired = 2
    static let unique = 3
    static let version = 4
    static let secondID = 5
    /// Those that records give.
    static let given = optional...version
}

/// A mapped record, as the mapper would spool it.
struct Record: CustomStringConvertible {
    enum Target {
        case reference(Int)
        /// A reference by the `unique` value that the server has for that row.
        case by(Int, value: Value)
        case nested(Record)
    }

    let key: Key
    /// The parent whose list it is in. A plain feed has only list 0.
    var list = 0
    var kind = Spool.RecordKind.record
    var attributes: [Int: Value] = [:]
    var links: [Int: [Target]] = [:]

    var description: String {
        let values = attributes.sorted { $0.key < $1.key }.map { "a\($0.key)=\($0.value.short)" }
        let lists = links.sorted { $0.key < $1.key }.map { index, targets in
            let names = targets.map { target in
                switch target {
                case .reference(let id): "\(id)"
                case .by(_, let value): "by:\(value.short)"
                case .nested(let record): record.description
                }
            }
            return "r\(index)=[\(names.joined(separator: " "))]"
        }
        return "{" + (["\(key)"] + (kind == .record ? values + lists : ["\(kind)"])).joined(separator: " ") + "}"
    }

    func write(to spool: Spool, model: Model, depth: Int = 0) throws {
        let entity = model.entities[key.entity]
        var body = ByteBuffer()
        for (index, value) in attributes.sorted(by: { $0.key < $1.key }) where kind == .record {
            body.beginField(index)
            body.appendValue(value)
        }
        for (index, targets) in links.sorted(by: { $0.key < $1.key }) where kind == .record {
            body.beginField(entity.attributes.count + index)
            for target in targets {
                switch target {
                case .reference(let id):
                    let other = Key(entity: entity.relationships[index].target, id: id)
                    model.values(of: other).encoded.withSlice { body.appendLink(.reference, target: $0) }
                case .by(_, let value):
                    ([UInt8(Slot.unique)] + [value].encoded).withSlice { body.appendLink(.unique, target: $0) }
                case .nested(let record):
                    try record.write(to: spool, model: model, depth: depth + 1)
                    model.values(of: record.key).encoded.withSlice { body.appendLink(.nested, target: $0) }
                }
            }
            body.endLinks()
        }
        try model.values(of: key).encoded.withSlice {
            try spool.append(kind, entity: key.entity, depth: depth, key: $0, body: body.slice, path: .empty)
        }
        body.removeAll()
    }
}
