import SyncdConfiguration
import SyncdInference
import SyncdModel
import SyncdPosix

extension Command {
    static let initialize = Command(
        name: "init", summary: "Print a configuration inferred from a feed",
        details:
            "It fetches a page or two of JSON, CSV or XML, and finds the records, their key, types and relationships, "
            + "and the paging. "
            + "A guess that may be wrong has a comment that starts with \"Unsure\". A secret in a header or in the URL "
            + "is written as the name of an environment variable. Only --add reads or writes a configuration file.",
        operands: [Operand("URL|FILE", completion: .file)],
        options: [
            Option(name: "header", letter: "H", value: "'NAME: VALUE'", repeats: true, help: "Send this header too"),
            Option(name: "add", help: "Put the entities and the feed into the configuration, and print nothing"),
        ],
        examples: [
            Example("Start from a public feed", "syncd init https://example.com/items.json > syncd.yaml"),
            Example(
                "Start from one that needs a token",
                "syncd init https://example.com/items -H \"Authorization: Bearer $TOKEN\" > syncd.yaml"),
            Example("Add a second source", "syncd init https://example.com/stops.csv --add"),
        ]
    ) { invocation in
        let file =
            try invocation.has("add")
            ? ConfigurationFile(
                path: Configuration.locate(
                    explicit: invocation.value(of: "config"), environment: ThisProcess.environment)) : nil
        do {
            let inference = try Inference(
                source: invocation.operands[0], headers: invocation.values(of: "header"),
                spoolDirectory: Scratch.parent, environment: ThisProcess.environment,
                taken: file.map(Inference.TakenNames.init(in:)) ?? Inference.TakenNames())
            if let file {
                try file.add(entities: inference.entities, feeds: inference.feeds)
                let entities = inference.entities.names.joined(separator: ", ")
                Console.tell(
                    "syncd: added the feed \(inference.feedName), which fills \(entities), to \(file.configuration.path)"
                )
            } else {
                try StandardStream.output.write(inference.text)
            }
            for notice in inference.notices { Console.tell("syncd: \(notice)") }
            return .done
        } catch let failure as Failure where failure.code == .badSource {
            throw CommandError.usage(failure.message, hint: failure.hint)
        }
    }
}
