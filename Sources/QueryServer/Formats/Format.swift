/// How rows are written.
enum Format: UInt8 {
    case array, object, ndjson, csv

    var contentType: String {
        switch self {
        case .array: Response.json
        case .object: "application/vnd.pgrst.object+json; charset=utf-8"
        case .ndjson: "application/x-ndjson; charset=utf-8"
        case .csv: "text/csv; charset=utf-8"
        }
    }

    /// The one that `Accept` likes best.
    init(accepting header: String?) throws(RequestError) {
        guard let header, !header.isEmpty, header != "*/*", header != "application/json" else {
            self = .array
            return
        }
        var best: (format: Format, rank: (quality: Double, exactness: Int))?
        for choice in header.listItems() {
            let parts = choice.listItems(separator: ";")
            guard let name = parts.first, let format = Format(name), !parts.contains("nulls=stripped") else { continue }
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

    private init?(_ mediaType: String) {
        switch mediaType {
        case "*/*", "application/*", "application/json", "application/vnd.pgrst.array+json": self = .array
        case "application/vnd.pgrst.object+json", "application/vnd.pgrst.object": self = .object
        case "application/x-ndjson": self = .ndjson
        case "text/csv", "text/*": self = .csv
        default: return nil
        }
    }
}
