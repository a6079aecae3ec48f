/// The characters that one place of a regular expression takes.
struct ScalarSet: Sendable {
    /// As in `[[:alpha:]]`.
    enum Class: String, Sendable {
        case alpha, digit, alnum, word, upper, lower, space, blank, punct, xdigit, cntrl, graph, print, ascii

        func contains(_ scalar: Unicode.Scalar) -> Bool {
            switch self {
            case .alpha: scalar.properties.isAlphabetic
            case .digit: ("0"..."9").contains(scalar)
            case .alnum: Class.digit.contains(scalar) || Class.alpha.contains(scalar)
            case .word: scalar == "_" || Class.alnum.contains(scalar)
            case .upper: scalar.properties.isUppercase
            case .lower: scalar.properties.isLowercase
            case .space: scalar.properties.isWhitespace
            case .blank: scalar == " " || scalar == "\t"
            case .punct: Class.graph.contains(scalar) && !Class.alnum.contains(scalar)
            case .xdigit: scalar.properties.isASCIIHexDigit
            case .cntrl: scalar.properties.generalCategory == .control
            case .graph: Class.print.contains(scalar) && !Class.space.contains(scalar)
            case .print: !Class.cntrl.contains(scalar)
            case .ascii: scalar.isASCII
            }
        }
    }

    enum Member: Sendable {
        case range(ClosedRange<Unicode.Scalar>)
        case named(Class, isNegated: Bool)
    }

    private let members: [Member]
    private let isNegated: Bool
    private let foldsCase: Bool
    /// A bit for each ASCII character.
    private var ascii: UInt128 = 0

    init(_ members: [Member], isNegated: Bool = false, foldsCase: Bool) {
        self.members = members
        self.isNegated = isNegated
        self.foldsCase = foldsCase
        for byte in 0..<UInt8(128) where search(for: Unicode.Scalar(byte)) { ascii |= 1 << byte }
    }

    func contains(_ scalar: Unicode.Scalar) -> Bool {
        scalar.isASCII ? ascii >> scalar.value & 1 == 1 : search(for: scalar)
    }

    private func search(for scalar: Unicode.Scalar) -> Bool {
        (lists(scalar) || foldsCase && (lists(scalar.folded) || lists(scalar.capital))) != isNegated
    }

    private func lists(_ scalar: Unicode.Scalar) -> Bool {
        members.contains { member in
            switch member {
            case .range(let range): range.contains(scalar)
            case .named(let named, let isNegated): named.contains(scalar) != isNegated
            }
        }
    }
}
