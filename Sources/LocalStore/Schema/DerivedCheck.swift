import SyncdModel
import SyncdSQLite

/// Tries the expressions of transient attributes as generated columns of a table in memory.
package enum DerivedCheck {
    package struct Fault: Sendable, Equatable {
        package let attribute: Int
        /// Continues "the expression …".
        package let message: String
    }

    static let countLimit = 200
    /// In bytes, with the expressions that it names written into it, as SQLite does when it compiles a statement.
    static let lengthLimit = 100_000

    /// Opens no database for an entity that has no transient attribute.
    package static func faults(in entity: Int, of model: Model) -> [Fault] {
        let attributes = model.entities[entity].attributes
        let derived = attributes.indices.filter { attributes[$0].derived != nil }
        guard !derived.isEmpty else { return [] }
        if let extra = derived.dropFirst(countLimit).first {
            return [
                Fault(attribute: extra, message: "is past the limit of \(countLimit) derived attributes in an entity")
            ]
        }
        if let long = firstTooLong(among: derived, of: attributes) {
            return [
                Fault(
                    attribute: long,
                    message: "has over \(lengthLimit) bytes, counting the derived attributes that it uses")
            ]
        }
        let columns = model.columns(of: entity)
        var faults = derived.compactMap { index in
            attributes[index].derived.flatMap(lexicalFault).map { Fault(attribute: index, message: $0) }
        }
        if faults.isEmpty, trial(columns, generating: Set(derived)) == nil { return [] }
        // Adding them one at a time blames a loop on the expression that closes it.
        var sound: Set<Int> = []
        for index in derived where !faults.contains(where: { $0.attribute == index }) {
            if let message = trial(columns, generating: sound.union([index])) {
                faults.append(Fault(attribute: index, message: message))
            } else {
                sound.insert(index)
            }
        }
        return faults
    }

    /// Each word that spells the name of a transient attribute counts as a use of it.
    private static func firstTooLong(among derived: [Int], of attributes: [Attribute]) -> Int? {
        let indexes = Dictionary(derived.map { (attributes[$0].name.lowercased(), $0) }) { first, _ in first }
        var lengths: [Int: Int] = [:]
        func length(of index: Int) -> Int {
            if let known = lengths[index] { return known }
            // A loop adds nothing here, and SQLite reports it.
            lengths[index] = 0
            let sql = attributes[index].generatingSQL ?? ""
            let words = sql.lowercased().split { !$0.isLetter && !$0.isNumber && $0 != "_" }
            let total = words.compactMap { indexes[String($0)] }.reduce(sql.utf8.count) { $0 + length(of: $1) }
            lengths[index] = min(total, lengthLimit + 1)
            return total
        }
        return derived.first { length(of: $0) > lengthLimit }
    }

    /// What SQLite has against a table in which these attributes are generated and the other columns plain.
    private static func trial(_ columns: [Column], generating: Set<Int>) -> String? {
        let definitions = columns.map { column in
            guard case .attribute(let index) = column.field, generating.contains(index),
                let sql = column.attribute.derived
            else { return quoted(column.name) }
            return "\(quoted(column.name)) AS (\(sql))"
        }
        do {
            let connection = try Connection(path: ":memory:", access: .create)
            try connection.execute("CREATE TABLE t (_plain, \(definitions.joined(separator: ", ")))")
            // Loops show when a statement is compiled, and the use of the clock when it runs.
            try connection.execute("INSERT INTO t DEFAULT VALUES; SELECT * FROM t")
            return nil
        } catch {
            let prefix = "no such column: "
            let nearest =
                error.message.hasPrefix(prefix)
                ? nearestName(to: String(error.message.dropFirst(prefix.count)), among: columns.map(\.name)) : nil
            return "is refused by SQLite: \(error.message)" + (nearest.map { ". Did you mean `\($0)`?" } ?? "")
        }
    }

    private static let timeFunctions: Set = ["date", "time", "datetime", "julianday", "unixepoch", "strftime"]

    /// Finds what would reach outside the parentheses that the store puts around the expression, and uses of the clock
    /// that a trial would miss because they lie in a branch.
    private static func lexicalFault(_ sql: String) -> String? {
        var rest = Array(sql.utf8)[...]
        if rest.contains(0) { return "holds a NUL character" }
        // For each open parenthesis, the word before it.
        var calls: [String] = []
        var word = ""
        var isAfterWord = false
        while let byte = rest.popFirst() {
            let character = Character(Unicode.Scalar(byte))
            switch character {
            case "'", "\"", "`", "[":
                guard let end = rest.firstIndex(of: character == "[" ? UInt8(ascii: "]") : byte) else {
                    return "has a quote that is not closed"
                }
                let text = String(decoding: rest[..<end], as: UTF8.self).lowercased()
                if character == "'", ["now", "localtime", "utc"].contains(text),
                    calls.last.map(timeFunctions.contains) == true
                {
                    return "is not deterministic: with '\(text)' its value would depend on more than the row"
                }
                rest = rest[(end + 1)...]
            case "(": calls.append(word.lowercased())
            case ")": if calls.popLast() == nil { return "closes a parenthesis that it did not open" }
            case ";": return "holds a `;`, and must be one expression"
            case "-" where rest.first == byte, "/" where rest.first == UInt8(ascii: "*"):
                return "holds an SQL comment. Use a YAML comment"
            default: break
            }
            if character.isLetter {
                word = (isAfterWord ? word : "") + String(character)
            } else if !character.isWhitespace {
                word = ""
            }
            isAfterWord = character.isLetter
        }
        return calls.isEmpty ? nil : "leaves a parenthesis open. Inside `{…}`, put quotes around one that has a comma"
    }
}
