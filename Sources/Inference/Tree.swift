import SyncdJSONStream

/// Records that hold more of their own kind, such as comments with replies.
struct Tree {
    let id: String
    /// The members that hold them.
    let branches: Set<String>
    /// At every depth.
    private(set) var records: [JSONLiteral]

    init?(_ roots: [JSONLiteral]) {
        let top = Series(roots)
        guard let id = top.idMember else { return nil }
        let branches = top.members.filter { member in
            let inner = member.spread
            let recurs = ["children", "parent", "replies"].contains(member.names[0])
            return inner.idMember == id && (recurs || inner.memberNames.contains(member.names[0]))
                && inner.likeness(to: top) >= 0.5
        }.map { $0.names[0] }
        (self.id, self.branches, records) = (id, Set(branches), roots)
        var index = 0
        while index < records.count {
            records += branches.flatMap { Series([records[index]]).member($0).spread.values }
            index += 1
        }
        let all = Series(records)
        guard !branches.isEmpty, all.idMember == id, all.agrees(on: id) else { return nil }
    }
}
