/// A named time zone.
package struct Zone: Sendable, Equatable {
    package let name: String
}
