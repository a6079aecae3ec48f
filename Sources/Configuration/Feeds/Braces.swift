import SyncdModel

/// What stands between two braces, if it has the shape of a placeholder: `+`, `$word`, `.name`, `-30d`, `:format`.
struct Braces {
    let written: String
    let keepsSlashes: Bool
    /// Nil for the short form.
    private(set) var word: String?
    /// With the dots inside it.
    private(set) var name = ""
    /// With its sign.
    private(set) var offset: String?
    private(set) var format: String?

    init?(_ inside: ArraySlice<UInt8>) {
        var rest = inside
        func take(_ mark: Unicode.Scalar) -> Bool { rest.first == UInt8(ascii: mark) && rest.popFirst() != nil }
        func run(of isPart: (UInt8) -> Bool) -> String {
            let part = rest.prefix(while: isPart)
            rest = rest.dropFirst(part.count)
            return String(decoding: part, as: UTF8.self)
        }
        written = "{\(String(decoding: inside, as: UTF8.self))}"
        keepsSlashes = take("+")
        if take("$") {
            let word = run(of: \.isNameCharacter)
            if take(".") {
                name = run {
                    $0.isNameCharacter || $0 == UInt8(ascii: ".") || $0 == UInt8(ascii: "-") && word == "secret"
                }
            }
            if rest.first == UInt8(ascii: "-") || rest.first == UInt8(ascii: "+") {
                offset = run { $0 != UInt8(ascii: ":") }
            }
            self.word = word
        } else {
            name = run { $0.isNameCharacter || "$.-".utf8.contains($0) }
            guard name.utf8.first?.isASCIIDigit == false else { return nil }
        }
        if take(":") {
            // `{$or: […]}` and `{$to:"a"}` are in someone else's language.
            guard rest.first.map({ " \"'[".utf8.contains($0) }) != true else { return nil }
            format = run { _ in true }
        }
        guard rest.isEmpty, word != "" else { return nil }
    }

    /// Whether its format, if it has one, could be meant for a time.
    var hasPlausibleFormat: Bool { format.map { $0.contains("%") || $0.hasPrefix("epoch") } ?? true }
}
