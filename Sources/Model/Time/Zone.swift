import Glibc
import SyncdBytes
import SyncdPosix

/// A named time zone, from the system's tzdata.
package struct Zone: Sendable, Equatable {
    package let name: String
    /// When the offset changes, in seconds since 1970 and in order.
    private var transitions: [Int] = []
    /// Seconds ahead of UTC before the first transition, and then from each.
    private var offsets = [0]
    /// For the time after the last transition.
    private var rule: ZoneRule?
    /// What each abbreviation has meant in this zone, the latest last.
    private var meanings: [ZoneAbbreviation: [Int]] = [:]

    /// Reads a zone such as `America/Los_Angeles`. Fails with `bad_value`.
    package init(named name: String) throws(Failure) {
        self.name = name
        if name == "UTC" { return }
        let directory = getenv("TZDIR").map { String(cString: $0) } ?? "/usr/share/zoneinfo"
        let isPlain = name.unicodeScalars.allSatisfy { $0.isASCII && $0 > " " && $0 != "." }
        guard isPlain, let file = try? File(path: "\(directory)/\(name)").readAll(limit: 1 << 20),
            file.withSlice({ read(file: $0) })
        else {
            let names = Self.names(in: directory)
            let nearest = nearestName(to: name, among: names) ?? names.first { $0.hasSuffix("/\(name)") }
            throw Failure(
                .badValue, "there is no time zone \(name.withSlice(\.quoted))",
                hint: nearest.map { "Did you mean \($0)?" }
                    ?? (names.isEmpty ? "Install the tzdata package." : "Write a name such as America/Los_Angeles."))
        }
    }

    package static func == (left: Zone, right: Zone) -> Bool { left.name == right.name }

    func offset(atUTC seconds: Int) -> Int {
        if let rule, seconds >= transitions.last ?? .min { return rule.offset(atUTC: seconds) }
        var (low, high) = (0, transitions.count)
        while low < high {
            let middle = (low + high) / 2
            if transitions[middle] <= seconds { low = middle + 1 } else { high = middle }
        }
        return offsets[low]
    }

    /// A time that the clocks show twice, or skip, is read with the offset from before the change.
    func offset(atLocal seconds: Int) -> Int {
        let (before, after) = (offset(atUTC: seconds - 86400), offset(atUTC: seconds + 86400))
        if before == after || offset(atUTC: seconds - before) == before { return before }
        return offset(atUTC: seconds - after) == after ? after : before
    }

    /// Nil if the zone has never used it. Moscow's `MSK`, for one, has stood for several offsets.
    func offset(of abbreviation: ZoneAbbreviation, atLocal seconds: Int) -> Int? {
        guard let known = meanings[abbreviation] else { return nil }
        let usual = offset(atLocal: seconds)
        return known.contains(usual) ? usual : known.last
    }

    /// RFC 8536: a block with 32-bit times, the same again with 64-bit times, then the rule on a line of its own.
    private mutating func read(file: ByteSlice) -> Bool {
        var reader = ByteReader(file)
        guard readBlock(&reader, timeWidth: 4), readBlock(&reader, timeWidth: 8) else { return false }
        rule = ZoneRule(reader.rest.trimmed)
        return true
    }

    private mutating func readBlock(_ reader: inout ByteReader, timeWidth: Int) -> Bool {
        guard reader.take(20).starts(with: "TZif".utf8) else { return false }
        let counts = (0..<6).map { _ in Int((reader.littleEndian() as UInt32).byteSwapped) }
        let (flags, leaps, changes, types, letters) = (
            counts[0] + counts[1], counts[2], counts[3], counts[4], counts[5]
        )
        var times = ByteReader(reader.take(changes * timeWidth))
        let typeIndexes = reader.take(changes)
        let records = reader.take(types * 6)
        let names = reader.take(letters)
        _ = reader.take(leaps * (timeWidth + 4) + flags)
        guard !reader.isDamaged, types > 0, typeIndexes.allSatisfy({ $0 < types }) else { return false }
        guard timeWidth == 8 else { return true }
        transitions = (0..<changes).map { _ in Int((times.littleEndian() as Int64).byteSwapped) }
        offsets = ([0] + typeIndexes).map { Int((records.load(at: Int($0) * 6) as Int32).byteSwapped) }
        for (type, offset) in zip([0] + typeIndexes, offsets) {
            let name = names.dropFirst(Int(records[Int(type) * 6 + 5])).prefix { $0 != 0 }
            meanings[ZoneAbbreviation(name), default: []].removeAll { $0 == offset }
            meanings[ZoneAbbreviation(name), default: []].append(offset)
        }
        return true
    }

    /// The third column of tzdata's table of zones.
    private static func names(in directory: String) -> [String] {
        let table = (try? File(path: "\(directory)/zone.tab").readAll(limit: 1 << 20)) ?? []
        return table.split(separator: 0x0a).filter { $0.first != UInt8(ascii: "#") }.compactMap { line in
            line.split(separator: 0x09).dropFirst(2).first.map { String(decoding: $0, as: UTF8.self) }
        }
    }
}
