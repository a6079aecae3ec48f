import SyncdBytes
import SyncdModel
import SyncdSQLite

extension Statement {
    func with(_ first: Int) -> Statement {
        bind(1, first)
        return self
    }

    func with(_ numbers: Int?...) -> Statement {
        for (offset, number) in numbers.enumerated() { bind(offset + 1, optional: number) }
        return self
    }

    func bind(_ index: Int, optional number: Int?) { bind(index, number.map { .integer(Int64($0)) } ?? .null) }

    func bind(_ index: Int, stored value: Value) { value.withView { bind(index, $0) } }

    func bind(_ index: Int, bytes: [UInt8]?) {
        if let bytes { bytes.withSlice { bind(index, blob: $0) } } else { bind(index, ValueView.null) }
    }

    func optionalInt(_ column: Int) -> Int? { isNull(column) ? nil : int(column) }

    func optionalString(_ column: Int) -> String? { isNull(column) ? nil : bytes(column).string }

    func map<Element>(_ transform: (Statement) throws -> Element) throws -> [Element] {
        defer { reset() }
        var elements: [Element] = []
        while try nextRow() { elements.append(try transform(self)) }
        return elements
    }

    func first<Element>(_ transform: (Statement) throws -> Element) throws -> Element? {
        defer { reset() }
        return try nextRow() ? transform(self) : nil
    }

    func hasRow() throws -> Bool { try first { _ in true } ?? false }
}

/// As many parameters as `count`, with commas between.
func placeholders(_ count: Int) -> String { repeatElement("?", count: count).joined(separator: ",") }
