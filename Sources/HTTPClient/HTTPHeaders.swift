import SyncdCCurl

/// Header lines in their order. Names ignore case and may repeat.
package struct HTTPHeaders: Sendable, Equatable, ExpressibleByDictionaryLiteral {
    package struct Field: Sendable, Equatable {
        package var name: String
        package var value: String

        /// Whether it stays one header. libcurl sends line breaks as they are.
        package var isSendable: Bool {
            !name.isEmpty && name.utf8.allSatisfy { $0 > 0x20 && $0 < 0x7f && $0 != UInt8(ascii: ":") }
                && !value.utf8.contains { $0 == 0 || $0 == 0x0a || $0 == 0x0d }
        }
    }

    package internal(set) var fields: [Field]

    /// Whether it is a token, as RFC 9110 asks of a header's name.
    package static func isValid(name: String) -> Bool {
        !name.isEmpty && name.utf8.allSatisfy { HTTPURL.isUnreserved($0) || "!#$%&'*+^`|".utf8.contains($0) }
    }

    /// Whether it has no control character but tabs.
    package static func isValid(value: String) -> Bool {
        value.utf8.allSatisfy { ($0 >= 0x20 && $0 != 0x7f) || $0 == UInt8(ascii: "\t") }
    }

    package init(dictionaryLiteral elements: (String, String)...) {
        fields = elements.map { Field(name: $0, value: $1) }
    }

    /// The first value. Setting it replaces all of that name.
    package subscript(name: String) -> String? {
        get { values(name).first }
        set {
            let wanted = name.lowercased()
            fields.removeAll { $0.name.lowercased() == wanted }
            if let newValue { add(name, newValue) }
        }
    }

    package func values(_ name: String) -> [String] {
        let wanted = name.lowercased()
        return fields.filter { $0.name.utf8.count == wanted.utf8.count && $0.name.lowercased() == wanted }.map(\.value)
    }

    package mutating func add(_ name: String, _ value: String) { fields.append(Field(name: name, value: value)) }

    /// The header as an HTTP date, in seconds since 1970.
    package func date(_ name: String) -> Int? {
        guard let seconds = self[name].map({ curl_getdate($0, nil) }), seconds != -1 else { return nil }
        return seconds
    }
}
