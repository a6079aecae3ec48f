import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdQueryServer
import SyncdRuntime

extension Command {
    static let delete = Command(
        name: "delete", summary: "Delete rows under the delete rules, all or nothing",
        details: """
            Each PARAM is a filter, as in query. The next refresh is a full one, and brings back what the server \
            still has.
            """,
        operands: [Operand("ENTITY", completion: .entity), Operand("PARAM", .any)],
        options: [Option(name: "all", help: "Allow deleting without a filter"), .json, .socket],
        examples: [Example("Delete old rows", "syncd delete quake time=lt.2025-01-01")], canLoseData: true
    ) { invocation in
        let rows = try RowAddress(invocation.operands)
        let request = Request(
            method: "POST", route: ["_delete", rows.entity],
            parameters: rows.parameters + [(BatchDelete.everything, invocation.has("all") ? "true" : nil)])
        let destination = try Destination(invocation)
        let deletion: BatchDelete.Outcome
        // A wrong filter is refused before a store is made or migrated for it.
        let local = Result { try destination.configuration.map { try BatchDelete(request, model: $0.model) } }
        if try destination.daemon() == nil { _ = try local.get() }
        switch try Writer(destination) {
        case .daemon(let daemon):
            deletion = try daemon.decode(BatchDelete.Outcome.self, from: request)
        case .local(let store):
            deletion = try store.use {
                try store.adopt()
                return try BatchDelete(request, model: store.configuration.model).run(on: store.mirror.store)
            }
        }
        if invocation.has("json") {
            try Console.print(json: deletion.json.bytes)
        } else {
            try Console.print(lines: deletion.lines)
        }
        return .done
    }
}

extension BatchDelete.Outcome {
    var lines: [String] { entities.isEmpty ? ["No row matches."] : Wording.changes(entities) }
}
