import SyncdBytes
import SyncdJSONStream
import SyncdModel

/// One condition, as of a `where`. YAML leaves it open whether `7` is a number, so scalars compare by their text.
/// A number or a boolean also matches its other spellings.
final class Filter {
    let selector: Selector
    private let isNegated: Bool
    private let takesNull: Bool
    private let words: WordList
    private let numbers: [CursorRank]
    private let truths: [Bool]
    private let containers: WordList
    private let contained: [UInt8]?
    private let canonical = CanonicalJSON()
    private var scratch = ByteBuffer()

    /// With a `key`, a path that never matches gets a warning that names it.
    init(
        _ condition: PathCondition, selectors: inout SelectorSet, watchedAs key: String? = nil,
        in place: SelectorSet.Place = .record
    ) {
        takesNull = condition.values.contains(.null)
        // A condition that asks for absence, or that excludes a value, is at home where no record has the member.
        selector = selectors.add(
            .path(condition.path), watchedAs: key, in: place, isExplicit: !condition.isNegated && !takesNull)
        contained = condition.contained.map { Array($0.utf8) }
        isNegated = condition.isNegated
        words = WordList(condition.values.compactMap(\.scalarText))
        numbers = condition.values.compactMap { if case .number = $0 { CursorRank($0) } else { nil } }
        truths = [true, false].filter { condition.values.contains(.boolean($0)) }
        let json = Attribute(name: "", type: .json)
        containers = WordList(
            condition.values.compactMap { literal in
                guard literal.scalarText == nil, case .text(let bytes)? = try? json.value(from: literal) else {
                    return nil
                }
                return String(decoding: bytes, as: UTF8.self)
            })
    }

    /// `item` is what the selector found. An absent member counts as null, and under a wildcard any match will do.
    func keeps(_ item: Item?) -> Bool {
        guard let item, item.kind != .null else { return takesNull != isNegated }
        var isFound = false
        selector.forEachMatch(below: item) { isFound = isFound || matches($0) }
        return isFound != isNegated
    }

    private func matches(_ item: Item) -> Bool {
        if let container = item.container {
            scratch.removeAll()
            guard !containers.isEmpty, (try? canonical.append(container.raw, to: &scratch)) != nil else { return false }
            return containers.find(scratch.slice) != nil
        }
        guard let scalar = item.scalar(scratch: &scratch) else { return false }
        if scalar.kind == .null { return takesNull }
        if let contained { return scalar.kind == .string && scalar.text.contains(text: contained) }
        if words.find(scalar.text) != nil { return true }
        if !truths.isEmpty, let truth = scalar.truth, truths.contains(truth) { return true }
        return scalar.kind == .number && !numbers.isEmpty
            && numbers.contains(CursorRank(scalar.text, scratch: &scratch))
    }
}

extension [Filter] {
    /// Whether each holds for the frame's record or document.
    func hold(in frame: Frame) -> Bool { allSatisfy { $0.keeps($0.selector.watchedItem(in: frame)) } }
}
