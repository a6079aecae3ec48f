import SyncdBytes
import SyncdSQLite

/// Takes the accents off Greek and Cyrillic letters for full-text search. FTS5 does that only for Latin ones, and a
/// tokenizer of our own would close the index to other programs.
///
/// A row leaves the index by naming the words that it came with, so a change here needs every index made anew.
enum Accents {
    /// The SQL function that the index's triggers call. Only the writer needs it.
    static let function = "_syncd_unaccented"

    /// Each is a small letter, and then those that Unicode composes of it or its capital.
    private static let families = [
        "αΆάἀἁἂἃἄἅἆἇἈἉἊἋἌἍἎἏὰ\u{1f71}ᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾰᾱᾲᾳ", "αᾴᾶᾷᾸᾹᾺ\u{1fbb}ᾼ", "εΈέἐἑἒἓἔἕἘἙἚἛἜἝὲ\u{1f73}Ὲ\u{1fc9}",
        "ηΉήἠἡἢἣἤἥἦἧἨἩἪἫἬἭἮἯὴ\u{1f75}ᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟῂῃῄῆ", "ηῇῊ\u{1fcb}ῌ",
        "ιΊΐΪίϊἰἱἲἳἴἵἶἷἸἹἺἻἼἽἾἿὶ\u{1f77}ῐῑῒ\u{1fd3}ῖῗῘῙῚ\u{1fdb}", "οΌόὀὁὂὃὄὅὈὉὊὋὌὍὸ\u{1f79}Ὸ\u{1ff9}", "ρῤῥῬ",
        "υΎΫΰϋύὐὑὒὓὔὕὖὗὙὛὝὟὺ\u{1f7b}ῠῡῢ\u{1fe3}ῦῧῨῩῪ\u{1feb}", "ωΏώὠὡὢὣὤὥὦὧὨὩὪὫὬὭὮὯὼ\u{1f7d}ᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯῲῳῴῶ",
        "ωῷῺ\u{1ffb}ῼ", "ϒϓϔ", "аӐӑӒӓ", "гЃѓ", "еЀЁѐёӖӗ", "жӁӂӜӝ", "зӞӟ", "иЍЙйѝӢӣӤӥ", "кЌќ", "оӦӧ", "уЎўӮӯӰӱӲӳ", "чӴӵ",
        "ыӸӹ", "эӬӭ", "іЇї", "ѵѶѷ", "әӚӛ", "өӪӫ",
    ]

    private static let bases: [Unicode.Scalar: Unicode.Scalar] = families.reduce(into: [:]) { bases, family in
        for letter in family.unicodeScalars.dropFirst() { bases[letter] = family.unicodeScalars.first }
    }

    static func define(on connection: Connection) throws {
        try connection.define(function, arguments: 1, isPure: true) { call in
            guard case .text(let text) = call[0], let plain = removed(from: text) else { return call.give(call[0]) }
            plain.withSlice { call.give(.text($0)) }
        }
    }

    /// Nil where there is nothing to take off.
    static func removed(from text: ByteSlice) -> String? {
        guard text.unsafeBytes.contains(where: { (0xcd...0xd3).contains($0) || $0 == 0xe1 }) else { return nil }
        var plain = String.UnicodeScalarView()
        var isAfterLetter = false
        for scalar in text.string.unicodeScalars {
            if isAfterLetter, (0x300...0x36f).contains(scalar.value) { continue }
            isAfterLetter = (0x370...0x4ff).contains(scalar.value) || (0x1f00...0x1fff).contains(scalar.value)
            plain.append(isAfterLetter ? bases[scalar] ?? scalar : scalar)
        }
        return plain.elementsEqual(text.string.unicodeScalars) ? nil : String(plain)
    }
}
