extension Command {
    static let check = Command(
        name: "check", summary: "Validate the configuration",
        details: "It reports every error with its place, and touches neither the network nor the store.",
        examples: [Example("Check a file before the daemon reloads it", "syncd check -c /etc/syncd/syncd.yaml")]
    ) { invocation in
        let configuration = try invocation.loadConfiguration()
        for warning in configuration.warnings { Console.warn(warning) }
        let entities = Wording.count(configuration.model.entities.count, "entity", plural: "entities")
        let feeds = Wording.count(configuration.feeds.count, "feed")
        try Console.print(lines: ["\(configuration.path) is valid: \(entities), \(feeds)"])
        return .done
    }
}
