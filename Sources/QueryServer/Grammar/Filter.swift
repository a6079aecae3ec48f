import SyncdBytes
import SyncdJSONStream
import SyncdLocalStore
import SyncdModel

/// Turns a test of one field into a condition, with its values in the field's type.
struct Filter {
    private let term: Term
    private let name: String
    private let operation: TestSyntax.Operator

    static func condition(_ test: TestSyntax, of field: FieldSyntax, in table: QuerySchema.Table) throws(RequestError)
        -> Condition
    {
        let filter = Filter(term: try field.term(in: table), name: field.name.text, operation: test.operation)
        let condition = try filter.condition(test.operand)
        return test.isNegated ? condition.negated : condition
    }

    /// What a comparison with the term makes of the text.
    static func value(_ text: [UInt8], for term: Term) throws(RequestError) -> Value {
        try Filter(term: term, name: "", operation: .eq).value(text)
    }

    private func condition(_ operand: TestSyntax.Operand) throws(RequestError) -> Condition {
        switch operand {
        case .one(let text): return try condition(text)
        case .any(let texts) where operation == .in || operation == .eq:
            let known = leaf(.oneOf(try texts.compactMap(\.self).map(value)))
            return texts.contains(nil) ? .any([known, unknown]) : known
        case .any(let texts): return .any(try texts.map(condition(against:)))
        case .all(let texts): return .all(try texts.map(condition(against:)))
        case .truth(.null): return leaf(.isNull)
        case .truth(.notNull): return leaf(.isNull).negated
        case .truth(let truth):
            guard term.type == .boolean || term.isComputed else {
                throw wrongType("is.\(truth.rawValue)", needs: "a boolean")
            }
            return leaf(.compare(.same, Value(truth == .true)))
        }
    }

    private func condition(_ text: [UInt8]) throws(RequestError) -> Condition {
        switch operation {
        case .eq, .in, .is: leaf(.compare(.equal, try value(text)))
        case .neq: leaf(.compare(.unequal, try value(text)))
        case .gt: leaf(.compare(.greater, try value(text)))
        case .gte: leaf(.compare(.greaterOrEqual, try value(text)))
        case .lt: leaf(.compare(.less, try value(text)))
        case .lte: leaf(.compare(.lessOrEqual, try value(text)))
        case .isdistinct: leaf(.compare(.distinct, try value(text)))
        case .like, .ilike, .match, .imatch: leaf(.matches(try pattern(String(decoding: text, as: UTF8.self))))
        case .cs, .cd: try containment(text)
        case .fts, .plfts, .phfts, .wfts: try search(text)
        }
    }

    private func condition(against element: [UInt8]?) throws(RequestError) -> Condition {
        guard let element else { return unknown }
        return try condition(element)
    }

    /// Neither it nor its negation holds.
    private var unknown: Condition { leaf(.compare(.equal, .null)) }

    /// PostgREST's clients write a list as an array literal and a dictionary as JSON, so `{}` can be either.
    private func containment(_ text: [UInt8]) throws(RequestError) -> Condition {
        func test(_ json: [UInt8]) -> Condition { leaf(operation == .cs ? .contains(json) : .isContained(json)) }
        func test(list: [JSONLiteral]) throws(RequestError) -> Condition {
            test(try json(JSONLiteral.array(list).bytes))
        }
        guard let elements = ArraySyntax(whole: text)?.elements.map(\.spellings) else { return test(try json(text)) }
        if elements.isEmpty { return .any([test(try json(text)), try test(list: [])]) }
        if operation == .cd { return try test(list: elements.flatMap(\.self)) }
        var parts = [try test(list: elements.filter { $0.count == 1 }.flatMap(\.self))]
        for spellings in elements where spellings.count > 1 {
            parts.append(.any([try test(list: [spellings[0]]), try test(list: [spellings[1]])]))
        }
        return .all(parts)
    }

    private func leaf(_ check: Check) -> Condition {
        term.isComputed ? Condition(computed: term, check) : .test(term, check, isNegated: false)
    }

    private func value(_ text: [UInt8]) throws(RequestError) -> Value {
        if term.type == .json {
            let canonical = Value.text(try json(text))
            do { return try canonical.withView(StoredJSON().sortKey) } catch { throw RequestError(error) }
        }
        guard term.type != .text, case .column(let column, _) = term else { return .text(text) }
        let spelled = String(decoding: text, as: UTF8.self)
        if let value = try? column.attribute.value(fromText: spelled), value != .null { return value }
        // As in PostgreSQL, a time is dropped from a date as it is written, whatever its offset.
        if column.type == .date, Timestamp.parse(spelled) != nil,
            let day = try? column.attribute.value(fromText: String(spelled.prefix(10))), day != .null
        {
            return day
        }
        let hint: String? =
            switch column.type {
            case _ where spelled == "null": "Test for null with is.null."
            case .enumeration: RequestError.hint(for: spelled, among: column.attribute.values)
            case .timestamp: "Write it as 2024-01-02T03:04:05Z. The + of an offset must be sent as %2B."
            case .date: "Write it as 2024-01-02."
            default: nil
            }
        throw RequestError(
            .badValue, "\(excerpt(text)) is no value of \(name), whose type is \(term.type.rawValue)", hint: hint)
    }

    private func json(_ text: [UInt8]) throws(RequestError) -> [UInt8] {
        guard term.type == .json else { throw wrongType(operation.rawValue, needs: "json") }
        var canonical = ByteBuffer()
        do {
            try text.withSlice { try CanonicalJSON().append($0, to: &canonical) }
        } catch {
            throw RequestError(
                .badValue, "\(excerpt(text)) is not JSON", details: "\(error)",
                hint: "Put a string in double quotes, or compare text with ->>.")
        }
        return canonical.slice.array
    }

    private func pattern(_ text: String) throws(RequestError) -> any TextTest {
        guard [.text, .enumeration, .timestamp, .date].contains(term.type) else {
            throw wrongType(operation.rawValue, needs: "text")
        }
        do {
            return operation == .like || operation == .ilike
                ? try LikePattern(text, foldsCase: operation == .ilike)
                : try RegularExpression(text, foldsCase: operation == .imatch)
        } catch {
            throw RequestError(error)
        }
    }

    private func search(_ text: [UInt8]) throws(RequestError) -> Condition {
        guard case .column(let column, _) = term, column.isSearchable else {
            throw RequestError(
                .unsupported, "\(name) is not indexed for full-text search",
                hint: "List it under the entity's search, or use ilike.")
        }
        let search = SearchSyntax(term: term)
        return switch operation {
        case .plfts: search.allWords(text)
        case .phfts: search.phrase(text)
        case .wfts: search.web(text)
        default: try search.expression(text, of: name)
        }
    }

    private func wrongType(_ test: String, needs: String) -> RequestError {
        RequestError(
            .wrongType, "\(test) applies to \(needs), and here \(name) is \(term.type.rawValue)",
            hint: term.type == .json ? "->> gives the text of a member." : nil)
    }
}
