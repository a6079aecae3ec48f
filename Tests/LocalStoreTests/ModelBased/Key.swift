import SyncdModel

/// A row, by one number that stands for its whole key.
struct Key: Hashable, Comparable, CustomStringConvertible {
    let entity: Int
    let id: Int

    static func < (left: Key, right: Key) -> Bool { (left.entity, left.id) < (right.entity, right.id) }

    var description: String { "e\(entity)#\(id)" }
}

/// A key of one field is the number itself. One of two fields is its half and the remainder.
extension Model {
    func values(of key: Key) -> [Value] {
        parts(of: key).flatMap { field, id -> [Value] in
            guard case .relationship(let index) = field else { return [.integer(Int64(id))] }
            return values(of: Key(entity: entities[key.entity].relationships[index].target, id: id))
        }
    }

    func key(of entity: Int, values: [Value]) -> Key {
        var rest = values[...]
        func read(_ entity: Int) -> Int {
            entities[entity].key.reduce(0) { id, field in
                guard case .relationship(let index) = field else { return id * 2 + (rest.popFirst()?.number ?? -1) }
                return id * 2 + read(entities[entity].relationships[index].target)
            }
        }
        return Key(entity: entity, id: read(entity))
    }

    /// The row that a relationship leads to, if it is part of the key.
    func keyTarget(of key: Key, _ index: Int) -> Int? { parts(of: key).first { $0.0 == .relationship(index) }?.1 }

    private func parts(of key: Key) -> [(Field, Int)] {
        let fields = entities[key.entity].key
        return Array(zip(fields, fields.count == 1 ? [key.id] : [key.id / 2, key.id % 2]))
    }
}

extension Value {
    var number: Int? { if case .integer(let number) = self { Int(number) } else { nil } }
    var short: String { number.map { "\($0)" } ?? "\(self)" }
}
