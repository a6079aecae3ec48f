import SyncEngine
import SyncdModel

extension Node {
    func secret(in directory: Directory) -> Secret? {
        if isMapping, entries("")?.first?.key.hasPrefix("$") == true {
            return refuse("YAML takes this for a mapping. Put quotes around a value that starts with `{$`")
        }
        let forms = "`{env: NAME}`, `{file: PATH}`, `{credential: NAME}` or `{command: […]}`"
        guard let section = Section<SecretKey>(self, "\(forms), so that the secret itself stays out of this file"),
            let (key, value) = section.onlyEntry(forms)
        else { return nil }
        switch key {
        case .file: return value.file(in: directory).map(Secret.file)
        case .command:
            guard value.isList, let program = value.items.first else {
                return value.expected(
                    "a program and its arguments as a list, as in `[gcloud, auth, print-access-token]`")
            }
            let arguments = value.items.dropFirst().compactMap { $0.scalar ?? $0.text() }
            guard !arguments.contains(where: { $0.utf8.contains(0) }) else {
                return value.expected("words without a NUL")
            }
            return program.line("the name of a program").map {
                .command([$0] + arguments, directory: directory.resolve("."))
            }
        case .env:
            guard let name = value.line("the name of a variable") else { return nil }
            let isName = name.utf8.allSatisfy { $0.isNameCharacter || "-.".utf8.contains($0) }
            return isName ? .environment(name) : value.expected("the name of a variable, without `$` and not its value")
        case .credential:
            guard let name = value.line("the name of a systemd credential") else { return nil }
            let isName = !name.utf8.contains(UInt8(ascii: "/")) && name != "." && name != ".."
            return isName ? .credential(name) : value.expected("the name of a systemd credential, not a path")
        }
    }
}

extension Section {
    /// For a mapping that takes exactly one of its keys.
    func onlyEntry(_ forms: String) -> (Key, Node)? {
        let entries = Key.allCases.compactMap { key in self[key].map { (key, $0) } }
        if entries.count == 1 { return entries.first }
        return strays.isEmpty ? node.expected(forms) : nil
    }
}
