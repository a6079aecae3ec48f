import SyncdLocalStore
import SyncdModel

extension Catalog {
    static let viewLimit = 1000

    /// Nil where there are none.
    func views(_ node: Node?) -> [View]? {
        guard let node, let entries = node.entries("a mapping from names to SELECT statements") else { return nil }
        guard entries.count <= Self.viewLimit else {
            return node.refuse("there may be at most \(Self.viewLimit) views")
        }
        var tables = tables
        var views: [View] = []
        for entry in entries {
            tables.declare(entry, as: "the view")
            if let sql = entry.text("a SELECT statement") { views.append(View(name: entry.key, sql: sql)) }
        }
        // A model that has an error cannot be built.
        guard node.log.count == 0, !views.isEmpty else { return nil }
        let check: ViewCheck
        do {
            check = try ViewCheck(of: views, in: model)
        } catch {
            return node.refuse("the views cannot be checked: \(error)")
        }
        return zip(entries, views).compactMap { entry, view in
            do {
                return try check.describe(view)
            } catch {
                return entry.refuse("the view \(cited(view.name)) \(error)")
            }
        }
    }
}
