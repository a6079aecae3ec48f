/// Turns the names in a model into distinct Swift identifiers.
enum SwiftNames {
    /// Types that the generated code, `#Predicate` or nearly any program needs, and names that Swift keeps for itself.
    static let reservedTypes: Set = words(
        """
        Any AnyObject Protocol Self Type Swift Foundation FoundationEssentials SyncClient Array Bool CaseIterable Codable
        CodingKey CodingKeys Data Date Decodable Decoder Dictionary Double Duration Encodable Encoder Equatable Error
        Hashable Hasher Int KeyPath Never Optional Predicate PredicateExpressions Sendable Set String Task Void AllCases
        RawValue Cache CacheError CachedModel Day FeedProblem FeedStatus FetchDescriptor JSONValue LiveResults Prefetch
        RefreshReport Related RelatedModel RelatedValue Schema Sort
        """)

    /// Members that backticks do not save.
    static let reservedProperties: Set = words("self init hashValue rawValue")

    /// `rating == .none` would test for nil.
    static let reservedCases: Set = reservedProperties.union(words("allCases none some"))

    private static let keywords: Set = words(
        """
        as associatedtype await break case catch class continue default defer deinit do else enum extension fallthrough
        false fileprivate for func guard if import in inout internal is let nil operator precedencegroup private
        protocol public repeat rethrows return static struct subscript super switch throw throws true try typealias var
        where while
        """)

    /// `PG-13` gives `pg13`, `first_name` gives `firstName`, and `HTMLPage_url` gives `htmlPageURL`.
    static func lowerCamelCase(_ name: String) -> String {
        let parts = parts(of: name)
        guard let first = parts.first else { return "value" }
        let rest = parts.dropFirst().map {
            ["id", "url"].contains($0.lowercased()) ? $0.uppercased() : capitalized($0)
        }
        let isNumber = first.unicodeScalars.first.map(isDigit) == true
        return (isNumber ? "_" : "") + first.lowercased() + rest.joined()
    }

    static func upperCamelCase(_ name: String) -> String { parts(of: name).map(capitalized).joined() }

    /// One identifier for each name. A name that is already spelled in `style` keeps it, so that adding `first_name`
    /// beside `firstName` changes no code. A reserved one gets `suffix`, and other clashes get a number.
    static func distinct(
        _ names: [String], style: (String) -> String, reserved: Set<String>, suffix: String
    ) -> [String] {
        let wanted = names.map(style).map { reserved.contains($0) ? $0 + suffix : $0 }
        let asked = Set(wanted)
        var result = wanted
        var taken = reserved
        var nextNumber: [String: Int] = [:]
        let exact = names.indices.filter { names[$0] == wanted[$0] }
        for index in exact + names.indices.filter({ names[$0] != wanted[$0] }) {
            let base = wanted[index]
            while taken.contains(result[index]) || (result[index] != base && asked.contains(result[index])) {
                nextNumber[base, default: 1] += 1
                result[index] = "\(base)_\(nextNumber[base, default: 1])"
            }
            taken.insert(result[index])
        }
        return result
    }

    static func escaped(_ identifier: String) -> String {
        keywords.contains(identifier) ? "`\(identifier)`" : identifier
    }

    static func literal(_ text: String) -> String {
        let pieces = text.unicodeScalars.map { scalar in
            isLetter(scalar) || scalar == "'" ? String(scalar) : scalar.escaped(asASCII: true)
        }
        return "\"\(pieces.joined())\""
    }

    /// Cuts at all but letters and digits, and where the case changes.
    private static func parts(of name: String) -> [String] {
        name.unicodeScalars.split { !isLetter($0) && !isDigit($0) }.map(Array.init).flatMap { run in
            var parts = [""]
            for (index, scalar) in run.enumerated() {
                if index > 0, scalar.properties.isUppercase {
                    let startsWord = index + 1 < run.count && run[index + 1].properties.isLowercase
                    if run[index - 1].properties.isLowercase || startsWord { parts.append("") }
                }
                parts[parts.count - 1].unicodeScalars.append(scalar)
            }
            return parts
        }
    }

    private static func capitalized(_ word: String) -> String {
        word.prefix(1).uppercased() + word.dropFirst().lowercased()
    }

    private static func isDigit(_ scalar: Unicode.Scalar) -> Bool { ("0"..."9").contains(scalar) }

    private static func isLetter(_ scalar: Unicode.Scalar) -> Bool {
        [.lowercaseLetter, .uppercaseLetter, .otherLetter].contains(scalar.properties.generalCategory)
    }

    private static func words(_ text: String) -> Set<String> {
        Set(text.split(whereSeparator: \.isWhitespace).map(String.init))
    }
}
