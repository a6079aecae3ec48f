import SyncEngine
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel
import SyncdPosix
import SyncdQueryServer

/// What `POST /_delete/ENTITY` asks for.
package struct BatchDelete {
    package struct Outcome: Decodable {
        package let entities: [String: Counts]

        package var json: JSONLiteral { .members(["entities": .counts(entities)]) }
    }

    package static let route = "/_delete/"
    /// No field's name starts with an underscore.
    package static let everything = "_all"

    private let entity: String
    private let model: Model
    private let selection: RowSelection

    package init(_ request: Request, model: Model) throws(RequestError) {
        entity = String(request.path.dropFirst(Self.route.count))
        self.model = model
        let parameters = try request.parameters()
        selection = try RowSelection(
            entity: entity, parameters: parameters.filter { $0.name != Self.everything }, model: model)
        guard try parameters.isOn(Self.everything) || selection.isNarrowed else {
            throw RequestError(
                .syntax, "this would delete every \(entity)",
                hint: "Add a filter, or say --all (on the socket, \(Self.everything)=true).")
        }
    }

    package func run(on store: Store) throws -> Outcome {
        let entities = try store.delete(from: entity, now: WallClock.now) { connection, layout in
            guard layout.model == model else { throw Failure(.modelChanged, "the model has just changed; try again") }
            return try selection.rowids(on: connection, layout: layout)
        }
        return Outcome(entities: entities.filter { $0.value != Counts() })
    }
}
