import SyncdBytes
import SyncdModel
import SyncdTestSupport
import Testing

@testable import SyncdLocalStore

struct PatternTests {
    private func matches(_ pattern: any TextTest, _ text: String) throws -> Bool {
        try text.withSlice { try pattern.matches($0) {} }
    }

    static let expressions: [(String, String, Bool)] = [
        ("", "", true), ("^$", "a", false), ("^a|b$", "cb", true), (#"^\d{2,3}$"#, "1234", false),
        ("^[а-я]+$", "привет", true), ("[]-]", "-", true), (#"[^\w\s]"#, "é_ 1", false), ("a{,", "a{,", true),
        ("^[[:upper:]][[:alpha:]]*$", "Élan", true), (#"\ycat\y"#, "concat", false), (#"\mcat\M"#, "a cat.", true),
        ("(?i)ÉΣ", "éς", true), ("^(?:a.c)+?$", "a\nca\0c", true), (#"\u00e9\."#, "é.", true),
        ("(a+)+$", String(repeating: "a", count: 5000) + "!", false),
    ]

    @Test(arguments: expressions) func matchesExpressions(pattern: String, text: String, expected: Bool) throws {
        #expect(try matches(RegularExpression(pattern, foldsCase: false), text) == expected)
    }

    @Test(arguments: ["(", ")", "[a", "[z-a]", "*", "a**", "a{3,2}", #"(a)\1"#, "(?=a)", "\\", "((){999}){999}"])
    func refusesExpressions(pattern: String) {
        #expect(throws: Failure.self) { try RegularExpression(pattern, foldsCase: false) }
    }

    @Test func anASCIIPatternFoldsAsAnyOtherDoes() throws {
        let folding = (0x80...0x1ffff).compactMap(Unicode.Scalar.init).filter { $0.folded.isASCII }
        #expect(folding.count == 4)
        for letter in folding {
            #expect(try matches(LikePattern("*\(letter.folded)x*", foldsCase: true), "é€ \(letter)X"))
            #expect(try !matches(LikePattern("*\(letter.folded)*", foldsCase: false), "é€ \(letter)"))
        }
    }

    @Test func agreesWithTheStandardLibrary() throws {
        var dice = SeededGenerator(seed: 7)
        func pick(_ options: String...) -> String { options[Int.random(in: options.indices, using: &dice)] }
        func expression(_ depth: Int) -> String {
            (0..<Int.random(in: 1...3, using: &dice)).map { _ in
                let isGroup = depth < 2 && Int.random(in: 0..<4, using: &dice) == 0
                let atom = isGroup ? "(\(expression(depth + 1))|\(expression(depth + 1)))" : pick("a", "é", ".", "[^a]")
                return atom + pick("", "", "*", "+", "?", "{2}", "{1,2}")
            }.joined()
        }
        for _ in 0..<100 {
            let pattern = pick("", "^") + expression(0) + pick("", "$")
            let like = (0..<4).map { _ in pick("a", "b", "é", "_", "%", "%", "") }.joined()
            let (ours, theirs) = (try RegularExpression(pattern, foldsCase: false), try Regex(pattern))
            let likeRegex = try Regex(like.replacing("_", with: ".").replacing("%", with: ".*"))
            for _ in 0..<6 {
                let text = (0..<5).map { _ in pick("a", "é", "b", "") }.joined()
                #expect(try matches(ours, text) == text.contains(theirs), "\(pattern) on \(text)")
                let isLike = try matches(LikePattern(like, foldsCase: true), text.uppercased())
                #expect(try isLike == (likeRegex.wholeMatch(in: text) != nil), "\(like) on \(text)")
            }
        }
    }
}
