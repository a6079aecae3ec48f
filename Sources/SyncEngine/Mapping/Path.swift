/// A way into a JSON value.
package struct Path: Sendable, Hashable {
    package enum Root: Sendable, Hashable {
        /// The record, or for a path outside `map` the document.
        case current
        /// `$parent`, so many times over.
        case parent(levels: Int)
        /// `$key` and `$index`, which take no steps.
        case key, index
        /// `$last`, the last record of a page.
        case last
    }

    package enum Step: Sendable, Hashable {
        /// The name in UTF-8.
        case member([UInt8])
        case element(Int)
        /// `[*]`
        case everyElement
        /// `.*`
        case everyMember
    }

    package var root: Root
    package var steps: [Step]

    package init(root: Root = .current, steps: [Step] = []) {
        self.root = root
        self.steps = steps
    }

    package init(member name: String) { self.init(steps: [.member(Array(name.utf8))]) }
}
