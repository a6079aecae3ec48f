/// The candidate that `name` is most likely a slip for, or nil if none is close.
package func nearestName(to name: String, among candidates: some Sequence<String>) -> String? {
    let wanted = Array(name.lowercased().utf8.prefix(128))
    var best: (name: String, distance: Int)?
    for candidate in candidates {
        let spelling = Array(candidate.lowercased().utf8.prefix(128))
        let distance = editDistance(wanted, spelling)
        let isPrefix = min(wanted.count, spelling.count) >= 3 && zip(wanted, spelling).allSatisfy(==)
        guard isPrefix || distance <= max(1, max(wanted.count, spelling.count) * 2 / 5) else { continue }
        if distance < best?.distance ?? .max { best = (candidate, distance) }
    }
    return best?.name
}

/// Counts insertions, deletions, replacements and swaps of neighbours.
private func editDistance(_ left: [UInt8], _ right: [UInt8]) -> Int {
    var twoBack: [Int] = []
    var previous = Array(0...right.count)
    for (row, letter) in left.enumerated() {
        var current = [row + 1]
        for (column, other) in right.enumerated() {
            var cost = min(previous[column] + (letter == other ? 0 : 1), previous[column + 1] + 1, current[column] + 1)
            if row > 0, column > 0, letter == right[column - 1], left[row - 1] == other {
                cost = min(cost, twoBack[column - 1] + 1)
            }
            current.append(cost)
        }
        (twoBack, previous) = (previous, current)
    }
    return previous[right.count]
}
