import Foundation
import SyncdBytes
import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel
import SyncdPosix

@testable import SyncEngine

private let directory = Result { try FileSystem.makeUniqueDirectory(prefix: NSTemporaryDirectory() + "/syncd-fuzz-") }

/// The input is some damage, and after each `|` a page: a byte for its part, one for its number, and its note.
/// The damage is two bytes for its place, and what to write there. With nothing to write, the file is cut there.
func fuzzResume(_ input: [UInt8]) throws {
    let store = try directory.get() + "/cache.db"
    func open() -> ResumeFile { ResumeFile(store: store, feed: "a", subject: 1, now: 5, lifetime: .seconds(1)) }
    func contents(of file: ResumeFile) throws -> [[[UInt8]]] {
        try (0..<2).map { part in
            try file.pages(of: part).map {
                try $0.note + file.records.bytes(at: $0.range.lowerBound, upTo: $0.range.count)
            }
        }
    }
    let pieces = input.split(separator: UInt8(ascii: "|")).filter { $0.count >= 2 }.map(Array.init)
    guard pieces.count > 1 else { return }
    let file = open()
    defer { file.remove() }
    var expected: [[[UInt8]]] = [[], []]
    for page in pieces.dropFirst().prefix(8) {
        let (part, note) = (Int(page[0] % 2), Array(page[2...]))
        let before = min(Int(page[1] % 4), expected[part].count)
        try file.append(
            part: UInt64(part), number: before + 1, note: note, records: 0..<page.count, of: ArraySource(page))
        expected[part].replaceSubrange(before..., with: [note + page])
        checkNote(note)
    }
    if input.count.isMultiple(of: 2), !expected[1].isEmpty {
        try file.keep(only: [1])
        expected[0] = []
    }
    check(try contents(of: open()) == expected, "other pages come back")

    guard let raw = file.records as? File else { return check(false, "there is no file") }
    let (damage, place) = (Array(pieces[0][2...]), (Int(pieces[0][0]) << 8 | Int(pieces[0][1])))
    let offset = 1 + place % (try raw.status().st_size - 1)
    if damage.isEmpty { ftruncate(raw.descriptor, offset) }
    try damage.withSlice { try raw.write($0, at: offset) }
    let damaged = open()
    check(try contents(of: damaged) == (damaged.warning == nil ? expected : [[], []]), "damage goes unnoticed")
}

private func checkNote(_ bytes: [UInt8]) {
    guard var feed = try? sampleConfiguration.get().feeds[0], let url = HTTPURL("http://a/") else { return }
    let path = Path(member: "n")
    for style: Pagination.Style in [.link, .nextURL(path), .cursor(.header("N"), .unnamed)] {
        feed.pagination.style = style
        guard let note = PageNote(decoding: bytes, pagination: feed.pagination, url: url) else { continue }
        let again = note.encoded(for: feed, redactor: Redactor())
            .flatMap { PageNote(decoding: $0, pagination: feed.pagination, url: url) }
        check(again?.answer.summary.received == note.answer.summary.received, "a note does not read back")
    }
}

/// The input is the file. It must be refused and left alone, or else keep its tokens beside a new one.
func fuzzTokens(_ input: [UInt8]) throws {
    let url = URL(fileURLWithPath: try directory.get() + "/cache.db.tokens")
    func spend() throws -> String {
        try TokenFile(path: url.path).spend("first", cancellation: Cancellation()) { token, save in
            try save(token + String(decoding: input, as: UTF8.self))
            return token
        }
    }
    try Data(input).write(to: url)
    guard let spent = try? spend() else {
        return check(try Array(Data(contentsOf: url)) == input, "a damaged file is written over")
    }
    check(try spend() == spent + String(decoding: input, as: UTF8.self), "the replacement is lost")
    guard case .object(let members)? = try? JSONLiteral(parsing: input) else { return }
    let saved = try JSONLiteral(parsing: Array(Data(contentsOf: url)))
    for member in members where member.value.scalarText != nil {
        check(saved[member.name] != nil, "the token of \(member.name) is lost")
    }
}
