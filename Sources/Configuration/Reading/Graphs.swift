/// Each vertex that can be reached from `starts`, these included, with the one before it on a shortest way.
func reachable(from starts: [Int], following edges: (Int) -> [Int]) -> [Int: Int] {
    var previous = Dictionary(starts.map { ($0, $0) }) { first, _ in first }
    var queue = starts[...]
    while let vertex = queue.popFirst() {
        for next in edges(vertex) where previous[next] == nil {
            previous[next] = vertex
            queue.append(next)
        }
    }
    return previous
}

/// A shortest way from `start` back to it, which has `start` at both ends.
func cycle(from start: Int, following edges: (Int) -> [Int]) -> [Int]? {
    let previous = reachable(from: edges(start), following: edges)
    guard previous[start] != nil else { return nil }
    var way = [start]
    while let last = way.last, let before = previous[last], before != last { way.append(before) }
    return [start] + way.reversed()
}
