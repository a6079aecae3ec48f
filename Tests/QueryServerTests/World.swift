import SyncdJSONStream
import SyncdTestSupport

/// Random rows in memory, and their relationships worked out in the plainest way.
struct World {
    struct Relationship {
        let name: String
        let target: Int
        let isToMany: Bool
    }

    /// The columns that random queries use, keys first.
    static let columns = [
        ["id", "name"], ["id", "year", "title"], ["name", "age"], ["film_id", "number", "minutes"],
    ]
    static let relationships = Library.model.entities.map { entity in
        entity.relationships.map { Relationship(name: $0.name, target: $0.target, isToMany: $0.isToMany) }
    }

    /// By entity, in key order.
    private(set) var records: [[Record]] = [[], [], [], []]

    init(dice: inout SeededGenerator) {
        func number(below end: Int) -> Int { Int.random(in: 0..<end, using: &dice) }
        func values(_ entity: Int, key: JSONLiteral) -> [String: JSONLiteral] {
            let names = Self.columns[entity].filter { $0 != "film_id" }
            var values = [names[0]: key]
            for name in names.dropFirst() where number(below: 5) > 0 {
                values[name] = Self.value(number(below: 8), of: name)
            }
            return values
        }
        func link(_ column: String, below end: Int) -> [JSONLiteral] {
            number(below: 5) == 0 ? [] : [Self.value(number(below: end), of: column)]
        }
        for id in 0..<6 { records[0].append(Record(entity: 0, values: values(0, key: Self.value(id, of: "id")))) }
        for id in 0..<20 { records[2].append(Record(entity: 2, values: values(2, key: Self.value(id, of: "name")))) }
        for id in 0..<70 {
            // Some links name rows that are not there.
            let cast = (0..<22).shuffled(using: &dice).prefix(number(below: 4)).map { Self.value($0, of: "name") }
            let key = Self.value(id, of: "id")
            records[1].append(
                Record(
                    entity: 1, values: values(1, key: key), links: ["studio": link("id", below: 7), "characters": cast])
            )
            for index in 0..<number(below: 2) * 2 {
                let links = ["film": [key], "hero": link("name", below: 22), "villain": link("name", below: 22)]
                records[3].append(
                    Record(entity: 3, values: values(3, key: Self.value(index, of: "number")), links: links))
            }
        }
    }

    /// Values sort as their numbers do.
    static func value(_ number: Int, of column: String) -> JSONLiteral {
        column == "name" || column == "title" ? .string("n\(100 + number)") : .number(String(number))
    }

    /// The number behind a row's value.
    func rank(_ column: String, entity: Int, row: Int) -> Int? {
        let record = records[entity][row]
        return (column == "film_id" ? record.links["film"]?.first : record.values[column]).flatMap(Self.rank)
    }

    func related(_ name: String, entity: Int, row: Int) -> [Int] {
        let target = Self.relationships[entity].first { $0.name == name }?.target ?? 0
        switch name {
        case "cast", "maker":
            let (first, second) = name == "cast" ? ("films", "characters") : ("film", "studio")
            let films = related(first, entity: entity, row: row)
            return Set(films.flatMap { related(second, entity: Library.film, row: $0) }).sorted()
        case "films", "scenes":
            let inverse = ["studio", "film", "characters"][entity]
            return records[target].indices.filter {
                records[target][$0].links[inverse]?.contains { Self.rank($0) == row } == true
            }
        default:
            return (records[entity][row].links[name] ?? []).compactMap(Self.rank).filter(
                records[target].indices.contains)
        }
    }

    private static func rank(_ value: JSONLiteral) -> Int? {
        guard let text = value.scalarText else { return nil }
        return text.hasPrefix("n") ? Int(text.dropFirst()).map { $0 - 100 } : Int(text)
    }
}
