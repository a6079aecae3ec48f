import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// Follows one load's `records` path through a document, and hands each record to the listing.
final class RecordFinder {
    private let list: FeedPlan.List
    private let steps: [Path.Step]
    private let cursor: JSONCursor
    private let text: PageText
    private let names: NameTable
    private let nullIsEmpty: Bool
    private let absentIsEmpty: Bool
    private let listing: Listing
    private let mapper: RecordMapper
    private let row = JSONDocument()
    private var scratch = ByteBuffer()
    private var documentOffset = 0

    init(
        _ list: FeedPlan.List, cursor: JSONCursor, text: PageText, names: NameTable, mapping: Mapping, listing: Listing
    ) {
        self.list = list
        steps = list.records.steps
        self.cursor = cursor
        self.text = text
        self.names = names
        (nullIsEmpty, absentIsEmpty) = (mapping.nullIsEmpty, mapping.absentIsEmpty)
        self.listing = listing
        mapper = listing.mapper
    }

    /// Whether each line of the text is a record.
    var readsLines: Bool { text.isNDJSON && steps.isEmpty && !list.isColumns }

    /// Passes all the lines, where nothing else has to read them.
    func readLines() throws {
        var isFirst = true
        try readList { [cursor, names] in
            if !isFirst { try cursor.endDocument() }
            isFirst = false
            return try cursor.isAtEnd() ? nil : cursor.read(keeping: names)
        }
    }

    /// Passes the cursor's next value.
    func readDocument() throws {
        mapper.spool.isInSideList = list.isSideList
        if readsLines { return try listing.add(try cursor.read(keeping: names), to: list) }
        documentOffset = cursor.place.offset
        if let absence = try follow(from: 0, isUnderWildcard: list.isSideList) {
            // A body that is not JSON should say so, whatever it lacks.
            try cursor.endDocument()
            throw try failure(for: absence)
        }
    }

    /// Where the path stopped short (rule 2).
    private struct Absence {
        let step: Int
        let kind: JSONKind
        let place: JSONCursor.Place
    }

    private func follow(from step: Int, isUnderWildcard: Bool) throws -> Absence? {
        let kind = try cursor.peek()
        if text.isLoose, kind != .array, step < steps.count,
            try [.element(0), .everyElement].contains(steps[step]) || nextValue(fits: steps[step])
        {
            return try follow(from: step + 1, isUnderWildcard: isUnderWildcard || steps[step].isWildcard)
        }
        let mayLack = try isUnderWildcard || text.isLoose && enclosesList(at: step, kind: kind)
        let absence = mayLack ? nil : Absence(step: step, kind: kind, place: cursor.place)
        switch (steps.dropFirst(step).first, kind) {
        case (nil, .null), (.everyElement?, .null), (.everyMember?, .null):
            try cursor.skip()
            return nullIsEmpty ? nil : absence
        case (nil, _):
            try readRecords(kind)
            return nil
        case (.member(let name)?, .object):
            return try followMember(name, at: step, otherwise: absence)
        case (.everyMember?, .object):
            try followEveryMember(at: step)
            return nil
        case (.element?, .array), (.match?, .array), (.everyElement?, .array), (.everyMember?, .array):
            return try followElements(at: step, otherwise: absence)
        default:
            try cursor.skip()
            return absence
        }
    }

    /// In a `LooseTree` no element is an empty list, as long as the one around it is there and is not a sentence.
    private func enclosesList(at step: Int, kind: JSONKind) throws -> Bool {
        guard step > 0, step < steps.count, steps[(step + 1)...].allSatisfy({ $0 == .everyElement }) else {
            return false
        }
        return try kind == .object || text.bytes(at: cursor.place.offset, upTo: 2) == [0x22, 0x22]
    }

    private func followMember(_ name: [UInt8], at step: Int, otherwise absence: Absence?) throws -> Absence? {
        let (length, before, indexBefore) = (mapper.path.count, listing.mark, list.nextIndex)
        var (result, isFound) = (absence, false)
        // Under a wildcard a missing member is no failure, but it may be that the server has renamed it.
        let isWatched = absence == nil && list.recordsPath == PathUsage.Field()
        var others: [String] = []
        defer { if isWatched, !isFound { noteLack(of: name, at: step, among: others) } }
        try cursor.enter()
        while let member = try cursor.nextMember() {
            if isWatched, others.count < 100, member.written.count <= 200 { others.append(member.text) }
            guard
                member.decoded(scratch: &scratch)?.elementsEqual(name) == true
                    || text.isLoose && !isFound && LooseTree.hasPrefix(member.written, before: name)
            else {
                try cursor.skip()
                continue
            }
            // Of two members with one name, the last counts.
            if isFound {
                listing.rewind(to: before)
                list.nextIndex = indexBefore
            }
            isFound = true
            mapper.path.appendStep(steps[step])
            result = try follow(from: step + 1, isUnderWildcard: absence == nil)
            mapper.path.truncate(to: length)
        }
        return !isFound && absentIsEmpty && namesTheList(step) ? nil : result
    }

    /// A document that lacks an earlier step too is more likely an error than an empty list.
    private func namesTheList(_ step: Int) -> Bool { steps.dropFirst(step + 1).first?.isWildcard ?? true }

    private func noteLack(of name: [UInt8], at step: Int, among others: [String]) {
        let nearest = nearestName(to: String(decoding: name, as: UTF8.self), among: others)
        guard nearest != nil || steps[..<step].contains(where: \.isWildcard) else { return }
        let hint = nearest.map {
            ". The nearest member is `\(Path(steps: steps[..<step] + [.member(Array($0.utf8))]).shown)`"
        }
        list.recordsPath.warning = "no page has `\(list.records.shown)`, which `records` reads\(hint ?? "")"
    }

    private func followEveryMember(at step: Int) throws {
        let (length, outerKey) = (mapper.path.count, listing.dictionaryKey)
        var key = ByteBuffer()
        try cursor.enter()
        while let member = try cursor.nextMember() {
            listing.dictionaryKey = member.copied(to: &key)
            mapper.path.appendStep(name: member)
            _ = try follow(from: step + 1, isUnderWildcard: true)
            mapper.path.truncate(to: length)
        }
        listing.dictionaryKey = outerKey
    }

    private func followElements(at step: Int, otherwise absence: Absence?) throws -> Absence? {
        let (length, isWildcard) = (mapper.path.count, steps[step].isWildcard)
        var (result, index, isFound) = (isWildcard ? nil : absence, 0, false)
        try cursor.enter()
        while try cursor.nextElement() {
            if try isWildcard || steps[step] == .element(index) || !isFound && nextValue(fits: steps[step]) {
                isFound = true
                mapper.path.appendStep(element: index)
                result = try follow(from: step + 1, isUnderWildcard: isWildcard || absence == nil)
                mapper.path.truncate(to: length)
            } else {
                try cursor.skip()
            }
            index += 1
        }
        return result
    }

    /// Whether the step is a `[member=value]` that the cursor's next value fits. The cursor stays where it is.
    private func nextValue(fits step: Path.Step) throws -> Bool {
        guard case .match(let name, let wanted) = step, try cursor.peek() == .object else { return false }
        let start = cursor.place
        defer { cursor.seek(to: start) }
        var fits = false
        try cursor.enter()
        while let member = try cursor.nextMember() {
            if member.decoded(scratch: &scratch)?.elementsEqual(name) == true {
                fits = try cursor.read(keeping: names).isSpelled(wanted, scratch: &scratch)
            } else {
                try cursor.skip()
            }
        }
        return fits
    }

    private func readRecords(_ kind: JSONKind) throws {
        if list.isColumns { return try readColumns(kind) }
        guard kind == .array else { return try listing.add(try cursor.read(keeping: names), to: list) }
        try cursor.enter()
        try readList { [cursor, names] in try cursor.nextElement() ? cursor.read(keeping: names) : nil }
    }

    private func readList(_ next: @escaping () throws -> JSONValue?) throws {
        let length = mapper.path.count
        var index = 0
        try ReadAhead.forEach(of: next) { record in
            mapper.path.appendStep(element: index)
            try listing.add(record, to: list)
            mapper.path.truncate(to: length)
            index += 1
        }
    }

    private func readColumns(_ kind: JSONKind) throws {
        let length = mapper.path.count
        let path = length == 0 ? "." : mapper.path.slice.excerpt(limit: 200)
        guard kind == .object else {
            try cursor.skip()
            throw Failure(.badRecords, "`columns` needs an object of arrays, but `\(path)` is \(kind.noun)")
        }
        let columns = try Columns(at: cursor, in: text, path: path)
        defer { mapper.columns = nil }
        for index in 0..<columns.rowCount {
            try columns.readRow(into: &scratch)
            mapper.columns = (length, index)
            mapper.path.appendStep(element: index)
            try listing.add(try row.read(scratch.slice, keeping: names), to: list)
            mapper.path.truncate(to: length)
        }
    }

    private func failure(for absence: Absence) throws -> Failure {
        let reached = Path(steps: Array(steps.prefix(absence.step)))
        let subject = absence.step == 0 ? "the document" : "`\(reached.shown)`"
        var cause = "\(subject) is \(absence.kind.noun)"
        var hint: String?
        switch (steps.dropFirst(absence.step).first, absence.kind) {
        case (nil, _), (.everyElement?, .null), (.everyMember?, .null):
            hint = "If that means no records, set `null_is_empty: true`."
        case (.member(let name)?, .object):
            let wanted = String(decoding: name, as: UTF8.self)
            cause = "\(subject) has no member \(wanted.withSlice(\.quoted))"
            hint = try nearestMember(to: wanted, at: absence.place).map {
                "The nearest member is `\(Path(steps: reached.steps + [.member(Array($0.utf8))]).shown)`."
            }
            if namesTheList(absence.step) {
                let advice = "If the server leaves out an empty list, set `absent_is_empty: true`."
                hint = hint.map { "\($0) \(advice)" } ?? advice
            }
        case (.match?, .array):
            cause = "\(subject) has no such element"
        case (.element(let index)?, .array):
            cause = "\(subject) has no element \(index)"
        default: break
        }
        let message =
            "no records at `\(list.records.shown)`: \(cause). The document is \(text.excerpt(at: documentOffset))"
        return Failure(.badRecords, message, hint: hint)
    }

    /// A name like the wanted one, or else that of an array.
    private func nearestMember(to name: String, at place: JSONCursor.Place) throws -> String? {
        var (names, firstArray): ([String], String?) = ([], nil)
        cursor.seek(to: place)
        _ = try cursor.peek()
        try cursor.enter()
        while names.count < 1000, let member = try cursor.nextMember() {
            names.append(member.written.count > 200 ? "" : member.text)
            if firstArray == nil, try cursor.peek() == .array { firstArray = names.last }
            try cursor.skip()
        }
        return nearestName(to: name, among: names) ?? firstArray
    }
}
