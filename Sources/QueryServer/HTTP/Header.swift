/// A header, with its name in any case.
package struct Header: Sendable, Equatable {
    package let name: String
    package let value: String

    package init(_ name: String, _ value: String) {
        self.name = name
        self.value = value
    }

    func has(name other: String) -> Bool {
        name.utf8.count == other.utf8.count && zip(name.utf8, other.utf8).allSatisfy { $0 | 0x20 == $1 | 0x20 }
    }
}

extension [Header] {
    /// The values of the headers with this name, as one list.
    package subscript(name: String) -> String? {
        var found: String?
        for header in self where header.has(name: name) {
            found = found.map { "\($0), \(header.value)" } ?? header.value
        }
        return found
    }
}

extension String {
    /// The items of a header's list, in lower case and without spaces.
    func listItems(separator: Unicode.Scalar = ",") -> [String] {
        utf8.split(separator: UInt8(ascii: separator)).map { item in
            String(decoding: item.filter { $0 > 0x20 }, as: UTF8.self).lowercased()
        }
    }
}
