import SyncdInference
import SyncdModel
import SyncdPosix

extension Command {
    static let initialize = Command(
        name: "init", summary: "Print a configuration inferred from a feed",
        details: "It fetches a page or two, and finds the records, their key, types and relationships, and the paging. "
            + "A guess that may be wrong has a comment that starts with \"Unsure\". A secret in a header or in the URL "
            + "is written as the name of an environment variable. It reads and writes no configuration file.",
        operands: [Operand("URL|FILE", completion: .file)],
        options: [
            Option(name: "header", letter: "H", value: "'NAME: VALUE'", repeats: true, help: "Send this header too")
        ],
        examples: [
            Example("Start from a public feed", "syncd init https://example.com/items.json > syncd.yaml"),
            Example(
                "Start from one that needs a token",
                "syncd init https://example.com/items -H \"Authorization: Bearer $TOKEN\" > syncd.yaml"),
        ]
    ) { invocation in
        do {
            let inference = try Inference(
                source: invocation.operands[0], headers: invocation.values(of: "header"),
                spoolDirectory: Scratch.parent, environment: ThisProcess.environment)
            try StandardStream.output.write(inference.text)
            for notice in inference.notices { Console.tell("syncd: \(notice)") }
            return .done
        } catch let failure as Failure where failure.code == .badSource {
            throw CommandError.usage(failure.message, hint: failure.hint)
        }
    }
}
