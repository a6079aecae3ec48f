import SyncdModel

/// Hands out valid names that differ by more than case.
struct NamePool {
    private static let lengthLimit = 60

    private var taken: Set<String> = []

    /// Also claims the names that come with it, such as a to-one's columns.
    mutating func claim(_ wishes: [String], along others: (String) -> [String] = { _ in [] }) -> String {
        let names = wishes.map(Self.valid)
        var number = 1
        while true {
            for name in number == 1 ? names : ["\(names[0])_\(number)"] {
                let all = ([name] + others(name)).map { $0.lowercased() }
                guard taken.isDisjoint(with: all) else { continue }
                taken.formUnion(all)
                return name
            }
            number += 1
        }
    }

    /// False if it is taken already.
    mutating func reserve(_ name: String) -> Bool { taken.insert(name.lowercased()).inserted }

    /// The text itself if it can be a name, and otherwise the nearest that can.
    static func valid(_ text: String) -> String {
        let parts = text.utf8.split { !$0.isNameCharacter }
        let joined = parts.map { String(decoding: $0, as: UTF8.self) }.joined(separator: "_")
        let name = String(joined.drop { $0 == "_" }.prefix(lengthLimit))
        let isReserved = name.lowercased() == "rowid" || (name.lowercased() + "_").hasPrefix("sqlite_")
        return name.isEmpty ? "field" : name.first?.isLetter == true && !isReserved ? name : "field_" + name
    }
}

extension String {
    /// Keeps `+1` and `-1` apart.
    var withSignSpelled: String {
        guard Int(self) != nil, let word = ["+": "plus_", "-": "minus_"][prefix(1)] else { return self }
        return word + dropFirst()
    }

    /// In lower case and without punctuation, so that `next_url` and `nextURL` are one.
    var folded: String { lowercased().filter { $0.isLetter || $0.isNumber } }

    /// The words of `created_at`, `createdAt` or `cveID`, in lower case.
    var nameWords: [String] {
        var words = [""]
        for (previous, character) in zip(" " + self, self) {
            if !character.isLetter || (character.isUppercase && previous.isLowercase) { words.append("") }
            if character.isLetter { words[words.count - 1] += character.lowercased() }
        }
        return words.filter { !$0.isEmpty }
    }
}
