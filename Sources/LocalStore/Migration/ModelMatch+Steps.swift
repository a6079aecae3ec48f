import SyncdModel

extension ModelMatch {
    /// The changes in words.
    var steps: [String] {
        var steps = old.entities.filter { !entities.contains($0.index) && rekeyed[$0.index] == nil }
            .map { "drop the entity \($0.name)" }
        for entity in new.entities {
            guard let source = entities[entity.index] else {
                let isRemade = rekeyed.keys.contains { old.entities[$0].name == entity.name }
                steps.append("\(isRemade ? "start afresh" : "add") the entity \(entity.name)")
                continue
            }
            steps += self.steps(from: old.entities[source], to: entity)
        }
        return steps + viewSteps
    }

    private var viewSteps: [String] {
        let (former, wanted) = (old.model.views ?? [], new.model.views ?? [])
        var steps: [String] = []
        for view in former where !wanted.contains(where: { $0.name == view.name }) {
            steps.append("drop the view \(view.name)")
        }
        for view in wanted {
            let sql = former.first { $0.name == view.name }?.sql
            if sql != view.sql { steps.append("\(sql == nil ? "add" : "change") the view \(view.name)") }
        }
        return steps
    }

    /// Whether the entity's table and claims have to be written anew.
    func needsRewrite(_ entity: EntityShape) -> Bool {
        guard let source = entities[entity.index].map({ old.entities[$0] }) else { return false }
        let stored: [Int] = entity.attributes + entity.stamps
        return old.table(of: source) != new.table(of: entity) || source.unique != entity.unique
            || source.columns.map { facts($0.attribute) } != entity.columns.map { facts($0.attribute) }
            || stored.contains { attributes[entity.index][$0] != $0 }
            || changesLinks(entity)
    }

    func changesLinks(_ entity: EntityShape) -> Bool {
        guard let source = entities[entity.index].map({ old.entities[$0] }) else { return false }
        return source.ends.count != entity.ends.count || losesEnclosers(entity)
            || entity.ends.contains { end in
                guard let before = self.source(of: end) else { return true }
                return before.field != end.field || facts(before) != facts(end)
                    || new.inverse(of: end).map { self.source(of: $0)?.id } != before.inverseID.map { $0 }
            }
    }

    /// Whether a relationship that led to the entity is gone.
    func losesEnclosers(_ entity: EntityShape) -> Bool {
        entities[entity.index].map { old.entities[$0].incoming.count > entity.incoming.compactMap(source).count }
            ?? false
    }

    /// Whether a row reads differently even where no value changes.
    func changesColumns(_ entity: EntityShape) -> Bool {
        func shown(_ model: Model, _ index: Int) -> Set<[String]> {
            Set(model.columns(of: index).map { [$0.name, $0.attribute.type.rawValue, $0.attribute.derived ?? ""] })
        }
        return entities[entity.index].map { shown(old.model, $0) != shown(new.model, entity.index) } ?? false
    }

    /// Whether followers could no longer tell which row a change is about, or links read differently with no change.
    var breaksFollowers: Bool {
        old.entities.contains { source in
            guard let index = entities.firstIndex(of: source.index) else { return true }
            func key(_ entity: EntityShape) -> [String] {
                [entity.name] + entity.columns[..<entity.keyCount].flatMap { [$0.name, $0.attribute.type.rawValue] }
            }
            let entity = new.entities[index]
            let isRespelled = zip(source.columns[..<source.keyCount], entity.columns).contains {
                !Set($0.attribute.values).isSubset(of: $1.attribute.values)
            }
            return key(source) != key(entity) || isRespelled || entity.ends.contains { rereads($0, in: source) }
        }
    }

    /// Whether a relationship has another target, order or inverse. Gaining a new inverse leaves its links as they are.
    private func rereads(_ end: End, in entity: EntityShape) -> Bool {
        guard let before = source(of: end) else { return entity.ends.contains { $0.name == end.name } }
        return before.isOrdered != end.isOrdered || new.inverse(of: end).flatMap(source)?.id != before.inverseID
    }

    private func steps(from source: EntityShape, to entity: EntityShape) -> [String] {
        var steps = source.name == entity.name ? [] : ["rename the entity \(source.name) to \(entity.name)"]
        func compare(_ name: String, _ facts: [String], with former: (name: String, facts: [String])?) {
            guard let former else { return steps.append("add \(entity.name).\(name)") }
            if former.name != name { steps.append("rename \(entity.name).\(former.name) to \(name)") }
            if former.facts != facts { steps.append("change \(entity.name).\(name)") }
        }
        var dropped = source.definition.attributes.map(\.name) + source.ends.map(\.name)
        for (attribute, index) in zip(entity.definition.attributes, attributes[entity.index]) {
            let former =
                index.map { source.definition.attributes[$0] }
                ?? source.definition.attributes.first { $0.name == attribute.name }
            dropped.removeAll { $0 == former?.name }
            compare(attribute.name, facts(attribute), with: former.map { ($0.name, facts($0)) })
        }
        for end in entity.ends {
            let former = self.source(of: end)
            dropped.removeAll { $0 == former?.name }
            compare(end.name, facts(end), with: former.map { ($0.name, facts($0)) })
        }
        steps += dropped.map { "drop \(entity.name).\($0)" }
        func indexes(_ entity: EntityShape) -> [[String]] {
            let definition = entity.definition
            return [definition.unique, definition.indexes, [definition.search.map(Field.attribute)]].map { items in
                items.map { $0.map(definition.name).joined(separator: ",") }
            }
        }
        if indexes(source) != indexes(entity) { steps.append("change the indexes of \(entity.name)") }
        return steps + historySteps(from: source, to: entity)
    }

    private func facts(_ attribute: Attribute) -> [String] {
        [
            attribute.type.rawValue, "\(attribute.isRequired)", "\([attribute.defaultValue].encoded)",
            attribute.derived ?? "", attribute.stamp?.rawValue ?? "",
        ]
            + attribute.values
    }

    private func facts(_ end: End) -> [String] {
        let flags = [
            end.isToMany, end.isRequired, end.isOrdered, end.isContestable, end.isOneToOne,
            end.relationship.deletesOrphans,
        ]
        return ["\(flags)", end.rule.rawValue, end.inverseRule?.rawValue ?? ""]
    }
}
