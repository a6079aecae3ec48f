import SyncdBytes
import SyncdJSONStream

/// Reads a tree whose values take the shape of what they happen to hold, as XML's elements do. One value is also a
/// list of one, and none an empty list. Text is also an object with `#text`, and the other way round.
final class LooseTree {
    /// What a field makes of the value that its path leads to.
    enum Expectation { case text, whole, list }

    private let textSymbol: Int32
    /// For a name such as `creator`, those such as `dc:creator` that other paths read.
    private var prefixed: [Int32: [Int32]] = [:]
    private let document = JSONDocument()
    private let emptyList: JSONValue?
    private let emptyText: JSONValue?

    init(symbols: inout Symbols) {
        textSymbol = symbols.number(of: Array("#text".utf8))
        let constants = "[[],\"\"]".withSlice { [document] in try? document.read($0) }
        (emptyList, emptyText) = (constants?[0], constants?[1])
        for name in symbols.names {
            guard let colon = name.lastIndex(of: UInt8(ascii: ":")), name.first != UInt8(ascii: "@") else { continue }
            prefixed[symbols.number(of: Array(name[(colon + 1)...])), default: []].append(symbols.number(of: name))
        }
    }

    /// Whether a document's member is the wanted one, but for a prefix.
    static func hasPrefix(_ member: ByteSlice, before wanted: [UInt8]) -> Bool {
        let start = member.count - wanted.count
        return start > 1 && member[0] != UInt8(ascii: "@") && member[start - 1] == UInt8(ascii: ":")
            && member.has(wanted, at: start)
    }

    /// For a step that finds nothing as it is written.
    func take(stepAt index: Int, of selector: Selector, from value: JSONValue) -> JSONValue? {
        guard value.kind != .array else { return nil }
        switch selector.steps[index] {
        case .member(textSymbol): return value.kind == .string ? value : nil
        case .member(let symbol): return prefixed[symbol]?.lazy.compactMap(value.member).first
        case .element(0), .everyElement: return value
        case .match(let member, _):
            guard case .match(_, let text)? = selector.path?.steps[index] else { return nil }
            var scratch = ByteBuffer()
            return value.member(member)?.isSpelled(text, scratch: &scratch) == true ? value : nil
        case .element, .everyMember: return nil
        }
    }

    /// What stands at the end of the selector's steps before the first wildcard.
    func follow(_ selector: Selector, from start: JSONValue) -> Item? {
        var value = start
        for index in 0..<selector.plainCount {
            guard let next = selector.take(stepAt: index, from: value) else {
                let isList = selector.hasWildcard || selector.expectation == .list
                let isEnclosed = value.kind == .object || value.raw.count == 2
                return isList && isEnclosed && index == selector.plainCount - 1 ? emptyList.map(Item.json) : nil
            }
            value = next
        }
        return .json(selector.hasWildcard ? value : settle(value, as: selector.expectation))
    }

    func settle(_ value: JSONValue, as expectation: Expectation) -> JSONValue {
        expectation == .text && value.kind == .object ? value.member(textSymbol) ?? emptyText ?? value : value
    }

    /// The steps that remain to be read in a single value, where a path expects a list.
    static func paths(forOne path: ArraySlice<Path.Step>) -> [ArraySlice<Path.Step>] {
        if case .match(let member, _)? = path.first { return [path.dropFirst(), [.member(member)]] }
        return [path.drop { $0 == .element(0) || $0 == .everyElement }]
    }

    func ownText(of item: Item) -> Item? { item.container?.member(textSymbol).map(Item.json) }

    func readsOnlyText(_ selector: Selector) -> Bool {
        guard selector.steps.count == 1, case .member(textSymbol) = selector.steps[0] else { return false }
        return true
    }

    /// Whether this is the list that stands for an absent member.
    func isNone(_ item: Item) -> Bool {
        item.container?.raw.unsafeBytes.baseAddress == emptyList?.raw.unsafeBytes.baseAddress
    }
}
