import SyncdHTTPClient
import SyncdJSONStream

/// The parts of a request that differ from page to page. It holds none of the configured secrets.
struct PageRequest: Sendable, Equatable {
    var url: HTTPURL
    var body: JSONLiteral?

    mutating func set(_ parameter: Parameter, to value: JSONLiteral) {
        switch parameter {
        case .query(let name): url.setParameter(name, to: value.scalarText ?? value.description)
        case .body(let names): body = Self.setting(names[...], to: value, in: body)
        }
    }

    func setting(_ parameter: Parameter, to value: JSONLiteral) -> PageRequest {
        var copy = self
        copy.set(parameter, to: value)
        return copy
    }

    /// Equal for equal requests.
    var identity: String { url.text + " " + (body?.description ?? "") }

    private static func setting(
        _ names: ArraySlice<String>, to value: JSONLiteral, in old: JSONLiteral?
    ) -> JSONLiteral {
        guard let name = names.first else { return value }
        var members: [JSONLiteral.Member] = []
        if case .object(let existing) = old { members = existing }
        if let index = members.firstIndex(where: { $0.name == name }) {
            members[index].value = setting(names.dropFirst(), to: value, in: members[index].value)
        } else {
            members.append(.init(name: name, value: setting(names.dropFirst(), to: value, in: nil)))
        }
        return .object(members)
    }
}
