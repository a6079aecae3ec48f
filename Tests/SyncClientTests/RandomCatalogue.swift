import Foundation
import SyncClient
import SyncdTestSupport

/// Random rows, both as a feed and as Swift values whose relationships are loaded to a depth.
struct RandomCatalogue {
    /// All in one normal form and without combining marks, so that Swift orders and searches them as their bytes.
    static let texts = [
        "", " ", "a", "A", "ab", "a b", "a+b", "a%b", "%", "_", "a_b", "*", "a*b", "\\", "a\\b", "\\%", "\"", "\"a\"",
        "'", "a,b", "(a)", "a.b:c", "a&b=c", "#?", "%41", "null", "é", "É", "日本", "😀", "a\nb", "a\0b",
    ]
    static let integers = [.min, -1, 0, 1, 2, 3, 9_007_199_254_740_993, .max]
    static let reals = [-1e300, -0.5, 0, 0.1 + 0.2, 0.3, 5, 1e-7, 1e16]
    static let days = ["0001-01-01", "1582-10-10", "1999-12-31", "2000-02-29", "9999-12-31"].compactMap(Day.init)
    /// Microseconds since 2001.
    static let dates = [-978_307_200_000_001, -1, 0, 1, 775_513_613_120_000, 775_513_613_120_001].map {
        Date(timeIntervalSinceReferenceDate: Double($0) / 1e6)
    }

    private(set) var studios: [Studio] = []
    private(set) var films: [Film] = []
    private(set) var characters: [Character] = []
    private(set) var reviews: [Review] = []
    /// By film, as indices of characters.
    private var casts: [[Int]] = []

    init(depth: Int, using random: inout SeededGenerator) {
        func maybe<Value>(_ values: some Collection<Value>) -> Value? {
            Int.random(in: 0..<4, using: &random) == 0 ? nil : values.randomElement(using: &random)
        }
        studios = (0..<8).map {
            Studio(id: $0, name: maybe(Self.texts), founded: maybe(Self.days), ownerID: maybe(0..<6))
        }
        characters = Self.texts.dropFirst(2).map { Character(name: $0, voice: maybe(Self.texts)) }
        characters.sort { $0.name < $1.name }
        for id in (10..<50).map({ "f\($0)" }) {
            films.append(
                Film(
                    id: id, title: maybe(Self.texts), year: maybe(Self.integers) ?? 2, score: maybe(Self.reals),
                    rating: maybe(Film.Rating.allCases), released: maybe(Self.dates), animated: maybe([true, false]),
                    extra: maybe([JSONValue.array([]), .integer(0)]), studioID: maybe(0..<7)))
            casts.append(Array(characters.indices.dropFirst(3).shuffled(using: &random).prefix(maybe(1...4) ?? 0)))
            reviews += (0..<(maybe(0...3) ?? 0)).map { Review(position: $0, stars: maybe(0...3), filmID: id) }
        }
        for _ in 0..<depth { deepen() }
    }

    /// Gives each row the relationships that lead to the rows as they were before.
    private mutating func deepen() {
        let old = self
        studios = old.studios.map { row in
            Studio(
                id: row.id, name: row.name, founded: row.founded, ownerID: row.ownerID,
                films: Related(old.films.filter { $0.studioID == row.id }),
                owner: Related(row.ownerID.map { old.studios[$0] }),
                subsidiaries: Related(old.studios.filter { $0.ownerID == row.id }))
        }
        films = zip(old.films, casts).map { row, cast in
            Film(
                id: row.id, title: row.title, year: row.year, score: row.score, rating: row.rating,
                released: row.released, animated: row.animated, extra: row.extra, studioID: row.studioID,
                studio: Related(row.studioID.map { old.studios[$0] }),
                characters: Related(cast.map { old.characters[$0] }),
                reviews: Related(old.reviews.filter { $0.filmID == row.id }))
        }
        characters = old.characters.enumerated().map { index, row in
            let films = zip(old.films, old.casts).filter { $1.contains(index) }.map(\.0)
            let studios = old.studios.filter { studio in films.contains { $0.studioID == studio.id } }
            return Character(name: row.name, voice: row.voice, films: Related(films), studios: Related(studios))
        }
        reviews = old.films.flatMap { film in
            old.reviews.filter { $0.filmID == film.id }.map {
                Review(position: $0.position, stars: $0.stars, filmID: film.id, film: Related(film))
            }
        }
    }

    /// For a catalogue of depth 0.
    func feed() throws -> String {
        let encoder = JSONEncoder()
        encoder.dateEncodingStrategy = .custom { date, encoder in
            try (Int((date.timeIntervalSinceReferenceDate * 1e6).rounded()) + 978_307_200_000_000).encode(to: encoder)
        }
        func text(_ value: some Encodable) throws -> String {
            String(decoding: try encoder.encode(value), as: UTF8.self)
        }
        func record(_ row: some Encodable, _ links: String) throws -> String { try text(row).dropLast() + ",\(links)}" }
        let lists = [
            "studios": try studios.map { try record($0, #""owner":\#(text($0.ownerID))"#) },
            "characters": try characters.map(text),
            "films": try zip(films, casts).map { film, cast in
                let names = try text(cast.map { characters[$0].name })
                return try record(film, #""studio":\#(text(film.studioID)),"characters":\#(names)"#)
            },
            "reviews": try reviews.map { try record($0, #""film":\#(text($0.filmID))"#) },
        ]
        return "{" + lists.map { "\"\($0)\":[\($1.joined(separator: ","))]" }.joined(separator: ",") + "}"
    }
}
