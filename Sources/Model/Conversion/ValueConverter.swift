import SyncdBytes
import SyncdJSONStream

/// A JSON string after decoding, or a number or boolean as written.
@usableFromInline
package struct Scalar {
    @usableFromInline package var kind: JSONKind
    @usableFromInline package var text: ByteSlice

    @inlinable package init(_ kind: JSONKind, _ text: ByteSlice) {
        self.kind = kind
        self.text = text
    }
}

/// Why a scalar is not a value of a type. `ValueConverter.explain` puts it in words.
package enum ConversionFault: Error, Sendable {
    case wrongType, notWhole, ambiguousPoint, outOfRange, noSuchTime, hasTimeOfDay, unknownZone
}

/// Turns the scalars of one field into stored values, without allocating. One thread uses it at a time.
package final class ValueConverter {
    package let attribute: Attribute
    let reading: ValueReading
    private let type: AttributeType
    private let trims: Bool
    private let nulls: WordList
    private let spellings: WordList
    private let marks: NumberMarks?
    private let times: TimeReader
    @exclusivity(unchecked) private var unmarked = ByteBuffer()
    @exclusivity(unchecked) private var scratch = ByteBuffer()

    package init(_ attribute: Attribute, reading: ValueReading = ValueReading()) {
        self.attribute = attribute
        self.reading = reading
        type = attribute.type
        trims = reading.trims || (type != .text && type != .json)
        nulls = WordList(reading.nulls)
        spellings = WordList(attribute.values)
        marks = NumberMarks(reading)
        times = TimeReader(reading)
    }

    /// Text in the result is borrowed from the scalar, or from this converter until its next use.
    package func convert(_ scalar: Scalar) throws(ConversionFault) -> ValueView {
        if scalar.kind == .null { return .null }
        guard scalar.kind != .array, scalar.kind != .object else { throw .wrongType }
        let isString = scalar.kind == .string
        let text = trims && isString ? scalar.text.trimmed : scalar.text
        if !nulls.isEmpty, nulls.find(text) != nil || nulls.find(scalar.text) != nil { return .null }
        if text.isEmpty, type != .text, type != .json { return .null }
        switch type {
        case .text:
            return .text(text)
        case .json:
            guard isString else { return .text(text) }
            scratch.removeAll()
            scratch.appendJSONString(text)
            return .text(scratch.slice)
        case .integer:
            if isString, marks == nil, NumberMarks.pointMayGroup(in: text) { throw .ambiguousPoint }
            guard let number = DecimalNumber(isString ? withoutMarks(text) : text) else { throw .wrongType }
            guard let (value, isExact) = number.scaled() else { throw .outOfRange }
            guard isExact else { throw .notWhole }
            return .integer(value)
        case .real:
            guard let number = DecimalNumber(isString ? withoutMarks(text) : text) else { throw .wrongType }
            let value = number.nearestDouble(scratch: &scratch)
            guard value.isFinite else { throw .outOfRange }
            return .real(value)
        case .boolean:
            guard let truth = scalar.truth else { throw .wrongType }
            return .integer(truth ? 1 : 0)
        case .enumeration:
            guard let spelling = spellings.find(text) ?? spellings.findIgnoringCase(text) else { throw .wrongType }
            return .text(spelling)
        case .timestamp:
            scratch.removeAll()
            scratch.appendTimestamp(try times.moment(of: text))
            return .text(scratch.slice)
        case .date:
            scratch.removeAll()
            scratch.appendDate(try times.midnight(of: text))
            return .text(scratch.slice)
        }
    }

    /// Empty if a mark is out of place.
    private func withoutMarks(_ text: ByteSlice) -> ByteSlice {
        guard let marks else { return text }
        return marks.normalize(text, into: &unmarked) ? unmarked.slice : .empty
    }
}
