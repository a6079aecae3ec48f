import SyncdJSONStream
import SyncdModel

/// Compares what the pages of a pass held with what the server said there would be.
struct Tally {
    /// The records on the pages so far.
    private(set) var received = 0
    private(set) var totalMoved = false
    private(set) var totalPages: Int?
    /// What the last page said, if it said anything.
    private(set) var hasMore: Bool?
    private let pagination: Pagination
    private var total: Int?

    init(_ pagination: Pagination) { self.pagination = pagination }

    /// Nil without a total, or once the pages have passed it.
    var recordsLeft: Int? { isPastTotal ? nil : total.map { $0 - received - skipped } }

    var isAtTotal: Bool { total.map { received + skipped >= $0 } ?? false }

    var isPastTotal: Bool { total.map { received + skipped > $0 } ?? false }

    /// A page that repeats an earlier one brings the pass no nearer to its total.
    mutating func add(_ summary: PageSummary, isRepeat: Bool) throws(Failure) {
        if !isRepeat { received += summary.received }
        let flag = (pagination.hasMore ?? pagination.isLast)?.path.flatMap { summary.found[$0] }
        hasMore = flag.map { $0.saysNo == (pagination.isLast != nil) } ?? summary.hasMore
        if let stated = try Self.count(at: pagination.total, in: summary, option: "total") {
            if let total, total != stated { totalMoved = true }
            total = stated
        }
        if case .page(_, _, let path) = pagination.style {
            totalPages = try Self.count(at: path, in: summary, option: "total_pages") ?? totalPages
        }
    }

    func checkNoMore() throws(Failure) {
        guard hasMore == true else { return }
        let key = pagination.isLast == nil ? "has_more" : "is_last"
        throw Failure(
            .paging, "`\(key)` says that more records follow, but nothing leads to them",
            hint: "Check the paths under `paginate`. If an empty page is the last, set `empty: end`.")
    }

    func checkTotal() throws(Failure) {
        guard let total, !isAtTotal else { return }
        throw Failure(
            .paging, "paging ended after \(received) records, short of the total of \(total) that the server stated",
            hint: "If that total is only an estimate, take `total` out of `paginate`.")
    }

    /// The records before the first offset. A start of 1 only means that the server counts from there.
    private var skipped: Int {
        if case .offset(_, let start) = pagination.style, start > 1 { min(start, .max / 2) } else { 0 }
    }

    private static func count(at path: Path?, in summary: PageSummary, option: String) throws(Failure) -> Int? {
        guard let value = path.flatMap({ summary.found[$0] }), value != .null, value != .string("") else { return nil }
        guard let count = value.scalarText.flatMap(Double.init).flatMap(Int.init(exactly:)) else {
            throw Failure(.paging, "`\(option)` is not a whole number", hint: "Check `paginate.\(option)`.")
        }
        // Some servers say -1 when they have not counted.
        return count < 0 ? nil : count
    }
}

extension JSONLiteral {
    /// The ways to say that there is no next page. 0 is not one of them.
    package var isNothing: Bool { [.null, .boolean(false), .string(""), .array([]), .object([])].contains(self) }

    /// Nothing, or false in any spelling: the values that `has_more` and `error` take for no.
    package var saysNo: Bool {
        switch self {
        case .number(let text): text.withSlice { Scalar(.number, $0).saysNo }
        case .string(let text): text.withSlice { Scalar(.string, $0).saysNo }
        default: isNothing
        }
    }
}
