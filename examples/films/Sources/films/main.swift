import Foundation
import Model
import SyncClient

func show(_ line: String) { FileHandle.standardOutput.write(Data((line + "\n").utf8)) }

let cache = Cache(socket: CommandLine.arguments.dropFirst().first ?? "syncd.sock")

var recent = FetchDescriptor<Film>(
    predicate: #Predicate { film in film.year >= 2000 && film.characters.contains { $0.name == "Woody" } },
    sortBy: [Sort(\.year, order: .reverse)])
recent.fetchLimit = 20

let ofPixar = FetchDescriptor<Character>(
    predicate: #Predicate { character in character.films.contains { $0.studio?.name == "Pixar" } })

do {
    // A daemon that has only just started may not have read its feed yet.
    let films = try await cache.fetch(recent, maximumAge: .seconds(60))
    let count = try await cache.fetchCount(recent)
    show("\(count) recent films with Woody")
    for film in films {
        let characters = try await cache.load(\.characters, of: film)
        show("  \(film.title) (\(film.year)): \(characters.map(\.name).joined(separator: ", "))")
    }
    show("Pixar's characters: \(try await cache.fetch(ofPixar).map(\.name).joined(separator: ", "))")

    // Edit studios.json while this runs. Ctrl-C ends it.
    for try await films in cache.observe(recent) {
        show("Now: \(films.map(\.title).joined(separator: ", "))")
    }
} catch {
    show("\(error)")
    exit(1)
}
