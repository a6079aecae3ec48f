/// All that is wrong with a configuration, in the order of the file. It prints as one line for each error.
package struct ConfigurationErrors: Error, Sendable, Equatable, CustomStringConvertible {
    package struct Item: Sendable, Hashable {
        /// Nil where the fault is with the file as a whole.
        package let place: Place?
        package let message: String
    }

    package let path: String
    package let items: [Item]

    init(path: String, items: [Item]) {
        self.path = path
        self.items = items
    }

    init(path: String, _ message: String) { self.init(path: path, items: [Item(place: nil, message: message)]) }

    package var lines: [String] {
        items.map { item in
            printable((item.place?.name(under: path) ?? path) + ": " + item.message)
        }
    }

    package var description: String { lines.joined(separator: "\n") }
}

/// A position in the file, in characters, from 1.
package struct Place: Sendable, Hashable, Comparable {
    package let line: Int
    package let column: Int
    /// Nil in the configuration's own file.
    var file: IncludedFile?

    static let start = Place(line: 1, column: 1)

    package static func < (left: Place, right: Place) -> Bool {
        (left.file?.path ?? "", left.line, left.column) < (right.file?.path ?? "", right.line, right.column)
    }

    func `in`(_ file: IncludedFile?) -> Place { Place(line: line, column: column, file: file) }

    /// As `file:line:column`, where `path` is that of the configuration.
    func name(under path: String) -> String { "\(file?.path ?? path):\(line):\(column)" }
}

/// Text from the file must neither break a line nor steer a terminal.
private func printable(_ text: String) -> String {
    var result = ""
    for scalar in text.unicodeScalars {
        switch scalar.properties.generalCategory {
        case .control, .format, .lineSeparator, .paragraphSeparator: result += scalar.escaped(asASCII: true)
        default: result.unicodeScalars.append(scalar)
        }
    }
    return result
}
