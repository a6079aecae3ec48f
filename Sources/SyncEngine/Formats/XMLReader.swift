import Glibc
import SyncdBytes
import SyncdCExpat
import SyncdModel

protocol XMLListener: AnyObject {
    func startElement(_ name: String, from reader: XMLReader) throws
    func endElement() throws
    /// An element's text may come in several pieces.
    func addText(_ text: ByteSlice) throws
}

/// Tells a listener the elements of a document. It owns expat's parser, which bounds how far entities expand.
final class XMLReader {
    /// An element may be two levels of JSON: a list, and an object in it.
    static let depthLimit = 250
    /// expat recurses for each entity inside another.
    static let entityLimit = 1000
    /// Default attributes may add this many bytes, or 100 times the text so far. expat has the same bound for entities.
    private static let freeDefaults = 8 << 20
    private static let largestPiece = 1 << 28

    private let parser: XML_Parser
    private let text: DecodedText
    private let listener: any XMLListener
    @exclusivity(unchecked) private var attributes: UnsafeMutablePointer<UnsafePointer<XML_Char>?>?
    @exclusivity(unchecked) private var depth = 0
    @exclusivity(unchecked) private var events = 0
    @exclusivity(unchecked) private var failure: (any Error)?
    @exclusivity(unchecked) private var defaultBytes = 0
    private var entities = 0
    /// Each entity of the document's own, with those that its text names until they have been checked.
    private var ownEntities: [String: Set<String>] = ["amp": [], "lt": [], "gt": [], "quot": [], "apos": []]
    @exclusivity(unchecked) private var hasOutsideDeclarations = false
    /// The white space before the declaration, which expat would refuse.
    private let start: Int
    private let linesBefore: Int

    /// Fails unless the whole text is well-formed.
    static func read(_ text: DecodedText, telling listener: any XMLListener) throws {
        try XMLReader(text, listener: listener).run()
    }

    private init(_ text: DecodedText, listener: any XMLListener) throws {
        let space = try text.bytes(at: 0, upTo: 2000).prefix { " \t\r\n".utf8.contains($0) }
        // Naming the charset makes expat ignore the declaration's.
        guard let parser = XML_ParserCreate("UTF-8") else { throw Failure(.badDocument, "expat cannot start") }
        (self.parser, self.text, self.listener) = (parser, text, listener)
        (start, linesBefore) = (space.count, space.count { $0 == 0x0a })
    }

    deinit { XML_ParserFree(parser) }

    var line: Int { linesBefore + Int(XML_GetCurrentLineNumber(parser)) }

    /// Of the element that is starting.
    func forEachAttribute(_ body: (_ name: ByteSlice, _ value: ByteSlice) -> Void) {
        var next = attributes
        while let name = next?[0], let value = next?[1] {
            body(ByteSlice(unsafe: name, count: strlen(name)), ByteSlice(unsafe: value, count: strlen(value)))
            next = next?.advanced(by: 2)
        }
    }

    private func run() throws {
        setHandlers()
        var piece = ByteBuffer()
        var (offset, size, hasMore) = (start, StagedText.pieceSize, true)
        while hasMore {
            piece.removeAll()
            hasMore = try text.fill(&piece, from: offset, count: size)
            offset += piece.count
            let before = events
            let bytes = piece.unsafeStart.assumingMemoryBound(to: CChar.self)
            guard XML_Parse(parser, bytes, Int32(piece.count), hasMore ? 0 : 1) == XML_STATUS_OK else {
                throw try failure ?? syntaxFailure(isEmpty: offset == start)
            }
            // expat scans a token that is cut in two again from its start. Doubling the piece keeps that linear.
            size = events == before ? min(size * 2, Self.largestPiece) : StagedText.pieceSize
        }
    }

    private func setHandlers() {
        XML_SetUserData(parser, Unmanaged.passUnretained(self).toOpaque())
        XML_SetStartElementHandler(parser) { context, name, attributes in
            XMLReader.handle(context) { reader in
                reader.attributes = attributes
                reader.depth += 1
                guard reader.depth <= XMLReader.depthLimit else {
                    throw reader.pastLimit("elements nest deeper than \(XMLReader.depthLimit) levels")
                }
                if reader.hasOutsideDeclarations { try reader.checkEntitiesInTag() }
                try reader.countDefaultAttributes()
                try reader.listener.startElement(name.map { String(cString: $0) } ?? "", from: reader)
            }
        }
        XML_SetEndElementHandler(parser) { context, _ in
            XMLReader.handle(context) { reader in
                reader.depth -= 1
                try reader.listener.endElement()
            }
        }
        XML_SetCharacterDataHandler(parser) { context, text, length in
            XMLReader.handle(context) { try $0.listener.addText(ByteSlice(unsafe: text, count: Int(length))) }
        }
        XML_SetEntityDeclHandler(parser) { context, name, isParameter, value, length, _, _, _, _ in
            XMLReader.handle(context) { reader in
                reader.entities += 1
                if let name, isParameter == 0 {
                    let text = ByteSlice(unsafe: value, count: value == nil ? 0 : Int(length))
                    reader.ownEntities[String(cString: name)] = XMLReader.entities(namedIn: text)
                }
                guard reader.entities > XMLReader.entityLimit else { return }
                throw reader.pastLimit("it declares more than \(XMLReader.entityLimit) entities")
            }
        }
        // Left to itself, expat would silently leave out the text of an entity that it does not load.
        XML_SetExternalEntityRefHandler(parser) { _, _, _, _, _ in 0 }
        XML_SetSkippedEntityHandler(parser) { context, _, isParameter in
            XMLReader.handle(context) { if isParameter == 0 { throw $0.outsideEntity } }
        }
        XML_SetAttlistDeclHandler(parser) { context, _, _, _, value, _ in
            XMLReader.handle(context) { if value != nil, $0.hasOutsideDeclarations { try $0.checkEntitiesInDefault() } }
        }
        XML_SetNotStandaloneHandler(parser) { context in
            XMLReader.handle(context) { $0.hasOutsideDeclarations = true }
            return 1
        }
    }

    /// A declaration can give every element attributes that the text does not have.
    private func countDefaultAttributes() throws(Failure) {
        guard var next = attributes?.advanced(by: Int(XML_GetSpecifiedAttributeCount(parser))), next[0] != nil else {
            return
        }
        while let text = next[0] {
            defaultBytes += strlen(text) + 1
            next += 1
        }
        guard defaultBytes > max(Self.freeDefaults, XML_GetCurrentByteIndex(parser) * 100) else { return }
        throw pastLimit("its default attributes expand too far")
    }

    /// The text from the start of the event at hand.
    private var input: ByteSlice {
        var (offset, size): (Int32, Int32) = (0, 0)
        guard let start = XML_GetInputContext(parser, &offset, &size) else { return .empty }
        return ByteSlice(unsafe: start + Int(offset), count: Int(size - offset))
    }

    private func checkEntitiesInTag() throws(Failure) {
        try checkEntities(in: input.prefix(Int(XML_GetCurrentByteCount(parser))))
    }

    private func checkEntitiesInDefault() throws(Failure) {
        let input = input
        try checkEntities(in: input.dropFirst().prefix { $0 != input.first })
    }

    /// expat tells no handler of an entity that it leaves out of an attribute's value.
    private func checkEntities(in text: some Collection<UInt8>) throws(Failure) {
        var unchecked = Array(Self.entities(namedIn: text))
        while let name = unchecked.popLast() {
            guard let inner = ownEntities.updateValue([], forKey: name) else { throw outsideEntity }
            unchecked += inner
        }
    }

    private static func entities(namedIn text: some Collection<UInt8>) -> Set<String> {
        var (names, rest) = (Set<String>(), text[...])
        while let mark = rest.firstIndex(of: UInt8(ascii: "&")) {
            let name = rest[mark...].dropFirst().prefix { $0 != UInt8(ascii: ";") }
            if name.first != UInt8(ascii: "#") { names.insert(String(decoding: name, as: UTF8.self)) }
            rest = rest[name.endIndex...]
        }
        return names
    }

    @inline(__always) private static func handle(
        _ context: UnsafeMutableRawPointer?, _ body: (XMLReader) throws -> Void
    ) {
        guard let context, case let reader = Unmanaged<XMLReader>.fromOpaque(context).takeUnretainedValue(),
            reader.failure == nil
        else { return }
        reader.events += 1
        do {
            try body(reader)
        } catch {
            reader.failure = error
            XML_StopParser(reader.parser, 0)
        }
    }

    func pastLimit(_ cause: String) -> Failure {
        Failure(.badDocument, "the body passes a limit at line \(line): \(cause)")
    }

    private var outsideEntity: Failure {
        Failure(.badDocument, "line \(line) uses an entity from outside the document, which syncd never loads")
    }

    private func syntaxFailure(isEmpty: Bool) throws -> Failure {
        if isEmpty { return Failure(.badDocument, "the body is empty") }
        if let mismatch = Mapping.Format.xml.mismatch(with: try text.bytes(at: 0, upTo: 2000)) { return mismatch }
        let place = "line \(line), column \(XML_GetCurrentColumnNumber(parser) + 1)"
        let found = try text.bytes(at: start + max(0, XML_GetCurrentByteIndex(parser)), upTo: 4)
        let code = XML_GetErrorCode(parser)
        switch code {
        case XML_ERROR_NO_ELEMENTS, XML_ERROR_UNCLOSED_TOKEN, XML_ERROR_PARTIAL_CHAR, XML_ERROR_UNCLOSED_CDATA_SECTION:
            return Failure(.badDocument, "the body is cut short: the XML ends unexpectedly at \(place)")
        case XML_ERROR_EXTERNAL_ENTITY_HANDLING: return outsideEntity
        case XML_ERROR_AMPLIFICATION_LIMIT_BREACH: return pastLimit("its entities expand too far")
        case XML_ERROR_INVALID_TOKEN
        where !found.isEmpty && found.indices.allSatisfy({ String(validating: found[...$0], as: UTF8.self) == nil }):
            return text.failure(at: place)
        default:
            let cause = XML_ErrorString(code).map { String(cString: $0) } ?? "an error"
            let hint = events == 0 ? "If it is not meant to be XML, set `format`." : nil
            return Failure(.badDocument, "the body is not valid XML: \(cause) at \(place)", hint: hint)
        }
    }
}
