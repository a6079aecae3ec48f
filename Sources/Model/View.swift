/// A named query, which the store keeps as an SQL view.
package struct View: Sendable, Equatable, Codable {
    package struct Column: Sendable, Equatable, Codable {
        package let name: String
        /// What it is taken from. Nil for one that the query computes, which can hold values of any kind.
        package let attribute: Attribute?

        package init(name: String, attribute: Attribute?) { (self.name, self.attribute) = (name, attribute) }
    }

    package let name: String
    package let sql: String
    package var columns: [Column] = []
    /// The entities that it reads.
    package var sources: [Int] = []

    package init(name: String, sql: String) { (self.name, self.sql) = (name, sql) }
}
