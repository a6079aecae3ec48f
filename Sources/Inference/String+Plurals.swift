extension String {
    /// The endings of plurals whose singular is certain, with how many letters to drop and what to add.
    private static let certainEndings: [(endings: [String], dropped: Int, added: String)] = [
        (["people"], 5, "erson"), (["children"], 3, ""), (["analyses"], 2, "is"), (["indices"], 4, "ex"),
        (["movies", "cookies", "calories", "caches"], 1, ""),
        (
            [
                "ities", "ories", "aries", "tries", "ueries", "veries", "leries", "rties", "nties", "ncies", "icies",
                "ogies", "egies", "panies", "milies", "plies", "bodies", "studies", "copies", "phies", "omies", "oxies",
            ], 3, "y"
        ),
        (
            [
                "asses", "esses", "oxes", "taxes", "ixes", "dexes", "tches", "branches", "unches", "rches", "oaches",
                "shes", "statuses", "aliases",
            ], 2, ""
        ),
        (
            [
                "eases", "cases", "hases", "abases", "onses", "censes", "penses", "urses", "ouses", "auses", "poses",
                "chives", "tives", "rives", "moves",
            ], 1, ""
        ),
    ]
    /// The endings that singulars have too, or that several singulars lead to.
    private static let doubtfulEndings = [
        "ss", "us", "is", "ies", "ses", "xes", "ches", "zzes", "ves", "oes", "ndices", "trices", "rtices", "news",
        "ias",
        "vas", "tlas", "aos", "lens", "sys", "ytics", "omics", "ysics",
    ]

    /// The word itself where its ending leaves doubt, since an odd name is worse than a plural.
    var singular: String {
        if let rule = Self.certainEndings.first(where: { $0.endings.contains(where: hasSuffix) }) {
            return dropLast(rule.dropped) + rule.added
        }
        let isWord = count > 3 && dropLast().contains { "aeiouy".contains($0) }
        return isWord && hasSuffix("s") && !Self.doubtfulEndings.contains(where: hasSuffix) ? String(dropLast()) : self
    }

    var plural: String {
        if let irregular = ["person": "people", "child": "children"][self] { return irregular }
        if hasSuffix("y"), dropLast().last.map("aeiou".contains) == false { return dropLast() + "ies" }
        if ["ss", "us", "x", "ch", "sh"].contains(where: hasSuffix) { return self + "es" }
        return hasSuffix("s") ? self : self + "s"
    }
}
