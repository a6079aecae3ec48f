import SyncdBytes
import SyncdJSONStream
import SyncdModel

extension PageText {
    /// The same problems, placed as a person would look for them: by row and column, or by line.
    func placing(_ problems: [Problem], label: String?) -> [Problem] {
        guard !problems.isEmpty, format != .json else { return problems }
        if format == .csv {
            return problems.map { problem in
                var placed = problem
                placed.path = problem.path.map(Self.cell)
                return placed
            }
        }
        let paths = problems.map { $0.path.flatMap { try? Path(parsing: $0) }?.steps ?? [] }
        let lines =
            isLoose ? try? XMLLines.lines(of: paths, in: decoded) : try? NDJSONLines.lines(of: paths, in: decoded)
        guard let lines else { return problems }
        return zip(problems, lines).map { problem, line in
            guard let line else { return problem }
            let rest = label.map { problem.message.trimmingPrefix("\($0): ") } ?? problem.message[...]
            var placed = problem
            placed.message = (label.map { "\($0), " } ?? "") + "line \(line): \(rest)"
            return placed
        }
    }

    /// `row 7["Unit Price"]` becomes `row 7, column "Unit Price"`.
    private static func cell(at path: String) -> String {
        let row = path.prefix { $0 != "." && $0 != "[" }
        switch (try? Path(parsing: "$" + path.dropFirst(row.count)))?.steps.first {
        case .member(let name)?: return "\(row), column \(name.withSlice(\.quoted))"
        case .element(let index)?: return "\(row), column \(index + 1)"
        default: return path
        }
    }

    /// An error page in XML must not pass for a document whose records are all gone.
    func checkRoot(records: Path, fieldNames: [String], isFormatStated: Bool) throws(Failure) {
        guard let rootName else { return }
        let wanted = records.firstName.map { [$0] } ?? (records.steps.isEmpty ? fieldNames : [])
        if wanted.contains(where: [rootName, XMLText.localName(of: rootName)].contains) { return }
        if records.firstName == nil, isFormatStated { return }
        throw Failure(
            .badRecords,
            "no records at `\(records.shown)`: the body is XML, and its root is \(rootName.withSlice(\.quoted)). "
                + "The document is \(excerpt(at: 0))",
            hint: "In XML, `records` starts with the name of the root. `format` says what the body must be.")
    }
}

extension Listing {
    /// Gives each row to each of the loads.
    func add(rowsOf table: CSVTable, to lists: [FeedPlan.List], names: NameTable) throws {
        if let list = lists.first(where: { $0.isColumns || !$0.records.steps.allSatisfy { $0 == .everyElement } }) {
            throw Failure(
                .badRecords,
                "the body is CSV, whose rows are the records, so `\(list.isColumns ? "columns" : "records")` cannot apply",
                hint: "Leave it out, or check `format`.")
        }
        try ReadAhead.forEach(of: { try table.next(keeping: names) }) { row in
            let flaw = row.count > 2 ? row[2].string.text : nil
            for list in lists {
                mapper.spool.isInSideList = list.isSideList
                mapper.path.removeAll()
                mapper.path.append("row ")
                mapper.path.append(row[0].raw)
                try add(row[1], to: list, flaw: flaw)
            }
        }
    }
}
