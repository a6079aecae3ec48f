import FoundationEssentials
import SyncContainer

let container = try ModelContainer(configuration: "syncd.yaml")
try await container.refresh()
let schedule = Task { await container.run() }

let recent = FetchDescriptor<Film>(predicate: #Predicate { $0.year >= 2000 }, sortBy: [Sort(\.year)])
for film in try await container.fetch(recent) {
    print(film.title, "by", film.studio?.name ?? "nobody", "with", film.characters.map(\.name))
}

schedule.cancel()
await container.close()
