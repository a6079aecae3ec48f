import SyncdHTTPClient
import SyncdJSONStream
import SyncdModel

/// The request for one page. It holds no secret: those are filled in for each attempt, since a 401 can renew them.
struct PageRequest: Sendable, Equatable {
    private struct Assignment: Equatable {
        let parameter: Parameter
        let value: JSONLiteral
    }

    let options: RequestOptions
    var bindings: Bindings
    /// Where the page before leads. Its path and query replace the configured ones.
    var link: HTTPURL?
    private let linkBases: [HTTPURL]
    private var assignments: [Assignment] = []

    /// `linkBases` are for a `url` that starts with a parent's link.
    init(_ options: RequestOptions, bindings: Bindings, linkBases: [HTTPURL] = []) {
        (self.options, self.bindings, self.linkBases) = (options, bindings, linkBases)
    }

    mutating func set(_ parameter: Parameter, to value: JSONLiteral) {
        assignments.removeAll { $0.parameter == parameter }
        assignments.append(Assignment(parameter: parameter, value: value))
    }

    /// The same for the page with this number, offset or token.
    func turned(to page: JSONLiteral, by parameter: Parameter) -> PageRequest {
        var copy = self
        copy.bindings.values[.page] = .literal(page)
        copy.set(parameter, to: page)
        return copy
    }

    /// Without `secrets` it has stand-ins for them, and serves to tell requests apart.
    func filled(with secrets: [Secret: String] = [:]) throws(Failure) -> FilledRequest {
        var bindings = bindings
        bindings.bind(secrets)
        let url = try Address(options.location.template, bindings: bindings).url(linkBases: linkBases)
        var request = try FilledRequest(options, url: url, bindings: bindings)
        for each in assignments { request.set(each.parameter, to: each.value) }
        if let link { (request.url.path, request.url.query) = (link.path, link.query) }
        return request
    }

    /// Equal for the requests of one parent for as long as what they take from it stays the same.
    func parentIdentity() throws(Failure) -> String {
        var identity = try Address(options.location.template, withParentOf: bindings).url(linkBases: linkBases).text
        identity += " "
        for placeholder in options.placeholdersBesideURL where placeholder.isOfParent {
            identity += try bindings.filling(for: placeholder)?.json.description ?? ""
            identity += ","
        }
        return identity
    }
}
