import SyncdLocalStore

/// `name { ->key | ->>key | ->index }`
struct FieldSyntax {
    let name: Cursor.Name
    private(set) var path: [JSONStep] = []
    private var asText = false

    /// Reads the arrows after a name.
    init(_ name: Cursor.Name, _ cursor: inout Cursor) throws(RequestError) {
        self.name = name
        while cursor.isAt("->") {
            guard !asText else {
                throw cursor.unexpected("no arrow after ->>", hint: "Only the last arrow may be ->>.")
            }
            try cursor.expect("->")
            asText = cursor.take(">")
            let step = try cursor.name()
            path.append((step.isQuoted ? nil : Int(step.text)).map(JSONStep.index) ?? .key(Array(step.text.utf8)))
        }
    }

    init(_ cursor: inout Cursor) throws(RequestError) { try self.init(cursor.name(), &cursor) }

    /// The path's last key.
    var outputName: String {
        for case .key(let key) in path.reversed() { return String(decoding: key, as: UTF8.self) }
        return name.text
    }

    func term(in table: QuerySchema.Table) throws(RequestError) -> Term {
        guard let column = table.column(named: name.text) else {
            throw RequestError(
                .unknownColumn, "\(table.name) has no column \(excerpt(name.text))",
                hint: table.relationshipNames.contains(name.text)
                    ? "It is a relationship. Embed it with select=\(name.text)(*)."
                    : RequestError.hint(for: name.text, among: table.columns.map(\.name)))
        }
        return try term(within: .column(column, via: []))
    }

    /// Follows the arrows from the value that the name stands for.
    func term(within whole: Term) throws(RequestError) -> Term {
        if path.isEmpty { return whole }
        guard whole.type == .json else {
            throw RequestError(.wrongType, "arrows apply to json, and \(name.text) is \(whole.type.rawValue)")
        }
        return .member(whole, path: path, asText: asText)
    }
}
