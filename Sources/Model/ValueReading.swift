/// How a feed spells the values of one field.
package struct ValueReading: Sendable, Equatable {
    package enum TimeFormat: Sendable, Equatable {
        case epochSeconds, epochMilliseconds, epochMicroseconds
        /// In the manner of `strptime`.
        case pattern(String)
        /// The first of these that reads the text. None is itself a list.
        case anyOf([TimeFormat])

        package var alternatives: [TimeFormat] { if case .anyOf(let formats) = self { formats } else { [self] } }
    }

    package var timeFormat: TimeFormat?
    /// For times without an offset.
    package var zone: Zone?
    /// Strings that mean null.
    package var nulls: [String] = []
    package var trims = false
    package var thousands: String?
    package var decimal: String?

    package init() {}
}
