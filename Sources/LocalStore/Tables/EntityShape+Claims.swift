import SyncdModel

/// The attributes that result from a row's claims (rules 7 and 8).
extension EntityShape {
    /// The value from the claim that wins among those that give it, else the default. Their values must be loaded.
    func value(of attribute: Int, among claims: [Claim]) -> Value {
        winner(among: claims.lazy.filter { $0.given.contains(attribute) })?.values?[attribute] ?? defaults[attribute]
    }

    /// The newer `version` wins, and otherwise the record that changed last.
    func winner(among claims: some Sequence<Claim>) -> Claim? {
        claims.max { isOlder($0, than: $1) || $0.stamp < $1.stamp && !isOlder($1, than: $0) }
    }

    func isOlder(_ claim: Claim, than other: Claim) -> Bool {
        guard let version = definition.version, let own = claim.values, let others = other.values else { return false }
        return !claim.flags.union(other.flags).contains(.versionForgotten)
            && own[version].isOlder(than: others[version])
    }

    /// Gives their values to the claims that leave them to the row.
    func fill(_ claims: inout [Claim], from row: [Value]) {
        var last: (given: FieldSet, values: [Value])?
        for index in claims.indices where claims[index].values == nil {
            let given = claims[index].given
            if last?.given != given {
                var values = [Value](repeating: .null, count: attributeCount)
                for (offset, attribute) in attributes.enumerated() where given.contains(attribute) {
                    values[attribute] = row[keyCount + offset]
                }
                last = (given, values)
            }
            claims[index].values = last?.values
        }
    }

    /// The other way round: a claim that agrees with the row is stored without values.
    func strip(_ claims: inout [Claim], matching row: [Value]) {
        for index in claims.indices where agrees(claims[index], with: row) { claims[index].values = nil }
    }

    func agrees(_ claim: Claim, with row: [Value]) -> Bool {
        guard let values = claim.values else { return true }
        return attributes.enumerated().allSatisfy { offset, attribute in
            !claim.given.contains(attribute) || values[attribute] == row[keyCount + offset]
        }
    }
}
