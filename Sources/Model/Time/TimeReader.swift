import SyncdBytes

/// Reads moments, in microseconds since 1970, the way one field spells them.
package struct TimeReader {
    /// For a count since 1970, the power of ten that makes it microseconds.
    private var epochPower: Int?
    private var pattern: TimePattern?
    private let zone: Zone?
    /// For a list of formats, a reader for each.
    private var alternatives: [TimeReader] = []

    package init(_ reading: ValueReading) {
        zone = reading.zone
        switch reading.timeFormat {
        case .epochSeconds: epochPower = 6
        case .epochMilliseconds: epochPower = 3
        case .epochMicroseconds: epochPower = 0
        case .pattern(let text): pattern = try? TimePattern(text)
        case .anyOf(let formats):
            alternatives = formats.map { format in
                var single = reading
                single.timeFormat = format
                return TimeReader(single)
            }
        case nil: break
        }
    }

    package func moment(of text: ByteSlice) throws(ConversionFault) -> Int64 {
        guard alternatives.isEmpty else {
            return try first { (each) throws(ConversionFault) in try each.moment(of: text) }
        }
        if let counted = try count(in: text) { return try inRange(counted) }
        let time = try civilTime(of: text)
        let local = time.secondsSince1970
        let offset = time.offset ?? zone?.offset(atLocal: local) ?? 0
        return try inRange(Int64(local - offset) * 1_000_000 + Int64(time.microsecond))
    }

    /// Midnight UTC of the day that the text names. It must say no more than the day.
    func midnight(of text: ByteSlice) throws(ConversionFault) -> Int64 {
        guard alternatives.isEmpty else {
            return try first { (each) throws(ConversionFault) in try each.midnight(of: text) }
        }
        var local: Int64
        if let counted = try count(in: text) {
            local = try inRange(counted)
            local += Int64(zone?.offset(atUTC: Int(local).floorDivided(by: 1_000_000).quotient) ?? 0) * 1_000_000
        } else {
            let time = try civilTime(of: text)
            guard time.offset ?? 0 == 0 else { throw .hasTimeOfDay }
            local = Int64(time.secondsSince1970) * 1_000_000 + Int64(time.microsecond)
        }
        guard local % 86_400_000_000 == 0 else { throw .hasTimeOfDay }
        return try inRange(local)
    }

    /// If none reads the text, the fault is that of the first whose shape it has.
    private func first(_ read: (TimeReader) throws(ConversionFault) -> Int64) throws(ConversionFault) -> Int64 {
        var fault = ConversionFault.wrongType
        for alternative in alternatives {
            do {
                return try read(alternative)
            } catch {
                if fault == .wrongType { fault = error }
            }
        }
        throw fault
    }

    /// A number under an epoch format, or the milliseconds in `/Date(836438400000+0100)/`, whose offset is a remark.
    private func count(in text: ByteSlice) throws(ConversionFault) -> Int64? {
        if let epochPower, let number = DecimalNumber(text) {
            guard let scaled = number.scaled(byPowerOfTen: epochPower) else { throw .outOfRange }
            return scaled.value
        }
        var cursor = TextCursor(text)
        guard cursor.take("/"), cursor.take(word: "date(") else { return nil }
        let sign = cursor.sign() ?? 1
        guard let milliseconds = cursor.number(digits: 1...15) else { return nil }
        _ = cursor.offset()
        return cursor.take(")") && cursor.take("/") && cursor.isAtEnd ? Int64(sign * milliseconds) * 1000 : nil
    }

    private func civilTime(of text: ByteSlice) throws(ConversionFault) -> CivilTime {
        guard var time = pattern == nil ? CivilTime(text) : pattern?.read(text) else { throw .wrongType }
        guard time.exists else { throw .noSuchTime }
        if let name = time.abbreviation {
            // The zone's own comes first: in Shanghai, CST is not Chicago's time.
            time.offset = zone?.offset(of: name, atLocal: time.secondsSince1970) ?? name.offsetInMail
            guard time.offset != nil else { throw .unknownZone }
        }
        return time
    }

    private func inRange(_ moment: Int64) throws(ConversionFault) -> Int64 {
        guard Timestamp.range.contains(moment) else { throw .outOfRange }
        return moment
    }
}
