import SyncdTestSupport

/// A server's truth: shelves of books, which it serves in pages of any style, each with an entity tag.
struct Shelves: Sendable {
    enum Paging: CaseIterable {
        case page, offset, link, token, uncounted

        var options: String {
            switch self {
            case .page: "{style: page, param: page, total_pages: pages}"
            case .offset: "{style: offset, param: skip, total: total}"
            case .link: "{style: link}"
            case .token: "{style: cursor, path: next, param: page}"
            case .uncounted: "{style: page, param: page}"
            }
        }
    }

    struct Book: Hashable {
        let id: Int
        var shelf: Int
        var revision = 0
    }

    static let pageSize = 3

    let paging: Paging
    /// How often each shelf has been edited.
    var edits: [Int: Int] = [:]
    var books: [Book] = []
    /// By shelf, the first page that fails.
    var broken: [Int: Int] = [:]
    private var nextID = 0

    init(_ paging: Paging) { self.paging = paging }

    var shelves: [Int] { edits.keys.sorted() }

    mutating func addBook(to shelf: Int, using random: inout SeededGenerator) {
        nextID += 1
        books.insert(Book(id: nextID, shelf: shelf), at: .random(in: 0...books.count, using: &random))
        edits[shelf, default: 0] += 1
    }

    mutating func edit(keepingShelves: Bool, using random: inout SeededGenerator) {
        guard let shelf = shelves.randomElement(using: &random), let index = books.indices.randomElement(using: &random)
        else { return addBook(to: 1, using: &random) }
        let from = books[index].shelf
        switch Int.random(in: 0..<(keepingShelves ? 9 : 11), using: &random) {
        case 0...2: return addBook(to: shelf, using: &random)
        case 3...4: books.remove(at: index)
        case 5...6: books[index].revision += 1
        case 7...8:
            books[index].shelf = shelf
            edits[shelf, default: 0] += 1
        case 9: return addBook(to: .random(in: 1...8, using: &random), using: &random)
        default:
            books.removeAll { $0.shelf == from }
            edits[from] = nil
            return
        }
        edits[from, default: 0] += 1
    }

    func answer(_ request: LoopbackServer.Request) -> LoopbackServer.Reply {
        guard let shelf = request.query["shelf"].flatMap({ Int($0) }) else {
            return .json(
                "[" + shelves.map { #"{"id":\#($0),"edited":\#(edits[$0] ?? 0)}"# }.joined(separator: ",") + "]")
        }
        let page = request.query["page"].flatMap { Int($0) } ?? 1
        let skip = request.query["skip"].flatMap { Int($0) } ?? (page - 1) * Self.pageSize
        if let first = broken[shelf], skip / Self.pageSize + 1 >= first { return .json("{}", status: 503) }
        let all = books.filter { $0.shelf == shelf }
        // With offsets the server may give fewer than it did before.
        let listed = all.dropFirst(skip).prefix(paging == .offset && skip == Self.pageSize ? 2 : Self.pageSize)
        if paging == .link, page > 1, listed.isEmpty { return .json("{}", status: 404) }
        let goesOn = skip + listed.count < all.count
        let more: String =
            switch paging {
            case .page: #","pages":\#((all.count + Self.pageSize - 1) / Self.pageSize)"#
            case .offset: #","total":\#(all.count)"#
            case .token where goesOn: #","next":\#(page + 1)"#
            default: ""
            }
        let records = listed.map { #"{"id":\#($0.id),"shelf":\#($0.shelf),"revision":\#($0.revision)}"# }
        let body = #"{"data":[\#(records.joined(separator: ","))]\#(more)}"#
        // The tag covers the body alone. A 304 repeats only the first page's link: without that, a list of one page that
        // grows is found only by the daily unconditional request, which has a test of its own.
        var headers = ["ETag": "\"\(body.hashValue)\""]
        let isUnchanged = request.headers["if-none-match"] == headers["ETag"]
        if paging == .link, goesOn, !isUnchanged || page == 1 {
            headers["Link"] = "</books?shelf=\(shelf)&page=\(page + 1)>; rel=next"
        }
        if isUnchanged { return .init(status: 304, headers: headers) }
        return .json(body, headers: headers)
    }
}
