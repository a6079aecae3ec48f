package struct Pagination: Sendable, Equatable {
    package enum Style: Sendable, Equatable {
        case none
        case link
        case nextURL(Path)
        case cursor(Token, Parameter)
        case page(Parameter, start: Int, totalPages: Path?)
        case offset(Parameter, start: Int)
    }

    /// Where a response holds the next cursor. A path may start at `$last`.
    package enum Token: Sendable, Equatable {
        case path(Path)
        case header(String)
    }

    package var style = Style.link
    package var hasMore: Path?
    package var total: Path?
    /// `repeat: end`.
    package var endsOnRepeat = false
    package var rebases = false

    package init() {}
}

/// Where a request carries a page number, a cursor or the like.
package enum Parameter: Sendable, Equatable {
    case query(String)
    /// The names that lead to a member of the JSON body.
    case body([String])
}
