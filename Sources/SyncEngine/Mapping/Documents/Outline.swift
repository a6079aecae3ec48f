import SyncdBytes
import SyncdJSONStream

/// A small copy of a document, with only what lies on some paths. So `error`, paging and `$parent` are read like
/// the fields of a record, wherever they stand in a document of any size.
struct Outline: ~Copyable {
    /// So many other members of an object are copied without their values, for the warnings to suggest.
    private static var otherMemberLimit: Int { 100 }

    private(set) var text = ByteBuffer()
    private var name = ByteBuffer()
    /// Whether the document is a `LooseTree`.
    var isLoose = false

    /// Passes the cursor's next value.
    mutating func read(_ paths: [[Path.Step]], from cursor: JSONCursor) throws {
        text.removeAll()
        try copy(paths.map { $0[...] }, from: cursor)
    }

    private mutating func copy(_ paths: [ArraySlice<Path.Step>], from cursor: JSONCursor) throws {
        let kind = try cursor.peek()
        let paths = isLoose && kind == .object ? paths.flatMap(LooseTree.paths(forOne:)) : paths
        if paths.contains(where: \.isEmpty) || kind != .array && kind != .object {
            return text.append(try cursor.readText())
        }
        try cursor.enter()
        if kind == .array { try copyElements(paths, from: cursor) } else { try copyMembers(paths, from: cursor) }
    }

    private mutating func copyElements(_ paths: [ArraySlice<Path.Step>], from cursor: JSONCursor) throws {
        text.append(UInt8(ascii: "["))
        var (index, copied) = (0, 0)
        while try cursor.nextElement() {
            defer { index += 1 }
            var inner = paths.filter { $0.first == .element(index) || $0.first?.isWildcard == true }
            for path in paths {
                // Any element may be the one, so each is copied with the member that tells.
                if case .match(let member, _)? = path.first { inner += [path, [.everyElement, .member(member)]] }
            }
            guard !inner.isEmpty else {
                try cursor.skip()
                continue
            }
            // Elements keep their positions.
            for place in copied...index {
                text.append(place == 0 ? (index == 0 ? "" : "0") : place == index ? "," : ",0")
            }
            copied = index + 1
            try copy(inner.map { $0.dropFirst() }, from: cursor)
        }
        text.append(UInt8(ascii: "]"))
    }

    private mutating func copyMembers(_ paths: [ArraySlice<Path.Step>], from cursor: JSONCursor) throws {
        text.append(UInt8(ascii: "{"))
        var count = 0
        while let member = try cursor.nextMember() {
            let decoded = member.decoded(scratch: &name)
            let inner = paths.filter { path in
                guard case .member(let wanted)? = path.first else { return path.first == .everyMember }
                return decoded?.elementsEqual(wanted) == true
                    || isLoose && LooseTree.hasPrefix(member.written, before: wanted)
            }
            if !inner.isEmpty || count < Self.otherMemberLimit && member.written.count <= 100 {
                text.append(count == 0 ? "\"" : ",\"")
                text.append(member.written)
                text.append(inner.isEmpty ? "\":0" : "\":")
                count += 1
            }
            if inner.isEmpty { try cursor.skip() } else { try copy(inner.map { $0.dropFirst() }, from: cursor) }
        }
        text.append(UInt8(ascii: "}"))
    }
}
