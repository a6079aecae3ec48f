import SyncdBytes

extension JSONLiteral: CustomStringConvertible {
    /// Reads a small document in UTF-8. Members stay in their order, repeated names included.
    package init(parsing bytes: ByteSlice) throws(JSONError) {
        let document = JSONDocument()
        defer { withExtendedLifetime(document) {} }
        var badOffset: Int?
        self.init(try document.read(bytes), badOffset: &badOffset)
        if let badOffset { throw document.error(.halfSurrogate, at: badOffset) }
    }

    package init(parsing bytes: [UInt8]) throws(JSONError) {
        var buffer = ByteBuffer(capacity: bytes.count)
        buffer.append(bytes)
        try self.init(parsing: buffer.slice)
    }

    package init(parsing text: String) throws(JSONError) { try self.init(parsing: Array(text.utf8)) }

    /// A copy of a scanned value. A string with half a surrogate pair keeps its escapes as written.
    package init(_ value: JSONValue) {
        var badOffset: Int?
        self.init(value, badOffset: &badOffset)
    }

    private init(_ value: JSONValue, badOffset: inout Int?) {
        switch value.kind {
        case .null: self = .null
        case .boolean: self = .boolean(value.isTrue)
        case .number: self = .number(value.raw.string)
        case .string: self = .string(Self.text(of: value.string, at: value.node.pointee.start, &badOffset))
        case .array: self = .array((0..<value.count).map { JSONLiteral(value[$0], badOffset: &badOffset) })
        case .object:
            self = .object(
                (0..<value.count).map { index in
                    let member = value[index]
                    let name = Self.text(of: member.name, at: member.node.pointee.name.start, &badOffset)
                    return Member(name: name, value: JSONLiteral(member, badOffset: &badOffset))
                })
        }
    }

    private static func text(of string: JSONString, at offset: UInt32, _ badOffset: inout Int?) -> String {
        guard string.hasEscapes else { return string.written.string }
        var buffer = ByteBuffer()
        if string.decode(into: &buffer) { return buffer.slice.string }
        badOffset = badOffset ?? Int(offset)
        return string.written.string
    }

    /// The last member of this name, if this is an object.
    package subscript(name: String) -> JSONLiteral? {
        guard case .object(let members) = self else { return nil }
        return members.last { $0.name.utf8.elementsEqual(name.utf8) }?.value
    }

    /// A string's characters, or a number or boolean as written.
    package var scalarText: String? {
        switch self {
        case .string(let text), .number(let text): text
        case .boolean(let truth): truth ? "true" : "false"
        case .null, .array, .object: nil
        }
    }

    /// Compact JSON in UTF-8.
    package var bytes: [UInt8] {
        var buffer = ByteBuffer()
        buffer.appendJSON(self)
        return buffer.slice.array
    }

    /// Compact JSON.
    package var description: String { String(decoding: bytes, as: UTF8.self) }
}

extension ByteBuffer {
    /// Compact, with members in their order.
    package mutating func appendJSON(_ literal: JSONLiteral) {
        switch literal {
        case .null, .boolean, .number: append(literal.scalarText ?? "null")
        case .string(let text): appendJSONString(text)
        case .array(let elements):
            append(UInt8(ascii: "["))
            for (index, element) in elements.enumerated() {
                if index > 0 { append(UInt8(ascii: ",")) }
                appendJSON(element)
            }
            append(UInt8(ascii: "]"))
        case .object(let members):
            append(UInt8(ascii: "{"))
            for (index, member) in members.enumerated() {
                if index > 0 { append(UInt8(ascii: ",")) }
                appendJSONString(member.name)
                append(UInt8(ascii: ":"))
                appendJSON(member.value)
            }
            append(UInt8(ascii: "}"))
        }
    }
}
