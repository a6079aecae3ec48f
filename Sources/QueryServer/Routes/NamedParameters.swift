/// The parameters of a route that has a fixed set of them. Any other is refused.
struct NamedParameters {
    private let parameters: [Parameter]

    init(_ request: Request, allowing names: [String]) throws(RequestError) {
        parameters = try request.parameters()
        guard let unknown = parameters.first(where: { !names.contains($0.name) }) else { return }
        throw RequestError(
            .syntax, "\(request.path) has no parameter \(excerpt(unknown.name))",
            hint: RequestError.hint(for: unknown.name, among: names))
    }

    func all(_ name: String) -> [String] { parameters.filter { $0.name == name }.map(\.text) }

    func one(_ name: String) throws(RequestError) -> String? {
        let values = all(name)
        guard values.count <= 1 else { throw RequestError(.syntax, "the parameter \(name) is given more than once") }
        return values.first
    }
}
