extension Request {
    private static let mediaTypes = ["csv": "text/csv", "json": "application/json", "ndjson": "application/x-ndjson"]

    /// The same request with its `_format` parameter as `Accept`, which a link or a spreadsheet cannot send.
    func withFormatAsAccept() throws(RequestError) -> Request {
        // Every read comes through here, and few have an underscore or an escape at the start of a parameter.
        let (ampersand, starts) = (UInt8(ascii: "&"), (UInt8(ascii: "_"), UInt8(ascii: "%")))
        guard let mark = target.firstIndex(of: UInt8(ascii: "?")) else { return self }
        let mayHaveOne = (mark..<target.count - 1).contains { index in
            (index == mark || target[index] == ampersand)
                && (target[index + 1] == starts.0 || target[index + 1] == starts.1)
        }
        guard mayHaveOne else { return self }
        var formats: [String] = []
        var others: [ArraySlice<UInt8>] = []
        for pair in target[(mark + 1)...].split(separator: ampersand) {
            if let parameter = try Parameter.list(in: pair).first, parameter.name == "_format" {
                formats.append(parameter.text)
            } else {
                others.append(pair)
            }
        }
        guard let format = formats.first else { return self }
        guard formats.count == 1 else { throw RequestError(.syntax, "the parameter _format is given more than once") }
        guard let type = Self.mediaTypes[format] else {
            throw RequestError(
                .mediaType, "rows cannot be given as \(excerpt(format))", hint: "_format is csv, json or ndjson.")
        }
        var request = self
        request.target = Array(target[...mark]) + Array(others.joined(separator: [ampersand]))
        request.headers.removeAll { $0.has(name: "Accept") }
        request.headers.append(Header("Accept", type))
        return request
    }
}
