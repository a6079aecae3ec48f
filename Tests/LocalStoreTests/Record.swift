import Bytes
import LocalStore
import Model
import TestSupport

/// A row of an entity whose key is one integer, its first attribute.
struct Key: Hashable, Comparable, CustomStringConvertible {
    let entity: Int
    let id: Int

    static func < (left: Key, right: Key) -> Bool { (left.entity, left.id) < (right.entity, right.id) }

    var description: String { "e\(entity)#\(id)" }
}

/// A mapped record, as the mapper would spool it.
struct Record: CustomStringConvertible {
    enum Target {
        case reference(Int)
        case nested(Record)
    }

    let key: Key
    var kind = Spool.RecordKind.record
    var attributes: [Int: Value] = [:]
    var links: [Int: [Target]] = [:]

    var description: String {
        let values = attributes.sorted { $0.key < $1.key }.map { "a\($0.key)=\($0.value.short)" }
        let lists = links.sorted { $0.key < $1.key }.map { index, targets in
            let names = targets.map { target in
                switch target {
                case .reference(let id): "\(id)"
                case .nested(let record): record.description
                }
            }
            return "r\(index)=[\(names.joined(separator: " "))]"
        }
        return "{" + (["\(key)"] + (kind == .record ? values + lists : ["\(kind)"])).joined(separator: " ") + "}"
    }

    func write(to spool: Spool, model: Model, depth: Int = 0) throws {
        var body = ByteBuffer()
        var key = ByteBuffer()
        for (index, value) in attributes.sorted(by: { $0.key < $1.key }) where kind == .record {
            body.beginField(index)
            body.appendValue(value)
        }
        for (index, targets) in links.sorted(by: { $0.key < $1.key }) where kind == .record {
            body.beginField(model.entities[self.key.entity].attributes.count + index)
            for target in targets {
                key.removeAll()
                switch target {
                case .reference(let id):
                    key.appendValue(Value.integer(Int64(id)))
                    body.appendLink(.reference, target: key.slice)
                case .nested(let record):
                    try record.write(to: spool, model: model, depth: depth + 1)
                    key.appendValue(Value.integer(Int64(record.key.id)))
                    body.appendLink(.nested, target: key.slice)
                }
            }
            body.endLinks()
        }
        key.removeAll()
        key.appendValue(Value.integer(Int64(self.key.id)))
        try spool.append(kind, entity: self.key.entity, depth: depth, key: key.slice, body: body.slice, path: .empty)
        key.removeAll()
        body.removeAll()
    }
}

extension Value {
    var short: String { if case .integer(let number) = self { "\(number)" } else { "\(self)" } }
}

extension Store {
    @discardableResult
    func refresh(
        _ feed: String, _ records: [Record], model: Model, coverage: Part.Coverage = .complete, now: Int64 = 1
    ) throws -> MergeResult {
        let spool = Spool(directory: "/tmp")
        spool.beginPage()
        for record in records { try record.write(to: spool, model: model) }
        spool.endPart(Part(coverage: coverage))
        return try merge(spool, basis: basis(for: feed), now: now)
    }
}
