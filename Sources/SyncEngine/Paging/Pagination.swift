import SyncdJSONStream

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
    package var hasMore: PathTest?
    /// The opposite of `hasMore`. At most one of the two is set.
    package var isLast: PathTest?
    /// The token of the first page (`start`).
    package var firstToken: JSONLiteral?
    /// `empty: end`.
    package var endsOnEmpty = false
    package var total: Path?
    /// `repeat: end`.
    package var endsOnRepeat = false
    package var rebases = false

    package init() {}
}

/// Where a request carries a page number, a cursor or the like.
package enum Parameter: Sendable, Equatable {
    case query(String)
    /// The names that lead to a member of the JSON body, or the name of a field of the form.
    case body([String])
    /// Nowhere but in placeholders.
    case unnamed
}
