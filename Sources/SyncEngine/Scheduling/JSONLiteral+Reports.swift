import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

// Reports are written through these, because `Encodable` keeps neither the order of members nor their nulls.
extension JSONLiteral {
    /// The hint is part of the message, so that whoever shows the error shows what to do.
    package static func failure(_ failure: Failure?) -> JSONLiteral {
        failure.map { .members(["code": .string($0.code.rawValue), "message": .string($0.description)]) } ?? .null
    }

    package static func problem(_ problem: Problem) -> JSONLiteral {
        .members([
            "code": .string(problem.code), "path": .text(problem.path), "message": .string(problem.message),
            "entity": problem.entity.map(string), "key": problem.key,
        ])
    }

    package static func counts(_ entities: [String: Counts]) -> JSONLiteral {
        .object(
            entities.sorted { $0.key < $1.key }.map { name, counts in
                let value = members([
                    "inserted": integer(counts.inserted), "updated": integer(counts.updated),
                    "deleted": integer(counts.deleted),
                ])
                return Member(name: name, value: value)
            })
    }
}
