import SyncdHTTPClient

/// RFC 8288. Commas and semicolons occur inside `<…>` and quotes, so the header is scanned and not split.
enum LinkHeader {
    static func next(in headers: HTTPHeaders) -> String? {
        for value in headers.values("Link") {
            var rest = Array(value.utf8)[...]
            while let open = rest.firstIndex(of: UInt8(ascii: "<")),
                let close = rest[open...].firstIndex(of: UInt8(ascii: ">"))
            {
                let target = String(decoding: rest[open + 1..<close], as: UTF8.self)
                rest = rest[(close + 1)...]
                let parameters = parameters(takenFrom: &rest)
                let isNext = parameters.first { $0.first == "rel" }?.dropFirst().contains("next") == true
                // Sentry's last page too has a next link, and marks it so.
                if isNext, !target.isEmpty, !parameters.contains(["results", "false"]) { return target }
            }
        }
        return nil
    }

    /// Takes the parameters of one link, and gives each as its name and the words of its value.
    private static func parameters(takenFrom rest: inout ArraySlice<UInt8>) -> [[Substring]] {
        var parameters: [[UInt8]] = [[]]
        var isQuoted = false
        while let byte = rest.popFirst(), isQuoted || byte != UInt8(ascii: ",") {
            switch byte {
            case UInt8(ascii: "\""): isQuoted.toggle()
            case UInt8(ascii: "\\") where isQuoted: _ = rest.popFirst()
            case UInt8(ascii: ";") where !isQuoted: parameters.append([])
            default: parameters[parameters.count - 1].append(byte)
            }
        }
        return parameters.map { parameter in
            String(decoding: parameter, as: UTF8.self).lowercased().split { $0.isWhitespace || "='".contains($0) }
        }
    }
}
