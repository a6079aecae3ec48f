import SyncdCYAML

/// One step through a YAML text.
struct YAMLEvent {
    enum Kind {
        case documentStart, listStart, mappingStart, collectionEnd
        case scalar(String, Style)
        case alias(String)
    }

    enum Style { case plain, doubleQuoted, other }

    let kind: Kind
    var place: Place
    /// Where it stands, counted in Unicode scalars.
    let span: Range<Int>
    var anchor: String?
    var tag: String?
}

/// A fault past which the text cannot be read.
struct YAMLError: Error {
    let place: Place
    let message: String
}

/// libyaml's parser over UTF-8.
final class YAMLParser {
    private let parser = UnsafeMutablePointer<yaml_parser_t>.allocate(capacity: 1)
    /// libyaml keeps a pointer to its input.
    private let input: UnsafeMutablePointer<UInt8>
    private let text: [UInt8]
    private let file: IncludedFile?

    init(_ text: [UInt8], in file: IncludedFile? = nil) {
        (self.text, self.file) = (text, file)
        input = .allocate(capacity: text.count + 1)
        input.initialize(from: text, count: text.count)
        yaml_parser_initialize(parser)
        yaml_parser_set_input_string(parser, input, text.count)
        yaml_parser_set_encoding(parser, YAML_UTF8_ENCODING)
    }

    deinit {
        yaml_parser_delete(parser)
        parser.deallocate()
        input.deallocate()
    }

    /// Nil at the end of the text.
    func next() throws(YAMLError) -> YAMLEvent? {
        while true {
            var raw = yaml_event_t()
            guard yaml_parser_parse(parser, &raw) == 1 else { throw failure() }
            defer { yaml_event_delete(&raw) }
            if raw.type == YAML_STREAM_END_EVENT || raw.type == YAML_NO_EVENT { return nil }
            guard var event = YAMLEvent(raw) else { continue }
            event.place.file = file
            return event
        }
    }

    private func failure() -> YAMLError {
        let state = parser.pointee
        let problem = state.problem.map { String(cString: $0) } ?? "out of memory"
        guard state.error != YAML_READER_ERROR else {
            return YAMLError(place: Place(endOf: text.prefix(state.problem_offset)), message: "not YAML: \(problem)")
        }
        let place = Place(state.problem_mark)
        var message = "not YAML: \(problem)"
        if let context = state.context.map({ String(cString: $0) }) {
            let start = Place(state.context_mark)
            message += " \(context)" + (start.line == place.line ? "" : " that starts on line \(start.line)")
        }
        if let hint = syntaxHint(for: message, at: place, in: text) { message += ". \(hint)" }
        return YAMLError(place: place, message: message)
    }
}

extension YAMLEvent {
    /// Nil for the events that say nothing about the content.
    fileprivate init?(_ raw: yaml_event_t) {
        func name(_ start: UnsafeMutablePointer<UInt8>?) -> String? { start.map { String(cString: $0) } }
        switch raw.type {
        case YAML_DOCUMENT_START_EVENT: kind = .documentStart
        case YAML_SEQUENCE_END_EVENT, YAML_MAPPING_END_EVENT: kind = .collectionEnd
        case YAML_ALIAS_EVENT: kind = .alias(name(raw.data.alias.anchor) ?? "")
        case YAML_SEQUENCE_START_EVENT:
            kind = .listStart
            (anchor, tag) = (name(raw.data.sequence_start.anchor), name(raw.data.sequence_start.tag))
        case YAML_MAPPING_START_EVENT:
            kind = .mappingStart
            (anchor, tag) = (name(raw.data.mapping_start.anchor), name(raw.data.mapping_start.tag))
        case YAML_SCALAR_EVENT:
            let scalar = raw.data.scalar
            let style: Style =
                switch scalar.style {
                case YAML_PLAIN_SCALAR_STYLE: .plain
                case YAML_DOUBLE_QUOTED_SCALAR_STYLE: .doubleQuoted
                default: .other
                }
            let bytes = UnsafeBufferPointer(start: scalar.value, count: scalar.length)
            kind = .scalar(String(decoding: bytes, as: UTF8.self), style)
            (anchor, tag) = (name(scalar.anchor), name(scalar.tag))
        default: return nil
        }
        place = Place(raw.start_mark)
        span = raw.start_mark.index..<max(raw.start_mark.index, raw.end_mark.index)
    }
}

extension Place {
    fileprivate init(_ mark: yaml_mark_t) { self.init(line: mark.line + 1, column: mark.column + 1) }
}
