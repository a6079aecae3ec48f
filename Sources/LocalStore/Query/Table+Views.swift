import SyncdModel

extension QuerySchema.Table {
    static func view(_ view: View) -> QuerySchema.Table {
        let columns = view.columns.map { column -> (name: String, attribute: Attribute) in
            var attribute = column.attribute ?? Attribute(name: "", type: .text)
            // Another arm of a UNION can give any value, so each is checked as a derived attribute's is.
            attribute.derived = column.name
            return (column.name, attribute)
        }
        return QuerySchema.Table(name: view.name, columns: columns, key: [], sources: Set(view.sources))
    }

    package var isView: Bool { key.isEmpty }
}

extension Term {
    /// Whether it is a view's column with no attribute behind it. It counts as text, but may hold numbers too.
    package var isComputed: Bool {
        if case .column(let column, _) = self { column.attribute.name.isEmpty } else { false }
    }
}
