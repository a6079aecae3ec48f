/// How rows are written.
struct Format: Equatable {
    enum Kind: Int { case array, object, ndjson, csv }

    static let array = Format(kind: .array)
    static let object = Format(kind: .object)
    static let ndjson = Format(kind: .ndjson)
    static let csv = Format(kind: .csv)

    let kind: Kind
    /// Whether objects leave out the members that are null, at any depth.
    var stripsNulls = false

    /// Tells the formats apart in an `ETag`.
    var number: Int { kind.rawValue + (stripsNulls ? 4 : 0) }

    var contentType: String {
        switch (kind, stripsNulls) {
        case (.array, false): Response.json
        case (.array, true): "application/vnd.pgrst.array+json;nulls=stripped; charset=utf-8"
        case (.object, false): "application/vnd.pgrst.object+json; charset=utf-8"
        case (.object, true): "application/vnd.pgrst.object+json;nulls=stripped; charset=utf-8"
        case (.ndjson, _): "application/x-ndjson; charset=utf-8"
        case (.csv, _): "text/csv; charset=utf-8"
        }
    }
}

extension Format {
    /// The one that `Accept` likes best.
    init(accepting header: String?) throws(RequestError) {
        guard let header, !header.isEmpty, header != "*/*", header != "application/json" else {
            self = .array
            return
        }
        var best: (format: Format, rank: (quality: Double, exactness: Int))?
        for choice in header.listItems() {
            let parts = choice.listItems(separator: ";")
            guard let name = parts.first, let kind = Self.kind(of: name) else { continue }
            let format = Format(kind: kind, stripsNulls: parts.contains("nulls=stripped"))
            if kind == .csv, format.stripsNulls { continue }
            let quality = parts.first { $0.hasPrefix("q=") }.flatMap { Double($0.dropFirst(2)) } ?? 1
            let rank = (quality, name.hasSuffix("*") ? 0 : 1)
            if quality > 0, best.map({ rank > $0.rank }) ?? true { best = (format, rank) }
        }
        guard let best else {
            throw RequestError(
                .mediaType, "rows cannot be given as \(excerpt(header))",
                hint: "Accept application/json, application/vnd.pgrst.object+json, application/x-ndjson or text/csv.")
        }
        self = best.format
    }

    private static func kind(of mediaType: String) -> Kind? {
        switch mediaType {
        case "*/*", "application/*", "application/json": .array
        case "application/vnd.pgrst.array+json", "application/vnd.pgrst.array": .array
        case "application/vnd.pgrst.object+json", "application/vnd.pgrst.object": .object
        case "application/x-ndjson": .ndjson
        case "text/csv", "text/*": .csv
        default: nil
        }
    }
}
