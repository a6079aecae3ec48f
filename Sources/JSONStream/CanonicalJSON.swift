import SyncdBytes

/// Writes JSON the way it is stored: compact, numbers as written, only the escapes that JSON demands, and members
/// sorted by the bytes of their names, of which the last one counts. So a new spelling or order is no change.
package final class CanonicalJSON {
    private struct Member: BitwiseCopyable {
        let nameStart: Int
        let nameEnd: Int
        let index: Int
    }

    private let document = JSONDocument()
    /// The members of all open objects, and their decoded names.
    @exclusivity(unchecked) private var members = PlainArray<Member>()
    @exclusivity(unchecked) private var names = ByteBuffer()
    @exclusivity(unchecked) private var scratch = ByteBuffer()

    package init() {}

    package func append(_ text: ByteSlice, to output: inout ByteBuffer) throws(JSONError) {
        members.truncate(to: 0)
        names.removeAll()
        try append(try document.read(text), to: &output)
    }

    private func append(_ value: JSONValue, to output: inout ByteBuffer) throws(JSONError) {
        switch value.kind {
        case .string where value.string.hasEscapes:
            guard let text = value.string.decoded(scratch: &scratch) else { throw halfSurrogate(in: value) }
            output.appendJSONString(text)
        case .null, .boolean, .number, .string:
            output.append(value.raw)
        case .array:
            output.append(UInt8(ascii: "["))
            for index in 0..<value.count {
                if index > 0 { output.append(UInt8(ascii: ",")) }
                try append(value[index], to: &output)
            }
            output.append(UInt8(ascii: "]"))
        case .object:
            try appendObject(value, to: &output)
        }
    }

    private func appendObject(_ object: JSONValue, to output: inout ByteBuffer) throws(JSONError) {
        let (first, namesBefore) = (members.count, names.count)
        for index in 0..<object.count {
            let start = names.count
            guard object[index].name.decode(into: &names) else { throw halfSurrogate(in: object[index]) }
            members.append(Member(nameStart: start, nameEnd: names.count, index: index))
        }
        members.sort(from: first) { name(of: $0).lexicographicallyPrecedes(name(of: $1)) }
        output.append(UInt8(ascii: "{"))
        let end = members.count
        for place in first..<end {
            let member = members[place]
            if place + 1 < end, name(of: members[place + 1]) == name(of: member) { continue }
            output.appendJSONString(name(of: member))
            output.append(UInt8(ascii: ":"))
            try append(object[member.index], to: &output)
            if place + 1 < end { output.append(UInt8(ascii: ",")) }
        }
        output.append(UInt8(ascii: "}"))
        members.truncate(to: first)
        names.truncate(to: namesBefore)
    }

    private func name(of member: Member) -> ByteSlice { names.slice.part(member.nameStart..<member.nameEnd) }

    private func halfSurrogate(in value: JSONValue) -> JSONError {
        document.error(.halfSurrogate, at: Int(value.node.pointee.start))
    }
}
