import SyncdLocalStore
import SyncdModel
import SyncdQueryServer

extension Command {
    static let why = Command(
        name: "why", summary: "Tell which feeds send a row, or why it is held, denied or gone",
        details: "Give one KEY for each column of the entity's key.",
        operands: [Operand("ENTITY", completion: .entity), Operand("KEY", .oneOrMore)], options: [.socket],
        examples: [Example("Find out why a film is missing", "syncd why film tt0114709")]
    ) { invocation in
        let (entity, key) = (invocation.operands[0], Array(invocation.operands.dropFirst()))
        switch try Reader(Destination(invocation), entity: entity) {
        case .local(let store):
            try Console.print(lines: store.explain(entity: entity, key: key))
        case .daemon(let daemon):
            let request = Request(route: ["_why"], parameters: [("entity", entity)] + key.map { ("key", $0) })
            try Console.print(lines: daemon.decode([String].self, from: request))
        }
        return .done
    }
}

extension StoreReader {
    func explain(entity name: String, key: [String]) throws -> [String] {
        try read { view in
            let model = try view.model()
            guard let entity = model.entityIndex(named: name) else {
                let nearest = nearestName(to: name, among: model.entities.map(\.name))
                throw RequestError(
                    .unknownEntity, "there is no entity named \(name)", hint: nearest.map { "Did you mean \($0)?" })
            }
            let columns = model.keyColumns(of: entity)
            guard key.count == columns.count else {
                throw RequestError(
                    .syntax, "the key of \(name) is \(Wording.count(columns.count, "value")), not \(key.count)",
                    hint: "Give \(columns.map(\.name).joined(separator: ", then ")).")
            }
            let values = try zip(columns, key).map { column, text in
                do throws(Failure) {
                    return try column.attribute.value(fromText: text)
                } catch {
                    throw RequestError(.syntax, "\(name).\(column.name): \(error.message)")
                }
            }
            return try view.explain(entity: entity, key: values, layout: Layout(model))
        }
    }
}
