import SyncdJSONStream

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
        /// `$from`, `$to` and `$next`, which take no steps.
        case window(TimeWindow.Edge)
    }

    package enum Step: Sendable, Hashable {
        /// The name in UTF-8.
        case member([UInt8])
        case element(Int)
        /// `[member=value]`: the first element that has this text there.
        case match(member: [UInt8], text: [UInt8])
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

extension JSONLiteral {
    /// Follows steps that are no wildcards.
    package func value(at steps: [Path.Step]) -> JSONLiteral? {
        steps.reduce(Optional.some(self)) { value, step in
            switch (step, value) {
            case (.member(let name), _): value?[String(decoding: name, as: UTF8.self)]
            case (.element(let index), .array(let elements)?): elements.dropFirst(index).first
            case (.match(let member, let text), .array(let elements)?):
                elements.first { $0.value(at: [.member(member)])?.scalarText?.utf8.elementsEqual(text) == true }
            default: nil
            }
        }
    }
}
