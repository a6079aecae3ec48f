extension Array where Element: Hashable {
    /// The first of each, in their order.
    package func withoutRepeats() -> Self {
        var seen: Set<Element> = []
        return filter { seen.insert($0).inserted }
    }
}
