import SyncdLocalStore
import SyncdQueryServer

extension Command {
    static let migrate = Command(
        name: "migrate", summary: "Bring the store to the configuration's model",
        details: """
            Safe changes also apply by themselves, at the next refresh or reload. One that would lose data is \
            refused until --allow-loss. A running daemon reloads its configuration.
            """,
        options: [
            .dryRun("List the steps and the losses, and change nothing"),
            Option(name: "allow-loss", help: "Apply changes that lose data too"), .socket,
        ],
        examples: [
            Example("See what a changed model would cost", "syncd migrate --dry-run"),
            Example("Drop what the model no longer has", "syncd migrate --allow-loss"),
        ], canLoseData: true
    ) { invocation in
        let isDryRun = invocation.has("dry-run")
        let outcome = try migrate(
            at: Destination(invocation), allowLoss: invocation.has("allow-loss"), isDryRun: isDryRun)
        let lines = outcome.steps + outcome.losses.map { (isDryRun ? "would lose: " : "lost: ") + $0 }
        try Console.print(lines: lines.isEmpty ? ["The store already has this model."] : lines)
        if isDryRun {
            Console.tell("Dry run: nothing was changed." + (outcome.losses.isEmpty ? "" : " This needs --allow-loss."))
        }
        return .done
    }

    private static func migrate(at destination: Destination, allowLoss: Bool, isDryRun: Bool) throws -> MigrationOutcome
    {
        if isDryRun, let configuration = destination.configuration {
            try Scratch.removeOnSignal()
            return try Scratch.withCopy(of: configuration) { MigrationOutcome(try $0.adopt(allowLoss: true)) }
        }
        switch try Writer(destination) {
        case .local(let store):
            return try store.use { MigrationOutcome(try store.adopt(allowLoss: allowLoss)) }
        case .daemon(let daemon):
            let parameters = [
                ("allow_loss", allowLoss ? "true" : nil), ("dry_run", isDryRun ? "true" : nil),
                ("setup", destination.configuration?.digest),
            ]
            let request = Request(method: "POST", route: ["_migrate"], parameters: parameters)
            return try daemon.decode(MigrationOutcome.self, from: request)
        }
    }
}

struct MigrationOutcome: Codable {
    let steps: [String]
    let losses: [String]

    init(_ migration: Migration) { (steps, losses) = (migration.steps, migration.losses) }
}
