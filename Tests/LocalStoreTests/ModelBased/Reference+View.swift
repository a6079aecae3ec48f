import SyncdModel

extension Reference {
    /// The fields and links that result when these rows are there and these records count.
    struct View {
        var model = Model(entities: [])
        var present: Set<Key> = []
        var shown: Shown = [:]
        var sent: Set<Key> = []

        func including(_ more: Set<Key>) -> View {
            View(model: model, present: present.union(more), shown: shown, sent: sent)
        }

        func value(_ key: Key, _ attribute: Int) -> Value {
            claims(key).last { $0.attributes[attribute] != nil }?.attributes[attribute]
                ?? model.entities[key.entity].attributes[attribute].defaultValue
        }

        /// An ordered list in its order, and any other by key.
        func related(_ key: Key, _ index: Int) -> [Key] {
            let own = relationship(key, index)
            guard own.isToMany else { return partner(key, index).map { [$0] } ?? [] }
            let stated = (shown[key] ?? [:]).sorted { $0.key < $1.key }.flatMap { $0.value.links[index] ?? [] }.map(
                \.target)
            let others = staters(of: key, index).map(\.source)
            var seen: Set<Key> = []
            return (own.isOrdered ? stated + others.sorted() : (stated + others).sorted()).filter { other in
                guard present.contains(other), seen.insert(other).inserted else { return false }
                guard let inverse = own.inverse, !relationship(other, inverse).isToMany else { return true }
                return partner(other, inverse) == key
            }
        }

        func related(_ key: Key, under rule: DeleteRule) -> [Key] {
            indices(key).filter { relationship(key, $0).deleteRule == rule }.flatMap { related(key, $0) }
        }

        func needed(by key: Key) -> [Key] {
            indices(key).filter { needsTarget(key, $0) && (relationship(key, $0).isRequired || named(key, $0) != nil) }
                .compactMap { partner(key, $0) }
        }

        /// A row in `deniable` counts as there for the rows that would deny its deletion.
        func lacksSomething(_ key: Key, deniable: Set<Key>) -> Bool {
            let attributes = model.entities[key.entity].attributes
            let lacksField = attributes.indices.contains { index in
                attributes[index].isRequired && !claims(key).contains { $0.attributes[index] != nil }
            }
            return lacksField
                || indices(key).filter { needsTarget(key, $0) }.contains { index in
                    let view = inverse(key, index)?.deleteRule == .deny ? including(deniable) : self
                    if let target = named(key, index) { return !view.present.contains(target) }
                    return relationship(key, index).isRequired && view.staters(of: key, index).isEmpty
                }
        }

        func hasLostOneToOne(_ key: Key, deniable: Set<Key>) -> Bool {
            indices(key).contains { index in
                let view = inverse(key, index)?.deleteRule == .deny ? including(deniable) : self
                return relationship(key, index).isRequired && view.partner(key, index) == nil
            }
        }

        private func partner(_ key: Key, _ index: Int) -> Key? {
            if let back = relationship(key, index).inverse, inverse(key, index)?.isToMany == false {
                return latest(key, index).flatMap { present.contains($0) && latest($0, back) == key ? $0 : nil }
            }
            if let target = named(key, index) { return present.contains(target) ? target : nil }
            return staters(of: key, index).max {
                (sent.contains($0.source) ? 1 : 0, $0.since) < (sent.contains($1.source) ? 1 : 0, $1.since)
            }?.source
        }

        private func latest(_ key: Key, _ index: Int) -> Key? {
            let back = relationship(key, index).inverse ?? 0
            let own = named(key, index).map { target in
                claims(key).compactMap { $0.since[index]?[target] }.map { (target, $0) }
            }
            let others = staters(of: key, index).filter { named($0.source, back) == key }.map { ($0.source, $0.since) }
            return ((own ?? []) + others).max { $0.1 < $1.1 }?.0
        }

        private func named(_ key: Key, _ index: Int) -> Key? {
            claims(key).compactMap { $0.links[index]?.first }.last?.target
        }

        private func staters(of key: Key, _ index: Int) -> [(source: Key, since: Int)] {
            let own = relationship(key, index)
            guard let back = own.inverse else { return [] }
            return present.filter { $0.entity == own.target }.flatMap { source in
                claims(source).filter { $0.links[back]?.contains { $0.target == key } == true }
                    .map { (source, $0.since[back]?[key] ?? 0) }
            }
        }

        private func needsTarget(_ key: Key, _ index: Int) -> Bool {
            let own = relationship(key, index)
            let isKey = model.keyTarget(of: key, index) != nil
            return !own.isToMany && (own.isRequired || isKey || inverse(key, index)?.deleteRule == .cascade)
        }

        /// The one that changed last comes last.
        private func claims(_ key: Key) -> [Said] { (shown[key] ?? [:]).values.sorted { $0.changed < $1.changed } }

        private func indices(_ key: Key) -> Range<Int> { model.entities[key.entity].relationships.indices }

        private func relationship(_ key: Key, _ index: Int) -> Relationship {
            model.entities[key.entity].relationships[index]
        }

        private func inverse(_ key: Key, _ index: Int) -> Relationship? {
            let own = relationship(key, index)
            return own.inverse.map { model.entities[own.target].relationships[$0] }
        }
    }
}
