import SyncdModel
import SyncdPosix
import SyncdQueryServer

extension Command {
    static let schema = Command(
        name: "schema", summary: "Show the model, with its inverses resolved",
        options: [.format(["text", "mermaid", "json", "swift"], help: "By default text"), .socket],
        examples: [
            Example("List the entities and their fields", "syncd schema"),
            Example("Draw the model in Markdown", "syncd schema --format mermaid"),
            Example("Generate the types for the Swift client", "syncd schema --format swift > Models.swift"),
        ]
    ) { invocation in
        let model =
            switch try Destination(invocation) {
            case .configuration(let configuration): configuration.model
            case .socket(let daemon): try daemon.decode(Model.self, from: Request(route: ["_model"]))
            }
        switch invocation.value(of: "format") {
        case "json": try Console.print(json: schemaJSON(of: model))
        case "swift": try StandardStream.output.write(SwiftModels(model).source)
        case "mermaid": try Console.print(lines: ModelDrawing(model).mermaid)
        default: try Console.print(lines: ModelDrawing(model).text)
        }
        return .done
    }
}
