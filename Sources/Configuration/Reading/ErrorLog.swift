import SyncdModel

/// Gathers errors, so that one run reports them all.
final class ErrorLog {
    static let limit = 100

    /// Of the configuration's own file, as it was given.
    let path: String
    /// Whether a `<<` or an `include` failed, so that keys may be missing through no fault of their mapping.
    var isTreeIncomplete = false
    private var items: Set<ConfigurationErrors.Item> = []
    private var doubts: Set<ConfigurationErrors.Item> = []
    /// Counts repeats too: an anchored value is read once for each alias.
    private(set) var count = 0

    init(path: String = "") { self.path = path }

    func name(_ place: Place) -> String { place.name(under: path) }

    var isFull: Bool { items.count >= Self.limit || count >= Self.limit * 10 }

    /// Past the limit the message is not even made, since a search for the nearest name takes time.
    func report(_ message: @autoclosure () -> String, at place: Place) {
        if !isFull { items.insert(ConfigurationErrors.Item(place: place, message: message())) }
        count += 1
    }

    func warn(_ message: @autoclosure () -> String, at place: Place) {
        if doubts.count < Self.limit { doubts.insert(ConfigurationErrors.Item(place: place, message: message())) }
    }

    func warnings(path: String) -> [String] {
        let sorted = doubts.sorted { ($0.place ?? .start, $0.message) < ($1.place ?? .start, $1.message) }
        return ConfigurationErrors(path: path, items: sorted).lines
    }

    func errors(path: String) -> ConfigurationErrors {
        let sorted = items.sorted { ($0.place ?? .start, $0.message) < ($1.place ?? .start, $1.message) }
        let more = ConfigurationErrors.Item(place: nil, message: "there may be more errors than these")
        return ConfigurationErrors(path: path, items: sorted + (isFull ? [more] : []))
    }
}

/// Text from the file, for a message.
func cited(_ text: String) -> String {
    let start = text.unicodeScalars.prefix(64)
    return "`\(String(start))\(start.endIndex == text.endIndex ? "" : "…")`"
}

/// Looks at no more names than a model may have in one place.
func didYouMean(_ name: String, among candidates: some Sequence<String>) -> String? {
    nearestName(to: name, among: candidates.prefix(2000).sorted()).map { "Did you mean \(cited($0))?" }
}

/// The nearest of the names, or else the first few.
func advice(for name: String, among candidates: [String]) -> String {
    didYouMean(name, among: candidates) ?? (candidates.isEmpty ? "There is none" : "Use \(alternatives(candidates))")
}

func alternatives(_ names: [String]) -> String {
    let shown = names.prefix(12).map(cited)
    guard names.count > 1, let last = shown.last else { return shown.joined() }
    return names.count > shown.count
        ? shown.joined(separator: ", ") + " or another" : shown.dropLast().joined(separator: ", ") + " or " + last
}
