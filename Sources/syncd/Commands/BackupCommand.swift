import SyncdLocalStore

extension Command {
    static let backup = Command(
        name: "backup", summary: "Copy one snapshot of the store to a new file",
        details: "It works while the daemon runs. To restore, stop the daemon and put the copy in the store's place.",
        operands: [Operand("FILE", completion: .file)],
        examples: [Example("Keep a copy for today", "syncd backup cache-$(date +%F).db")]
    ) { invocation in
        let store = try invocation.loadConfiguration().storePath
        guard !invocation.operands[0].isEmpty else { throw CommandError.usage("FILE is empty") }
        guard try StoreReader.open(store) != nil else {
            throw CommandError(.failed, "there is no store at \(store) yet", hint: "Run syncd refresh first.")
        }
        try Store.backup(from: store, to: invocation.operands[0])
        return .done
    }
}
