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
            let entity = try model.entity(requested: name)
            let values = try model.key(of: entity, requested: key)
            return try view.explain(entity: entity, key: values, layout: Layout(model))
        }
    }
}
