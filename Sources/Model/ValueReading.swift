/// How a feed spells the values of one field.
package struct ValueReading: Sendable, Equatable {
    package enum TimeFormat: Sendable, Equatable {
        case epochSeconds, epochMilliseconds, epochMicroseconds
        /// In the manner of `strptime`.
        case pattern(String)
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
