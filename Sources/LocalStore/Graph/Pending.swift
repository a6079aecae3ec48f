/// What `Graph.settle` has still to look at.
struct Pending {
    /// Absent rows that may now enter.
    var arrivals = Worklist<Int>()
    /// Claims that a sent record now encloses.
    var revivals: [ClaimID] = []
    /// Claims that may no longer be sent.
    var suspects: [ClaimID] = []
    /// Rows that may have to leave.
    var doubts = Worklist<Int>()
    /// Rows that a batch delete names.
    var condemned: [Int] = []
    /// Nodes where a claim's `sent` has changed, and its fields and links have yet to follow.
    var unsettled = Worklist<Int>()
    /// One-to-ones where another statement may now be the latest.
    var contested = Worklist<RowEnd>()
    /// Nested links that their record has dropped, or that no longer show.
    var brokenNestings: [(end: End, link: Link)] = []

    var mayAdmit: Bool { !(arrivals.isEmpty && revivals.isEmpty && contested.isEmpty) }

    var isEmpty: Bool {
        !mayAdmit && suspects.isEmpty && doubts.isEmpty && condemned.isEmpty && unsettled.isEmpty
            && brokenNestings.isEmpty
    }
}
