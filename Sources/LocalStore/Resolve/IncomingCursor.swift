/// Goes through the links to a row, reading more of them only when it has to.
///
/// It is a class because Swift 6.3, when it optimizes, loses the first values of such counters if a closure shares them
/// with a local function.
final class IncomingCursor {
    private let region: Region
    private let row: Row
    private let ends: [End]
    @exclusivity(unchecked) private var place = 0
    @exclusivity(unchecked) private var index = 0
    @exclusivity(unchecked) private var referrer = 0

    init(_ region: Region, row: Row, ends: [End]) {
        self.region = region
        self.row = row
        self.ends = ends
    }

    /// As the tables have it, though a reference `by` a value may point elsewhere now.
    func next() throws -> (end: End, link: Link)? {
        while place < ends.count {
            let links = try region.storedLinks(to: row, at: ends[place], count: index + 1)
            index += 1
            if index <= links.count { return (ends[place], links[index - 1]) }
            place += 1
            index = 0
        }
        while referrer < row.cache.referrers.count {
            let found = row.cache.referrers[referrer]
            referrer += 1
            if ends.contains(where: { $0 === found.end }) { return found }
        }
        return nil
    }
}
